"""Spearman and MSE as Tseng et al. report them: computed in each fold, then averaged.

Spearman is undefined (NaN) in a fold whose predictions or labels are constant, and such a fold is
left out of the mean.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from memorability.models.evaluation.evidence import Estimate, effective_groups, estimate

# Squared errors are so skewed that their interval needs more groups than a correlation's.
FEWEST_GROUPS_FOR_MSE = 20
# Found by simulation: over the root of the number of groups, it is each model's `luck` in MSE.
_MSE_LUCK = 4
# More groups than this are left out several at a time, which bounds the memory.
_MOST_GROUPS = 500


def weighted_spearman(a: NDArray, b: NDArray, counts: NDArray) -> NDArray:
    """Spearman's correlation for each row of `counts`, which says how often each pair is drawn."""
    ranks_a, ranks_b = _centred_ranks(a, counts), _centred_ranks(b, counts)
    spread = (counts * ranks_a**2).sum(axis=1) * (counts * ranks_b**2).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return (counts * ranks_a * ranks_b).sum(axis=1) / np.sqrt(spread)


def mean_scores(predictions: pd.DataFrame) -> tuple[float, float]:
    scores = pd.DataFrame(_fold_scores(predictions)).mean()
    return float(scores[0]), float(scores[1])


def mse_std(predictions: pd.DataFrame) -> float:
    return float(_fold_scores(predictions)[:, 1].std(ddof=1))


def pooled_scores(predictions: pd.DataFrame) -> tuple[float, float]:
    """Pearson's r and R² over all folds of each repeat, then averaged, as other studies report."""
    scores = []
    for _, rows in predictions.groupby("repeat"):
        truth, predicted = rows["y_true"], rows["y_pred"]
        with np.errstate(invalid="ignore", divide="ignore"):
            unexplained = ((truth - predicted) ** 2).mean() / truth.var(ddof=0)
            scores.append([truth.corr(predicted), 1 - unexplained])
    r, r2 = np.mean(scores, axis=0).tolist()
    return r, r2


def judge(
    predictions: pd.DataFrame,
    groups: pd.Series,
    measure: str = "spearman",
    less: pd.DataFrame | None = None,
) -> Estimate:
    """The mean `spearman` or `mse`, or its paired difference from that of the predictions `less`.

    `groups` maps clip ids to groups. Only a Spearman has a p-value, for being no higher than 0.
    """
    score, pulls, sizes = _pulls(predictions, groups, measure)
    other, other_pulls, _ = (0.0, 0.0, None) if less is None else _pulls(less, groups, measure)
    value, pulls = score - other, pulls - other_pulls
    if measure == "spearman":
        # The more skill, the less a model owes to the very clips that trained it.
        if less is None:
            return estimate(value, pulls, sizes=sizes, bounds=(-1, 1), luck=1 - abs(score))
        return estimate(value, pulls, sizes=sizes, luck=1 - min(abs(score), abs(other)))
    if (count := effective_groups(sizes)) < FEWEST_GROUPS_FOR_MSE:
        return Estimate(value)
    # The doubt lies in the larger MSE, and on a log scale.
    larger = np.copysign(max(score, other) or 1, value)
    # One model's error varies most with its largest groups, which weigh by their squared size.
    luck = _MSE_LUCK * (effective_groups(sizes**2) ** -0.5 if less is None else 2 / count**0.5)
    ends = np.expm1(estimate(0, pulls / larger, sizes=sizes, luck=luck)[1:3])
    return Estimate(value, *np.sort(value + larger * ends).tolist())


def correlation(a: ArrayLike, b: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """Spearman's, of two measures of which neither was fitted to the other on these items."""
    rows = pd.DataFrame({"y_true": np.asarray(a), "y_pred": np.asarray(b), "repeat": 0, "fold": 0})
    members = pd.Series(rows.index if groups is None else np.asarray(groups))
    value, pulls, sizes = _pulls(rows.assign(clip_id=rows.index), members, "spearman")
    return estimate(value, pulls, sizes=sizes, bounds=(-1, 1), luck=0)


def _pulls(
    predictions: pd.DataFrame, groups: pd.Series, measure: str
) -> tuple[float, NDArray, NDArray]:
    """The mean score, and each group's pull on it and share in it: a jackknife in each fold."""
    codes = pd.factorize(groups)[0] % _MOST_GROUPS
    members = codes[groups.index.get_indexer(predictions["clip_id"])]
    truth, predicted = predictions["y_true"].to_numpy(), predictions["y_pred"].to_numpy()
    folds = []
    for rows in _folds(predictions):
        present = np.unique(members[rows])
        kept = (members[rows] != np.append(-1, present)[:, None]).astype(float)
        scores = _MEASURES[measure](truth[rows], predicted[rows], kept)
        if not np.isnan(scores[0]):
            folds.append((present, scores[0], scores[1:], kept[1:].mean(axis=1)))
    mean = float(np.mean([score for _, score, _, _ in folds])) if folds else np.nan
    pulls, shares = np.zeros((2, codes.max() + 1))
    for present, score, without, left in folds:
        pulls[present] += score - mean - left * np.where(np.isnan(without), 0, without - mean)
        shares[present] += 1 - left
    return mean, pulls / max(1, len(folds)), shares


def _folds(predictions: pd.DataFrame) -> list[NDArray]:
    fold = predictions["fold"].to_numpy()
    keys = predictions["repeat"].to_numpy() * (fold.max() + 1) + fold
    return [np.flatnonzero(keys == key) for key in np.unique(keys)]


def _fold_scores(predictions: pd.DataFrame) -> NDArray:
    """(folds, 2): Spearman and MSE."""
    truth, predicted = predictions["y_true"].to_numpy(), predictions["y_pred"].to_numpy()
    return np.array(
        [
            [
                one(truth[rows], predicted[rows], np.ones((1, len(rows))))[0]
                for one in _MEASURES.values()
            ]
            for rows in _folds(predictions)
        ]
    )


def _weighted_mse(a: NDArray, b: NDArray, counts: NDArray) -> NDArray:
    with np.errstate(invalid="ignore"):
        return counts @ (a - b) ** 2 / counts.sum(axis=1)


def _centred_ranks(values: NDArray, counts: NDArray) -> NDArray:
    order = np.argsort(values)
    _, firsts, level = np.unique(values[order], return_index=True, return_inverse=True)
    tied = np.add.reduceat(counts[:, order], firsts, axis=1)
    midranks = tied.cumsum(axis=1) - tied / 2 - counts.sum(axis=1, keepdims=True) / 2
    return midranks[:, level[np.argsort(order)]]


_MEASURES = {"spearman": weighted_spearman, "mse": _weighted_mse}
