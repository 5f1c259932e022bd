"""How far the score, false alarms and recognition can each be trusted, and how they differ."""

import numpy as np
import pandas as pd

from memorability.study.measures.labels import HALVINGS, spearman_brown
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION, SCORE

MEASURES = [SCORE, FALSE_ALARMS, RECOGNITION]
_BEST = 20


def half_correlations(
    labels: pd.DataFrame, first_hearings: pd.DataFrame, *, seed: int
) -> pd.DataFrame:
    """Mean Spearman of each measure in one half of the answers with each in the other half.

    Counts name no listener, so each clip's trials and first hearings are halved at random. With
    no counts of trials, all are NaN.
    """
    if labels["n_trials"].isna().any():
        return pd.DataFrame(np.nan, MEASURES, MEASURES)
    rng = np.random.default_rng(seed)
    firsts = first_hearings.set_index("clip_id").loc[labels["clip_id"]]
    hits = (labels[SCORE] * labels["n_trials"]).round().to_numpy(int)
    misses = labels["n_trials"].to_numpy(int) - hits

    def halved(yes: np.ndarray, no: np.ndarray) -> pd.DataFrame:
        size = (yes + no) // 2
        drawn = rng.hypergeometric(yes, no, size)
        return pd.DataFrame({0: drawn, 1: yes - drawn}) / np.column_stack([size, yes + no - size])

    found = []
    for _ in range(HALVINGS):
        score, alarms = halved(hits, misses), halved(*firsts[["n_repeat", "n_new"]].to_numpy().T)
        halves = pd.concat([score, alarms, score - alarms], axis=1, ignore_index=True)
        across = halves.corr("spearman").to_numpy()[::2, 1::2]
        found.append((across + across.T) / 2)
    return pd.DataFrame(np.ma.masked_invalid(found).mean(axis=0).filled(np.nan), MEASURES, MEASURES)


def summary(labels: pd.DataFrame, first_hearings: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """One row a measure. The noise ceiling is what a perfect model would reach."""
    halves = half_correlations(labels, first_hearings, seed=seed)
    split_half = pd.Series(np.diag(halves), MEASURES)
    reliability = split_half.clip(lower=0).map(spearman_brown)
    together = labels[MEASURES].corr("spearman")
    columns = {
        "mean": labels[MEASURES].mean(),
        "sd": labels[MEASURES].std(),
        "split_half": split_half,
        "reliability": reliability,
        "noise_ceiling": reliability**0.5,
        "with_score": together[SCORE],
        "with_score_across_halves": halves[SCORE],
        "with_recognition": together[RECOGNITION],
    }
    return pd.DataFrame(columns).reset_index(names="measure")


def best_in_both(labels: pd.DataFrame) -> tuple[int, int]:
    """How many of the best clips by score are among the best by recognition, and of how many."""
    ranks = rank_changes(labels)[["rank_by_score", "rank_by_recognition"]]
    best = min(_BEST, len(ranks) // 4)
    return int((ranks.max(axis=1) <= best).sum()), best


def rank_changes(labels: pd.DataFrame) -> pd.DataFrame:
    """Each clip's rank by score and by recognition, from the one that falls most. 1 is the best."""
    ranks = labels[[SCORE, RECOGNITION]].dropna().rank(ascending=False, method="min").astype(int)
    table = labels[["clip_id", *MEASURES]].join(ranks.add_prefix("rank_by_"), how="inner")
    table["change"] = ranks[SCORE] - ranks[RECOGNITION]
    return table.sort_values("change", kind="stable", ignore_index=True)
