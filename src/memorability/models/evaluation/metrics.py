"""Spearman and MSE as Tseng et al. report them: computed in each fold, then averaged.

Spearman is undefined (NaN) in a fold whose predictions or labels are constant, and such a fold is
left out of the mean. Intervals resample clips, or whole groups, with the predictions held fixed:
they show the luck of the clips tested, not that of the training.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_MOST_WEIGHTS = 5_000_000


def weighted_spearman(a: NDArray, b: NDArray, counts: NDArray) -> NDArray:
    """Spearman's correlation for each row of `counts`, which says how often each pair is drawn."""
    ranks_a, ranks_b = _centred_ranks(a, counts), _centred_ranks(b, counts)
    spread = (counts * ranks_a**2).sum(axis=1) * (counts * ranks_b**2).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return (counts * ranks_a * ranks_b).sum(axis=1) / np.sqrt(spread)


def fold_scores(predictions: pd.DataFrame, counts: NDArray | None = None) -> NDArray:
    """(2, resamples, folds): Spearman and MSE. `counts` is (resamples, rows of predictions)."""
    counts = np.ones((1, len(predictions))) if counts is None else counts
    truth, predicted = predictions["y_true"].to_numpy(), predictions["y_pred"].to_numpy()
    scores = []
    for rows in predictions.groupby(["repeat", "fold"]).indices.values():
        drawn = counts[:, rows]
        with np.errstate(invalid="ignore"):
            mse = drawn @ (truth[rows] - predicted[rows]) ** 2 / drawn.sum(axis=1)
        scores.append([weighted_spearman(truth[rows], predicted[rows], drawn), mse])
    return np.moveaxis(np.array(scores), 0, -1)


def mean_scores(predictions: pd.DataFrame) -> tuple[float, float]:
    spearman, mse = _defined_mean(fold_scores(predictions))[:, 0]
    return float(spearman), float(mse)


def mse_std(predictions: pd.DataFrame) -> float:
    return float(fold_scores(predictions)[1, 0].std(ddof=1))


def bootstrap(predictions: pd.DataFrame, groups: pd.Series, *, draws: int, seed: int) -> NDArray:
    """(2, draws): mean Spearman and MSE. `groups` maps clip ids to whole numbers from 0.

    The same groups and seed give the same resamples, so differences between models are paired.
    The draws are centred on the score itself: a resample has fewer distinct groups in each fold,
    which lowers its Spearman, by 0.2 where a fold has only two or three.
    """
    rng = np.random.default_rng(seed)
    members = groups.loc[predictions["clip_id"]].to_numpy()
    n_groups, at_once = int(groups.max()) + 1, max(1, _MOST_WEIGHTS // len(members))
    parts = []
    for start in range(0, draws, at_once):
        picks = rng.integers(n_groups, size=(min(at_once, draws - start), n_groups))
        counts = np.stack([np.bincount(row, minlength=n_groups) for row in picks]).astype(float)
        parts.append(_defined_mean(fold_scores(predictions, counts[:, members])))
    scores = np.concatenate(parts, axis=1)
    bias = _defined_mean(scores) - mean_scores(predictions)
    spearman, mse = scores - bias[:, None]
    return np.stack([spearman.clip(-1, 1), mse.clip(min=0)])


def interval(draws: NDArray) -> tuple[float, float]:
    """The central 95% of the draws that are defined."""
    defined = draws[~np.isnan(draws)]
    low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def _centred_ranks(values: NDArray, counts: NDArray) -> NDArray:
    order = np.argsort(values)
    _, firsts, level = np.unique(values[order], return_index=True, return_inverse=True)
    tied = np.add.reduceat(counts[:, order], firsts, axis=1)
    midranks = tied.cumsum(axis=1) - tied / 2 - counts.sum(axis=1, keepdims=True) / 2
    return midranks[:, level[np.argsort(order)]]


def _defined_mean(scores: NDArray) -> NDArray:
    with np.errstate(invalid="ignore"):
        return np.nansum(scores, axis=-1) / (~np.isnan(scores)).sum(axis=-1)
