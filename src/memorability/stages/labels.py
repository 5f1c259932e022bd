"""Each clip's labels, its folds, and what the trials say about consistency and forgetting."""

from pathlib import Path

import pandas as pd

from memorability.core.tables import write_csv
from memorability.models.evaluation.folds import assign_folds
from memorability.study.inputs import study_entries, study_trials
from memorability.study.labels import Listed, check_labels, study_groups, study_labels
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
    entries = sorted(study_entries(data), key=lambda entry: entry.clip_id)
    table = study_labels(data, entries)
    check_labels(data, table, targets)
    groups = study_groups(data, entries, listed, cv.folds)
    write_csv(labels, table)
    write_csv(ceilings, study_ceilings(data, seed))
    if data.trials:
        write_csv(consistency, _consistency(study_trials(data, entries), seed))
    else:
        write_csv(consistency, pd.DataFrame(columns=["measure", "value"]))

    ids = [entry.clip_id for entry in entries]
    drawn = assign_folds(ids, groups, folds=cv.folds, repeats=cv.repeats, seed=seed)
    numbers = dict(zip(ids, pd.factorize(pd.Series(groups), sort=True)[0], strict=True))
    write_csv(folds, drawn.assign(group=drawn["clip_id"].map(numbers)))


def _consistency(trials: pd.DataFrame, seed: int) -> pd.DataFrame:
    halves = split_half_consistency(trials, seed=seed)
    measures = {"split_half": halves, "reliability": spearman_brown(halves)}
    if has(trials, "interval"):
        measures |= intervals.term_correlations(intervals.scores_by_term(trials))
        measures |= intervals.forgetting_line(trials)
    return pd.DataFrame({"measure": list(measures), "value": list(measures.values())})
