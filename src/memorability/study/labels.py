"""A study's labels: a column for each target, from its trials or its manifest."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from memorability.errors import InputError
from memorability.study.groups import (
    MIN_GROUPS,
    Relations,
    entry_relations,
    named_groups,
    what_joins,
)
from memorability.study.inputs import MIN_CLIPS, study_first_hearings, study_trials
from memorability.study.manifest import Entry
from memorability.study.measures.labels import scores, with_recognition
from memorability.study.params.study import Data
from memorability.study.params.targets import FALSE_ALARMS, SCORE

Listed = Mapping[str, Mapping[str, Any]]
HOW_TO_CHOOSE = (
    "If new audio will share a relation with these clips, as new songs by the same artists do, "
    "name it with --unrelated at init, or in data.unrelated."
)


def study_labels(data: Data, entries: list[Entry]) -> pd.DataFrame:
    """`clip_id`, `n_trials` and the targets, in order of id. A clip may lack a rating."""
    entries = sorted(entries, key=lambda entry: entry.clip_id)
    if data.trials:
        labels = scores(study_trials(data, entries))
    else:
        given = [(entry.clip_id, entry.score, entry.n_trials) for entry in entries]
        labels = pd.DataFrame(given, columns=["clip_id", SCORE, "n_trials"])
    if data.first_hearings:
        labels = with_recognition(labels, study_first_hearings(data, entries))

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


def study_relations(data: Data, entries: Sequence[Entry], listed: Listed) -> Relations:
    """`listed` holds what each clip's audio showed: its `tags`, and whose copy it is."""
    found = [listed.get(entry.clip_id, {}) for entry in entries]
    tags: list[dict[str, str]] = [
        {} if "tags" in data.unrelated else one.get("tags", {}) for one in found
    ]
    relations = entry_relations(entries, tags)
    relations["recording"] = [
        [one.get("copy_of", entry.clip_id)] for entry, one in zip(entries, found, strict=True)
    ]
    return {kind: keys for kind, keys in relations.items() if kind not in data.unrelated}


def study_groups(data: Data, entries: Sequence[Entry], listed: Listed, folds: int = 0) -> list[str]:
    """A name for each entry's group, if there are enough groups for a study."""
    relations = study_relations(data, entries, listed)
    names = named_groups(entries, relations)
    if (count := len(set(names))) < max(folds, MIN_GROUPS):
        raise InputError(
            f"{data.clips}: {count} groups are too few. A study needs {MIN_GROUPS}, and one for "
            f"each of its cv.folds. {what_joins(relations)} {HOW_TO_CHOOSE}"
        )
    return names
