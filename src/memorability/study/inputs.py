"""A study's tables, checked against its parameters, and the labels and groups that they give."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from memorability.errors import InputError
from memorability.study import groups
from memorability.study.excerpts import too_long, with_edits
from memorability.study.manifest import Entry, open_manifest
from memorability.study.measures.labels import scores, with_recognition
from memorability.study.params.study import AudioParams, Data, Params
from memorability.study.params.targets import FALSE_ALARMS, SCORE
from memorability.study.trials import read_first_hearings, read_schedule, read_trials

# What each clip's audio showed: its `tags`, and whose copy it is.
Listed = Mapping[str, Mapping[str, Any]]
HOW_TO_CHOOSE = (
    "If new audio will share a relation with these clips, as new songs by the same artists do, "
    "name it with --unrelated at init, or in data.unrelated."
)
# Fewer leave a fold with no rank correlation worth the name.
MIN_CLIPS_A_FOLD = 3
MIN_CLIPS = 10
# An exact Gaussian process needs memory by the square of this, and time by the cube.
MAX_GP_CLIPS = 5000


class StudyTables:
    """The tables that `data` names. Each is read once, when it is first used."""

    def __init__(self, data: Data) -> None:
        self.data, path, rater = data, Path(data.clips), data.rater
        self.manifest = open_manifest(path, group=data.group, ratings=data.ratings, rater=rater)
        self.entries = with_edits(self.manifest.entries, path)
        self.ids = [entry.clip_id for entry in self.entries]

    @cached_property
    def trials(self) -> pd.DataFrame:
        return read_trials(Path(str(self.data.trials)), known=self.ids)

    @cached_property
    def first_hearings(self) -> pd.DataFrame:
        return read_first_hearings(Path(str(self.data.first_hearings)), known=self.ids)

    @cached_property
    def labels(self) -> pd.DataFrame:
        """`clip_id`, `n_trials` and the targets, in order of id. A clip may lack a rating."""
        data, entries = self.data, sorted(self.entries, key=lambda entry: entry.clip_id)
        if data.trials:
            labels = scores(self.trials)
        else:
            given = [(entry.clip_id, entry.score, entry.n_trials) for entry in entries]
            labels = pd.DataFrame(given, columns=["clip_id", SCORE, "n_trials"])
        if data.first_hearings:
            labels = with_recognition(labels, self.first_hearings)
        rated = pd.DataFrame([one.ratings for one in entries], columns=data.ratings, dtype=float)
        return labels.assign(**rated).drop(columns=[] if SCORE in data.targets else SCORE)

    def check_labels(self, targets: Collection[str]) -> None:
        data = self.data
        for target in targets:
            if cause := why_unlearnable(self.labels, target):
                measured = data.first_hearings if target == FALSE_ALARMS else data.trials
                file = (target not in data.ratings and measured) or data.clips
                raise InputError(f"{file}: {cause}")

    def relations(self, listed: Listed) -> groups.Relations:
        found, waived = {clip: listed.get(clip, {}) for clip in self.ids}, self.data.unrelated
        tags = [] if "tags" in waived else [one.get("tags", {}) for one in found.values()]
        relations = groups.entry_relations(self.entries, tags)
        relations["recording"] = [[one.get("copy_of", clip)] for clip, one in found.items()]
        return {kind: keys for kind, keys in relations.items() if kind not in waived}

    def group_names(self, listed: Listed, folds: int = 0) -> pd.Series:
        """By clip, if there are enough groups for a study."""
        relations = self.relations(listed)
        names = pd.Series(groups.named_groups(self.entries, relations), self.ids)
        if names.nunique() < max(folds, groups.MIN_GROUPS):
            raise InputError(
                f"{self.data.clips}: {names.nunique()} groups are too few. A study needs "
                f"{groups.MIN_GROUPS}, and one for each of its cv.folds. "
                f"{groups.what_joins(relations)} {HOW_TO_CHOOSE}"
            )
        return names


def study_entries(data: Data) -> list[Entry]:
    return StudyTables(data).entries


def why_unlearnable(labels: pd.DataFrame, target: str) -> str | None:
    known = labels[target].dropna()
    if len(known) < MIN_CLIPS:
        return f"only {len(known)} clips have a value of {target}, and a study needs {MIN_CLIPS}"
    if known.round(12).nunique() == 1:
        return f"every clip has the same {target}, {known.iloc[0]:g}, so there is nothing to learn"
    return None


def check_study(params: Params, entries: list[Entry]) -> None:
    """The checks that every run can afford. Those of the labels follow when they are made."""
    data, ids = params.data, {entry.clip_id for entry in entries}
    tried = set(read_trials(Path(data.trials), known=ids)["clip_id"] if data.trials else ())
    for path in [*data.tables(), *(one.trials for one in params.hits.datasets.values())]:
        if path and not Path(path).is_file():
            raise InputError(f"{path}: there is no such file, and params.yaml names it")
    if data.first_hearings:
        read_first_hearings(Path(data.first_hearings), known=ids)
    if data.schedule:
        read_schedule(Path(data.schedule))
    for entry in entries:
        if cause := _label_fault(data, entry, tried) or _audio_fault(params.audio, entry):
            raise InputError(f"{entry.place}: {cause}")
    folds = params.cv.folds
    if len(entries) < max(MIN_CLIPS, MIN_CLIPS_A_FOLD * folds):
        raise InputError(
            f"{data.clips}: {len(entries)} clips are too few. A study needs {MIN_CLIPS}, "
            f"and {MIN_CLIPS_A_FOLD} for each of the {folds} cv.folds"
        )
    kinds = {params.models[experiment.model].kind for experiment in params.experiments.values()}
    if "gp" in kinds and len(entries) > MAX_GP_CLIPS:
        raise InputError(
            f"{data.clips}: the gp model takes at most {MAX_GP_CLIPS:,} clips, not "
            f"{len(entries):,}. Use fewer, or take its experiments out of a project"
        )


def _label_fault(data: Data, entry: Entry, tried: set[str]) -> str | None:
    if data.trials:
        untried = f"the clip {entry.clip_id!r} has no trials in {data.trials}"
        return None if entry.clip_id in tried else untried
    if SCORE not in data.measured:
        return None if entry.ratings else f"it has no {' or '.join(data.ratings)}"
    if entry.score is None:
        return (
            "it has no score. Fill that in, or name a trial file or the columns to predict: "
            "--trials or --target at init, and later data.trials or data.ratings"
        )
    if not 0 <= entry.score <= 1:
        return (
            f"score {entry.score:g} is not between 0 and 1, as a hit rate is. "
            "For a rating on another scale, set data.ratings: [score]"
        )
    return None


def _audio_fault(audio: AudioParams, entry: Entry) -> str | None:
    if audio.unit == "clip" and (cause := too_long(entry.start_s, entry.end_s)):
        return f"{cause}. Longer passages need --whole-tracks at init, or audio.unit: track"
    needs, present = {
        "released": ("a clip_sha256", entry.clip_sha256),
        "youtube": ("a youtube_id or url", entry.url),
        "manifest": ("a file, youtube_id or url", entry.file or entry.url),
    }[audio.source]
    return None if present else f"audio.source is {audio.source}, which needs {needs}"
