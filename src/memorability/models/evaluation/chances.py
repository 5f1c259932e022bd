"""The chance that one clip really lies above another, given their predictions.

A clip's real value is taken as a line of its prediction, plus a normal error (Thurstone's model).
`sharpness` is that line's slope over the errors' SD.
"""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_GRID = np.linspace(-7, 7, 281)
_normal_cdf = np.vectorize(lambda z: math.erfc(-z / math.sqrt(2)) / 2, otypes=[float])


def fit_sharpness(predictions: pd.DataFrame) -> float:
    """From held-out predictions. It is 0 where they show no clear sign of skill."""
    columns = ["y_pred", "y_true"]
    folds = predictions.groupby(["repeat", "fold"])
    # Only clips of one fold were scored by one model.
    predicted, truth = (predictions[columns] - folds[columns].transform("mean")).to_numpy().T
    repeats = predictions["repeat"].nunique()
    freedom = len(predictions) - folds.ngroups - repeats
    if freedom <= 0 or (spread := predicted @ predicted) < 1e-12 * (truth @ truth):
        return 0.0
    slope = predicted @ truth / spread
    variance = np.square(truth - slope * predicted).sum() / freedom
    if slope <= 0 or variance == 0:
        return 0.0
    # A slope that few clips support is shrunk. Repeats hold the same clips again.
    return float(max(0, slope - repeats * variance / spread / slope) / variance**0.5)


def chance_above(gaps: NDArray, sharpness: float, widenings: NDArray | float = 2**0.5) -> NDArray:
    """`widenings` is the root of the summed squares of each pair's two."""
    return _normal_cdf(sharpness * gaps / widenings)


def chances_of_best(values: NDArray, sharpness: float) -> NDArray:
    """Each candidate's chance of being the highest, integrated over its own real value."""
    centres = sharpness * (values - values.max())
    gaps = _GRID - centres[:, None]
    below = np.maximum(_normal_cdf(gaps), 1e-300)
    best = (np.exp(-(gaps**2) / 2) / below) @ below.prod(axis=0)
    return best / best.sum()
