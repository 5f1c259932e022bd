"""Each clip's labels, its folds, and what the trials say about consistency and forgetting."""

from pathlib import Path

import pandas as pd

from memorability.core.tables import write_csv
from memorability.models.evaluation.folds import assign_folds
from memorability.study.inputs import Listed, StudyTables
from memorability.study.measures import intervals
from memorability.study.measures.ceilings import study_ceilings
from memorability.study.measures.labels import has, spearman_brown, split_half_consistency
from memorability.study.params.study import CrossValidation, Data


def label(
    *,
    labels: Path,
    folds: Path,
    consistency: Path,
    ceilings: Path,
    data: Data,
    targets: list[str],
    listed: Listed,
    cv: CrossValidation,
    seed: int,
) -> None:
    tables = StudyTables(data)
    tables.check_labels(targets)
    groups = tables.group_names(listed, cv.folds).sort_index()
    write_csv(labels, tables.labels)
    write_csv(ceilings, study_ceilings(tables, seed))
    measures = _consistency(tables.trials, seed) if data.trials else {}
    write_csv(consistency, pd.DataFrame(measures.items(), columns=["measure", "value"]))
    ids = list(groups.index)
    drawn = assign_folds(ids, list(groups), folds=cv.folds, repeats=cv.repeats, seed=seed)
    numbers = groups.astype("category").cat.codes
    write_csv(folds, drawn.assign(group=drawn["clip_id"].map(numbers)))


def _consistency(trials: pd.DataFrame, seed: int) -> dict[str, float]:
    halves = split_half_consistency(trials, seed=seed)
    measures = {"split_half": halves, "reliability": spearman_brown(halves)}
    if has(trials, "interval"):
        measures |= intervals.term_correlations(intervals.scores_by_term(trials))
        measures |= intervals.forgetting_line(trials)
    return measures
