"""How the gap between two hearings bears on recall: the paper's Table 1 and Figures 3 and 4."""

import numpy as np
import pandas as pd

from memorability.study.measures.labels import has
from memorability.study.trials import ROLES

TERMS = ROLES[2:]
# Half-way across the gaps between the paper's intervals: 10 to 49, 61 to 131 and 155 to 276.
_TERM_EDGES = (0, 55, 143, np.inf)


def repeats(schedule: pd.DataFrame) -> pd.DataFrame:
    """One row an item: `role, first, second, interval, fatigue`. A filler has no second hearing."""
    since_break = schedule["slot"] - schedule.groupby("stage")["slot"].transform("min")
    items = (
        schedule.assign(fatigue=since_break)
        .groupby("item")
        .agg(
            role=("role", "first"),
            first=("slot", "min"),
            second=("slot", "max"),
            fatigue=("fatigue", "last"),
        )
    )
    gap = items["second"] - items["first"]
    return items.assign(interval=gap.where(gap > 0))


def interval_statistics(schedule: pd.DataFrame) -> pd.DataFrame:
    """`type, n, min, max, mean, sd`"""
    by_role = repeats(schedule).groupby("role")["interval"]
    table = by_role.agg(n="size", min="min", max="max", mean="mean", sd="std")
    table = table.loc[[role for role in ROLES if role in table.index]]
    return table.astype({"min": "Int64", "max": "Int64"}).reset_index(names="type")


def scores_by_term(trials: pd.DataFrame) -> pd.DataFrame:
    """Short, medium and long-term scores of the clips that have all three."""
    by_edges = pd.cut(trials["interval"], _TERM_EDGES, labels=TERMS).astype(str)
    term = trials["role"] if has(trials, "role") else by_edges
    scores = trials.groupby(["clip_id", term])["hit"].mean().unstack()
    return scores.reindex(columns=TERMS).dropna()


def term_correlations(by_term: pd.DataFrame) -> dict[str, float]:
    spearman = by_term.corr("spearman")
    pairs = [("short", "medium"), ("medium", "long"), ("short", "long")]
    return {f"{a}_{b}": float(spearman.loc[a, b]) for a, b in pairs}


def forgetting_line(trials: pd.DataFrame) -> dict[str, float]:
    """Hit rate against log10 of the interval, with each interval counted once."""
    rates = trials.groupby("interval")["hit"].mean()
    slope, intercept = (
        np.polyfit(np.log10(rates.index), rates, 1) if len(rates) > 1 else [np.nan] * 2
    )
    return {"forgetting_intercept": float(intercept), "forgetting_slope": float(slope)}
