"""A study's tables, checked against each other and against its parameters."""

from pathlib import Path

import pandas as pd

from memorability.errors import InputError
from memorability.study.excerpts import too_long, with_edits
from memorability.study.manifest import ALIASES, ID_COLUMNS, Entry, Manifest, open_manifest
from memorability.study.params.study import AudioParams, Data, Params
from memorability.study.params.targets import SCORE
from memorability.study.tables.reader import find_header
from memorability.study.trials import read_first_hearings, read_schedule, read_trials

# Fewer leave a fold with no rank correlation worth the name.
MIN_CLIPS_A_FOLD = 3
MIN_CLIPS = 10
# An exact Gaussian process needs memory by the square of this, and time by the cube.
MAX_GP_CLIPS = 5000


def study_manifest(data: Data) -> Manifest:
    return open_manifest(Path(data.clips), group=data.group, ratings=data.ratings, rater=data.rater)


def study_entries(data: Data) -> list[Entry]:
    return with_edits(study_manifest(data).entries, Path(data.clips))


def study_trials(data: Data, entries: list[Entry]) -> pd.DataFrame:
    return read_trials(Path(str(data.trials)), known={entry.clip_id for entry in entries})


def study_first_hearings(data: Data, entries: list[Entry]) -> pd.DataFrame:
    known = {entry.clip_id for entry in entries}
    return read_first_hearings(Path(str(data.first_hearings)), known=known)


def has_intervals(trials: Path) -> bool:
    return "interval" in find_header(trials, ID_COLUMNS, ALIASES)[0]


def check_study(params: Params, entries: list[Entry]) -> None:
    """The checks that every run can afford. Those of `data.labels` follow when labels are made."""
    tried = set(study_trials(params.data, entries)["clip_id"] if params.data.trials else ())
    for path in [*params.data.tables(), *(one.trials for one in params.hits.datasets.values())]:
        if path and not Path(path).is_file():
            raise InputError(f"{path}: there is no such file, and params.yaml names it")
    if params.data.first_hearings:
        study_first_hearings(params.data, entries)
    if params.data.schedule:
        read_schedule(Path(params.data.schedule))
    for entry in entries:
        if cause := _label_fault(params.data, entry, tried) or _audio_fault(params.audio, entry):
            raise InputError(f"{entry.place}: {cause}")
    folds = params.cv.folds
    if len(entries) < max(MIN_CLIPS, MIN_CLIPS_A_FOLD * folds):
        raise InputError(
            f"{params.data.clips}: {len(entries)} clips are too few. A study needs {MIN_CLIPS}, "
            f"and {MIN_CLIPS_A_FOLD} for each of the {folds} cv.folds"
        )
    kinds = {params.models[experiment.model].kind for experiment in params.experiments.values()}
    if "gp" in kinds and len(entries) > MAX_GP_CLIPS:
        raise InputError(
            f"{params.data.clips}: the gp model takes at most {MAX_GP_CLIPS:,} clips, not "
            f"{len(entries):,}. Remove its experiment from params.yaml"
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
