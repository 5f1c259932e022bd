"""From answers to counted trials, after Tseng et al. (ISMIR 2023), and the measures beside Eq. 1.

A `hearings` frame has a row for each answered slot: `participant, slot, stage, item, role,
clip_id, answer`. Within a participant, rows are in slot order.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import hypergeom

from memorability.game.schedule import TARGET_ROLES
from memorability.study.measures import labels
from memorability.study.trials import Trial

GUESSING_P = 0.01
# The mean of hits less false alarms in the paper's study.
USUAL_MARGIN = 0.48
# Attentive listeners miss some vigilance repeats too, so fewer than this show nothing.
TELLING_MISSES = 3
_ITEM = ["participant", "item"]


def with_history(hearings: pd.DataFrame) -> pd.DataFrame:
    """Add whether each clip is `old`, and then its `lag` and `first_answer`, and the verdict."""
    first = hearings.groupby(_ITEM)[["slot", "answer"]].shift()
    old = first["slot"].notna().astype(int)
    said_old = hearings["answer"].map({"new": 0, "repeat": 1}).astype(float)
    return hearings.assign(
        old=old,
        said_old=said_old,
        correct=1 - (said_old - old).abs(),
        lag=hearings["slot"] - first["slot"],
        first_answer=first["answer"],
    )


def counted_pairs(hearings: pd.DataFrame) -> pd.DataFrame:
    """The pair rule: "new" at the first hearing, then "repeat" (a hit) or "new" (a miss)."""
    stage_start = hearings.groupby(["participant", "stage"])["slot"].transform("min")
    pairs = with_history(hearings).assign(fatigue=hearings["slot"] - stage_start)
    pairs = pairs[(pairs["first_answer"] == "new") & pairs["said_old"].notna()]
    pairs = pairs.rename(columns={"said_old": "hit", "lag": "interval"})[list(Trial._fields)]
    return pairs.astype({"hit": int, "interval": int}).reset_index(drop=True)


def target_trials(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[pairs["role"].isin(TARGET_ROLES)]


def hit_rates(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.groupby("participant")["hit"].agg(rate="mean", n="size", hits="sum")


def detection(
    hit_rate: pd.Series, n_old: pd.Series, false_alarm_rate: pd.Series, n_new: pd.Series
) -> dict[str, pd.Series]:
    """Half an answer is added to each cell, so that a flawless record has a finite d'."""
    old, new = (
        ndtri((rate.astype(float) * n + 0.5) / (n + 1))
        for rate, n in [(hit_rate, n_old), (false_alarm_rate, n_new)]
    )
    return {"d_prime": old - new, "criterion": -(old + new) / 2}


def first_hearings(hearings: pd.DataFrame, clip_ids: list[str]) -> pd.DataFrame:
    """How each clip was answered when it was first heard: `clip_id, n_new, n_repeat, n_known`."""
    first = hearings[~hearings.duplicated(_ITEM)]
    counts = pd.crosstab(first["clip_id"], first["answer"])
    counts = counts.reindex(index=clip_ids, columns=["new", "repeat", "known"], fill_value=0)
    return counts.add_prefix("n_").rename_axis(index="clip_id", columns=None).reset_index()


def discrimination(hearings: pd.DataFrame) -> pd.DataFrame:
    """Whether each participant says "repeat" more often to second hearings than to first ones.

    `guessing_p` is from Fisher's exact test, one-sided. In a short game honest listeners fail
    that test, and dropping them would raise the scores. So `guessed` also needs a margin between
    the two rates that is two standard errors below the usual one.
    """
    judged = hearings["answer"].isin(["new", "repeat"])
    second, repeat = hearings.duplicated(_ITEM), hearings["answer"] == "repeat"
    cells = {"n": judged, "repeats": repeat, "seconds": judged & second, "hits": repeat & second}
    counts = pd.DataFrame(cells, dtype=int).groupby(hearings["participant"]).sum()
    n, repeats, seconds, hits = (counts[cell] for cell in cells)
    false_alarms = (repeats - hits) / (n - seconds)
    p = hypergeom.sf(hits - 1, n, repeats, seconds)
    standard_error = 0.5 * np.sqrt(1 / seconds + 1 / (n - seconds))
    poor = hits / seconds - false_alarms < USUAL_MARGIN - 2 * standard_error
    return counts.assign(
        false_alarm_rate=false_alarms, guessing_p=p, guessed=poor & (p > GUESSING_P)
    )


def interval_corrected_scores(trials: pd.DataFrame) -> pd.Series:
    """Each clip's score, had all its repeats come at the study's geometric mean interval.

    Hits are taken to fall in a line with log interval, at one slope for all clips. The slope is
    fitted within clips, so memorable clips that drew short intervals do not steepen it.
    """
    values = pd.DataFrame({"hit": trials["hit"], "delay": np.log(trials["interval"])}, dtype=float)
    by_clip = values.groupby(trials["clip_id"])
    within, means = values - by_clip.transform("mean"), by_clip.mean()
    spread = (within["delay"] ** 2).sum()
    slope = (within["delay"] * within["hit"]).sum() / spread if spread > 1e-9 else 0.0
    return (means["hit"] - slope * (means["delay"] - values["delay"].mean())).clip(0, 1)


def clip_scores(trials: pd.DataFrame, firsts: pd.DataFrame) -> pd.DataFrame:
    """A row for every clip of `firsts`. A measure that no answer defines is NaN."""
    table = (
        labels.scores(trials)
        .set_index("clip_id")
        .reindex(firsts["clip_id"])
        .assign(corrected_score=interval_corrected_scores(trials))
        .fillna({"n_trials": 0})
        .astype({"n_trials": int, "score": float})
        .reset_index()
    )
    table = labels.with_recognition(table, firsts)
    table.insert(5, "n_first_hearings", firsts["n_new"] + firsts["n_repeat"])
    rates = table[["score", "n_trials", "false_alarm_rate", "n_first_hearings"]]
    return table.assign(**detection(*(rates[column] for column in rates)))
