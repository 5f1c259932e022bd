"""Memorability scores and their consistency, after Tseng et al. (ISMIR 2023).

Trials are frames with the columns of `study.trials.Trial`, one row a counted target trial.
"""

import numpy as np
import pandas as pd

HALVINGS = 25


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
