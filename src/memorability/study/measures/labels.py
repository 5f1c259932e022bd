"""Scores after Tseng et al. (ISMIR 2023), false alarms and recognition, and their consistency.

Trials are frames with the columns of `study.trials.Trial`, one row a counted target trial.
"""

import numpy as np
import pandas as pd

from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION, SCORE

MEASURES = [SCORE, FALSE_ALARMS, RECOGNITION]
HALVINGS = 25
_BEST = 20


def scores(trials: pd.DataFrame) -> pd.DataFrame:
    """The paper's Eq. 1, hits over counted trials: `clip_id, score, n_trials`, sorted by id."""
    return trials.groupby("clip_id")["hit"].agg(score="mean", n_trials="size").reset_index()


def with_recognition(scores: pd.DataFrame, first_hearings: pd.DataFrame) -> pd.DataFrame:
    """Add `false_alarm_rate` and `recognition`, from counts `clip_id, n_new, n_repeat`.

    A false alarm is "repeat" at a first hearing. Recognition is the score less their rate.
    """
    counts = first_hearings.set_index("clip_id")
    rates = scores["clip_id"].map(counts["n_repeat"] / (counts["n_repeat"] + counts["n_new"]))
    return scores.assign(false_alarm_rate=rates, recognition=scores["score"] - rates)


def has(trials: pd.DataFrame, column: str) -> bool:
    return column in trials and len(trials) > 0 and bool(trials[column].notna().all())


def split_half_consistency(trials: pd.DataFrame, *, seed: int, halvings: int = HALVINGS) -> float:
    """Mean Spearman between the scores of two random halves; NaN if no halving defines one.

    Participants are halved where the trials name them. Otherwise each clip's trials are.
    """
    rng = np.random.default_rng(seed)
    clips, names = pd.factorize(trials["clip_id"], sort=True)
    hits = trials["hit"].to_numpy(float)
    people = (
        pd.factorize(trials["participant"], sort=True)[0] if has(trials, "participant") else None
    )
    correlations = []
    for _ in range(halvings):
        if people is None:
            half = np.empty(len(clips), int)
            half[np.lexsort((rng.random(len(clips)), clips))] = np.arange(len(clips)) % 2
        else:
            half = rng.permutation(people.max() + 1)[people] % 2
        counts = np.bincount(2 * clips + half, minlength=2 * len(names)).reshape(-1, 2)
        totals = np.bincount(2 * clips + half, hits, minlength=2 * len(names)).reshape(-1, 2)
        in_both = counts.all(axis=1)
        rates = totals[in_both] / counts[in_both]
        if len(rates) > 2:
            correlations.append(pd.DataFrame(rates).corr("spearman").iat[0, 1])
    return float(pd.Series(correlations, dtype=float).mean())


def spearman_brown(half_consistency: float) -> float:
    """The reliability of scores from all listeners, given the agreement of two halves."""
    return 2 * half_consistency / (1 + half_consistency)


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


def measures_summary(
    labels: pd.DataFrame, first_hearings: pd.DataFrame, *, seed: int
) -> pd.DataFrame:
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
