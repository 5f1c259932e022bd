"""How well raters agree, and so the noise ceiling: the correlation that a perfect model reaches."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from memorability.study.inputs import StudyTables
from memorability.study.measures.labels import (
    half_correlations,
    spearman_brown,
    split_half_consistency,
)
from memorability.study.params.study import Data
from memorability.study.params.targets import SCORE

# The raters of a clip, their agreement, and how that was found.
Agreement = tuple[float, float, str]
COLUMNS = ["target", "n_raters", "agreement", "reliability", "noise_ceiling", "source"]
_SD = ("sd", "std", "stdev", "std_dev", "stddev", "standard_deviation")
_COUNT = ("n", "n_raters", "n_ratings", "num_raters", "num_ratings", "raters", "count", "n_trials")


def study_ceilings(tables: StudyTables, seed: int) -> pd.DataFrame:
    """A row for each target whose noise the tables show.

    `agreement` is between the means of two halves of the raters, `reliability` is that of the mean
    of all, and `n_raters` is the median for a clip.
    """
    data, found = tables.data, {}
    if data.first_hearings:
        firsts = tables.first_hearings
        count = (firsts["n_new"] + firsts["n_repeat"]).median()
        halves = half_correlations(tables.labels, firsts, seed=seed)
        found = {name: (count, halves[name][name], "halves of the answers") for name in halves}
    table, answers = tables.manifest.table, tables.manifest.answers
    for name in data.targets.keys() & {SCORE, *data.ratings}:
        sd, n = spread_columns(table.columns, name, data)
        if data.trials and name not in data.ratings:
            found[name] = _by_halves(tables.trials, seed)
        elif answers is not None:
            given = answers[["clip_id", "participant"]].assign(hit=answers[name])
            found[name] = _by_halves(given.dropna(subset="hit"), seed)
        elif (sd or name not in data.ratings) and (counts := table.counts(n)).any():
            means = table.measures(name)
            spread = table.numbers(sd) ** 2 if sd else means * (1 - means) * counts / (counts - 1)
            found[name] = _by_spread(means, spread, counts)
    rows = [(name, *found[name]) for name in data.targets if name in found]
    ceilings = pd.DataFrame(rows, columns=[*COLUMNS[:3], "source"]).dropna()
    reliability = spearman_brown(ceilings["agreement"].astype(float).clip(lower=0))
    return ceilings.assign(reliability=reliability, noise_ceiling=reliability**0.5)[COLUMNS]


def spread_columns(columns: Collection[str], rating: str, data: Data) -> tuple[str, str]:
    """The columns of a mean's SD and count, such as `calm_sd` and `n` for `mean_calm`, or ""."""
    stem = re.sub(r"^(mean|avg|average|m)_|_(mean|avg|average|m)$", "", rating)

    def first(words: Collection[str], *, bare: bool) -> str:
        names = [name for word in words for name in (f"{stem}_{word}", f"{word}_{stem}")]
        return next((name for name in [*names, *list(words) * bare] if name in columns), "")

    return first(_SD, bare=len(data.ratings) < 2), first(_COUNT, bare=True)


def _by_halves(answers: pd.DataFrame, seed: int) -> Agreement:
    count = answers["clip_id"].value_counts().median()
    return count, split_half_consistency(answers, seed=seed), "halves of the raters"


def _by_spread(means: pd.Series, variances: pd.Series, counts: pd.Series) -> Agreement:
    """A clip with one rater shows no spread, and is given the others' mean."""
    variances, counts = variances.where(counts > 1), counts.where((counts > 0) & means.notna())
    noise = (variances.fillna(variances.mean()) / counts).mean()
    reliability = np.clip(1 - noise / means.var(), 0, 1)
    return counts.median(), reliability / (2 - reliability), "each mean's SD and count"
