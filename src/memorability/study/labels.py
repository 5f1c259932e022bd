"""A study's labels: a column for each target, from its trials or its manifest."""

from collections.abc import Collection, Sequence

import pandas as pd

from memorability.errors import InputError
from memorability.study.inputs import MIN_CLIPS, study_first_hearings, study_trials
from memorability.study.manifest import Entry
from memorability.study.measures.labels import scores, with_recognition
from memorability.study.params.study import Data
from memorability.study.params.targets import FALSE_ALARMS, SCORE

MIN_GROUPS = 4


def study_labels(data: Data, entries: list[Entry]) -> pd.DataFrame:
    """`clip_id`, `n_trials` and the targets, in order of id. A clip may lack a rating."""
    entries = sorted(entries, key=lambda entry: entry.clip_id)
    if data.trials:
        labels = scores(pd.DataFrame(study_trials(data, entries)))
    else:
        given = [(entry.clip_id, entry.score, entry.n_trials) for entry in entries]
        labels = pd.DataFrame(given, columns=["clip_id", SCORE, "n_trials"])
    if data.first_hearings:
        labels = with_recognition(labels, pd.DataFrame(study_first_hearings(data, entries)))
    rated = pd.DataFrame([entry.ratings for entry in entries], columns=data.ratings, dtype=float)
    return labels.assign(**rated).drop(columns=[] if SCORE in data.targets else SCORE)


def why_unlearnable(labels: pd.DataFrame, target: str) -> str | None:
    known = labels[target].dropna()
    if len(known) < MIN_CLIPS:
        return f"only {len(known)} clips have a value of {target}, and a study needs {MIN_CLIPS}"
    if known.round(12).nunique() == 1:
        return f"every clip has the same {target}, {known.iloc[0]:g}, so there is nothing to learn"
    return None


def check_labels(data: Data, labels: pd.DataFrame, targets: Collection[str]) -> None:
    for target in targets:
        if cause := why_unlearnable(labels, target):
            measured = data.first_hearings if target == FALSE_ALARMS else data.trials
            raise InputError(f"{(target not in data.ratings and measured) or data.clips}: {cause}")


def check_groups(data: Data, groups: Sequence[str], folds: int) -> None:
    if (count := len(set(groups))) < max(folds, MIN_GROUPS):
        raise InputError(
            f"{data.clips}: {count} groups are too few. A study needs {MIN_GROUPS}, and one for "
            f"each of the {folds} cv.folds. Clips form one group if they share a value in the "
            f"column {data.group}, overlap in one file, or are copies of one recording"
        )
