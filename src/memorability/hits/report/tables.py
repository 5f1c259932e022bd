"""Tables 10.1 and 10.2 beside the chapter's values, and the tables that go beyond it."""

import numpy as np
import pandas as pd

from memorability.hits.names import LEVELS, POPULARITY
from memorability.hits.report.results import ABSENT, WORDS, HitScores, words

# From Pachet's "Hit Song Science" (Music Data Mining, chapter 10).
# Table 10.1: labels by their gain over the oracle, in min-F points.
GAINS = (50, 40, 30, 20, 10, 0)
LABELS_BY_GAIN = {"specific": (8, 12, 43, 111, 330, 128), "generic": (0, 15, 20, 79, 360, 158)}

# Table 10.2: min-F (%) for low, medium and high popularity.
POPULARITY_MIN_F = {
    "generic": (36, 36, 4),
    "specific": (35, 34, 3),
    "corrected_specific": (31, 38, 3),
    "human": (41, 37, 3),
    "dummy": (32, 28, 3),
    "oracle": (27, 22, 3),
}


def gains_table(results: HitScores) -> pd.DataFrame:
    """Table 10.1. A column holds the gains from its number up to the next."""
    columns = [*map(str, GAINS), "below 0"]
    edges = [-np.inf, *reversed(GAINS), np.inf]
    rows: list[list[object]] = []
    for features in ("specific", "generic", "supplied", *results.extracted, "lyrics", "dummy"):
        chapter = LABELS_BY_GAIN.get(features)
        if results.has(features):
            counts, _ = np.histogram(results.of(features)["gain"], edges)
            rows.append([words(features), "ours", *counts[::-1].tolist()])
        elif chapter:
            rows.append([words(features), "ours", *[ABSENT] * len(columns)])
        if chapter:
            rows.append([features, "chapter", *chapter, None])
    return pd.DataFrame(rows, columns=["features", "source", *columns], dtype=object)


def popularity_table(results: HitScores) -> pd.DataFrame:
    """Table 10.2, min-F in percent, with a row a feature set."""
    scored = results.popularity
    ours = {(row.label, row.features): row.min_f for row in scored.itertuples()}
    ours |= {(row.label, "oracle"): row.oracle for row in scored.itertuples()}
    shown = POPULARITY_MIN_F.keys() | {features for _, features in ours}
    rows = []
    for features in [name for name in [*results.extracted, *WORDS] if name in shown]:
        row: dict[str, object] = {"features": words(features)}
        chapter = POPULARITY_MIN_F.get(features, (None,) * len(LEVELS))
        for level, label, theirs in zip(LEVELS, POPULARITY, chapter, strict=True):
            score = ours.get((label, features))
            row[level] = ABSENT if score is None else round(100 * score, 1)
            row[f"chapter_{level}"] = theirs
        rows.append(row)
    return pd.DataFrame(rows, dtype=object)


def importance_table(results: HitScores, count: int) -> pd.DataFrame:
    table = results.importance.head(count)
    return table.assign(features=table["features"].map(words))


def calibration_table(results: HitScores) -> pd.DataFrame:
    """Held-out probabilities in steps of 0.2, beside how often those titles were hits."""
    titles = results.held_out
    steps = (5 * titles["probability"]).astype(int).clip(upper=4)
    table = titles.groupby(steps.map(lambda step: f"{step / 5:.1f} to {(step + 1) / 5:.1f}")).agg(
        titles=("hit", "size"),
        mean_probability=("probability", "mean"),
        share_of_hits=("hit", "mean"),
    )
    return table.reset_index()


def evidence_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Some rows of labels.csv or of claim.csv, for people."""
    wanted = ["label", "features", "classifier", "min_f", "ci_low", "ci_high", "chance", "oracle"]
    table = rows.filter([*wanted, "auc", "p_value"] if "min_f" in rows else list(rows.columns))
    numbers = dict.fromkeys(table.select_dtypes("number"), float)
    return table.astype(numbers).assign(features=table["features"].map(words))
