"""The scores of Pachet and Roy (2008) and of Dhanaraj and Logan (2005), and their tests.

Titles are rows and labels are columns. Every label must be true for some title and false for some.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata


def min_f(truth: np.ndarray, said: np.ndarray) -> np.ndarray:
    """The lower of the F-measures of the true class and of the false class."""
    return _min_f((truth & said).mean(axis=0), truth.mean(axis=0), said.mean(axis=0))


def guessing_min_f(true_share: np.ndarray, said_share: np.ndarray) -> np.ndarray:
    """Min-F at the expected counts of a guesser who says true at random, at `said_share`.

    The random oracle guesses at the label's base rate, and so gets the rarer class's share.
    """
    return _min_f(true_share * said_share, true_share, said_share)


def area_under_roc(truth: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """The Mann-Whitney form, which scores all labels at once. A tie counts half."""
    true, false = truth.sum(axis=0), (~truth).sum(axis=0)
    rank_sums = (rankdata(decisions, axis=0) * truth).sum(axis=0)
    return (rank_sums - true * (true + 1) / 2) / (true * false)


def min_f_pulls(truth: np.ndarray, said: np.ndarray, members: csr_array) -> np.ndarray:
    """Min-F less min-F without each group. `members` is 1 for each group's titles.

    Each label keeps its share, which thirds and balanced halves do not leave to chance.
    """

    def said_among(rows: np.ndarray) -> np.ndarray:
        told, left = (one.sum(axis=0) - members @ one for one in (rows & said, rows))
        return rows.mean(axis=0) * told / left.clip(min=1)

    both, wrongly = said_among(truth), said_among(~truth)
    return min_f(truth, said) - _min_f(both, truth.mean(axis=0), both + wrongly)


def area_pulls(is_hit: np.ndarray, decisions: np.ndarray, members: csr_array) -> np.ndarray:
    """The same for the area under the ROC curve, from DeLong's placement of each title."""
    pulls = rankdata(decisions, axis=0)
    for rows, sign in ((is_hit, 1), (~is_hit, -1)):
        beaten = pulls[rows] - rankdata(decisions[rows], axis=0)
        pulls[rows] = sign * (beaten - beaten.mean(axis=0)) / (rows.sum() * (~rows).sum())
    return members @ pulls


def p_values(
    truth: np.ndarray, outputs: np.ndarray, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's p-value, alone and corrected for all columns by Westfall and Young's max-T.

    The classifiers never saw the test half, so its labels can be shuffled with no refit. The
    statistic is the covariance of `outputs` and `truth`. Min-F rises with it where the outputs are
    true or false, and the area under the ROC curve does where they are ranks.
    """
    columns = zip(truth.T, outputs.T.copy(), strict=True)
    among_true = np.column_stack([output[orders[:, true]].sum(axis=1) for true, output in columns])
    taken = np.array([np.bincount(order, minlength=len(order)) for order in orders], float)
    sums = (len(truth) * among_true - truth.sum(axis=0) * (taken @ outputs)).round(6)
    spread = sums.std(axis=0)
    standard = (sums - sums.mean(axis=0)) / np.where(spread > 0, spread, 1)
    alone = (sums >= sums[0]).mean(axis=0)
    return alone, (standard.max(axis=1, keepdims=True) >= standard[0]).mean(axis=0)


def combine(by_split: np.ndarray) -> np.ndarray:
    """One p-value from those of all halvings: about twice their median.

    This is Rüger's rule, which holds however the halvings depend on each other.
    """
    middle = (len(by_split) + 1) // 2
    return (np.sort(by_split, axis=0)[middle - 1] * len(by_split) / middle).clip(max=1)


def _min_f(both: np.ndarray, true: np.ndarray, said: np.ndarray) -> np.ndarray:
    neither = 1 - true - said + both
    return np.minimum(2 * both / (true + said), 2 * neither / (2 - true - said)).round(12).clip(0)
