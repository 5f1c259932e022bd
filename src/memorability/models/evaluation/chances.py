"""The chance that one clip really lies above another, given their predictions.

A clip's real value is taken as a line of its prediction, plus a normal error (Thurstone's model).
`sharpness` is that line's slope over the errors' SD. The slope is itself fitted, so chances are
averaged over a normal doubt about it: `doubt` is its SD as a share of the slope.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from memorability.models.evaluation.evidence import estimate

_GRID = np.linspace(-7, 7, 281)
_DOUBTS = np.linspace(-5, 5, 101)


def fit_chances(predictions: pd.DataFrame, groups: pd.Series) -> tuple[float, float]:
    """The sharpness and doubt of held-out predictions: 0 where they show no clear sign of skill."""
    columns = ["y_pred", "y_true"]
    folds = predictions.groupby(["repeat", "fold"])
    # Only clips of one fold were scored by one model.
    predicted, truth = (predictions[columns] - folds[columns].transform("mean")).to_numpy().T
    if (spread := predicted @ predicted) <= 1e-12 * (truth @ truth):
        return 0.0, 0.0
    slope = predicted @ truth / spread
    errors, members = truth - slope * predicted, pd.factorize(groups[predictions["clip_id"]])[0]
    pulls = np.bincount(members, predicted * errors) / spread
    found = estimate(slope, pulls, sizes=np.bincount(members))
    error = (found.high - slope) / ndtri(0.975)
    if not slope > error or not errors.any():
        return 0.0, 0.0
    # The prior is the normal around 0 that makes this slope likeliest, and it shrinks the slope.
    kept = 1 - (error / slope) ** 2
    # A fold's mean holds much of its few groups' errors, and new clips come from other groups.
    sharpness = kept * slope / (predictions["y_true"] - slope * predictions["y_pred"]).std(ddof=2)
    return float(sharpness), float(error / slope / kept**0.5)


def chance_above(
    gaps: NDArray, sharpness: float, widenings: NDArray | float = 2**0.5, doubt: float = 0.0
) -> NDArray:
    """`widenings` is the root of the summed squares of each pair's two."""
    return ndtr(sharpness * gaps / np.hypot(widenings, doubt * sharpness * gaps))


def chances_of_best(values: NDArray, sharpness: float, doubt: float = 0.0) -> NDArray:
    """Each candidate's chance of being the highest, integrated over its own real value."""
    best = np.zeros(len(values))
    for step in _DOUBTS if doubt else [0]:
        centres = sharpness * (1 + doubt * step) * values
        gaps = _GRID - (centres - centres.max())[:, None]
        below = np.maximum(ndtr(gaps), 1e-300)
        best += (np.exp(-(gaps**2 + step**2) / 2) / below) @ below.prod(axis=0)
    return best / best.sum()
