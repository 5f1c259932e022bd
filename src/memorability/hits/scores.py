"""The scores of Pachet and Roy (2008) and of Dhanaraj and Logan (2005).

Titles are rows and labels are columns. Every label must be true for some title and false for some.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.stats import rankdata, t

from memorability.hits.names import ALPHA, HIT, LEARNT, NO_EVIDENCE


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


def interval(by_split: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a score's mean over halvings, which are its first axis.

    Halvings share titles, so the variance gets Nadeau and Bengio's (2003) correction: the
    interval does not shrink to nothing as halvings are added.
    """
    splits = len(by_split)
    margin = t.ppf(0.975, splits - 1) * by_split.std(axis=0, ddof=1) * np.sqrt(1 / splits + 1)
    mean = by_split.mean(axis=0)
    return (mean - margin).clip(0, 1), (mean + margin).clip(0, 1)


def _min_f(both: np.ndarray, true: np.ndarray, said: np.ndarray) -> np.ndarray:
    neither = 1 - true - said + both
    return np.minimum(2 * both / (true + said), 2 * neither / (2 - true - said)).round(12).clip(0)


def evidence(labels: pd.DataFrame, sets: Collection[str]) -> str:
    """Whether hits passed the corrected permutation test on any of these feature sets."""
    own = labels["features"].str.removeprefix("corrected_").isin(list(sets))
    passed = (labels["label"] == HIT) & own & (labels["p_value"] <= ALPHA)
    return LEARNT if passed.any() else NO_EVIDENCE
