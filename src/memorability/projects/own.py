"""Choose the parameters of a user's own study, from its tables and the options of `init`."""

import os
import re
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import av

from memorability.audio.format import LONGEST_S
from memorability.audio.track import opened
from memorability.core.names import column_name
from memorability.game.exported import Export, export_in
from memorability.study.inputs import MIN_CLIPS, check_study, study_entries
from memorability.study.labels import (
    Listed,
    check_labels,
    study_groups,
    study_labels,
    why_unlearnable,
)
from memorability.study.manifest import Entry, clip_table
from memorability.study.measures.ceilings import study_ceilings
from memorability.study.notes import manifest_notes, only_openings
from memorability.study.params.load import REMOVE, validated
from memorability.study.params.models import Experiment
from memorability.study.params.study import BEST, Data, Params
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION, SCORE
from memorability.study.tags import audio_tags

# Spearman is taken inside each fold, and means little among fewer clips.
_CLIPS_A_FOLD = 8
_FOR_EACH_TARGET = ("melody", BEST)
_TABLES = ("clips", "trials", "first_hearings", "schedule")


@dataclass(frozen=True)
class OwnStudy:
    """The options of `init`. None leaves a choice to `settle`."""

    clips: Path
    trials: Path | None = None
    first_hearings: Path | None = None
    schedule: Path | None = None
    group: str | None = None
    targets: tuple[str, ...] = ()
    whole_tracks: bool | None = None
    rater: str | None = None
    unrelated: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settled:
    """`data` names the tables as seen from here. `notes` say what was chosen unasked."""

    data: Data
    audio: dict[str, str]
    targets: list[str]
    folds: int
    listed: Listed
    notes: list[str]

    def changes(self, template: Any, folder: Path, *, paper_rows: bool) -> dict[str, Any]:
        """To YTMM's params.yaml. The tables stay where they are, so that later edits count."""
        tables = {
            name: Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
            for name in _TABLES
            if (path := getattr(self.data, name))
        }
        data = self.data.model_dump() | tables | {"name": folder.resolve().name}
        changes = {f"data.{key}": value for key, value in data.items()}
        changes |= {f"audio.{key}": value for key, value in self.audio.items()}
        changes |= {
            "features.handcrafted.tags": "none",
            "features.handcrafted.recorded_tags": None,
            "cv.folds": self.folds,
            "pairs": [],
            # It asks how the paper's figures came about, which is a question about YTMM.
            "audit.experiments": [],
            "hits.datasets": {},
        }
        return changes | _experiments(template, self.targets, paper_rows=paper_rows)

    def checked_notes(self, params: Params) -> list[str]:
        params = params.model_copy(update={"data": self.data})
        entries = study_entries(self.data)
        check_study(params, entries)
        check_labels(self.data, study_labels(self.data, entries), self.targets)
        groups = study_groups(self.data, entries, self.listed, params.cv.folds)
        planned = {entry.clip_id: group for entry, group in zip(entries, groups, strict=True)}
        notes = [*self.notes, *manifest_notes(params, self.listed, planned)]
        for row in study_ceilings(self.data, params.seed).itertuples():
            notes.append(
                f"{row.target}: agreement {row.agreement:.2f} and noise ceiling "
                f"{row.noise_ceiling:.2f}, from {row.source} ({row.n_raters:g} a clip)."
            )
        return [f"Targets: {', '.join(self.targets)}.", *notes]


def settle(study: OwnStudy) -> Settled:
    targets = list(dict.fromkeys(map(column_name, study.targets)))
    export = export_in(study.clips.parent)
    given, study = study, _with_tables_of(export, study, targets) if export else study
    notes = [
        f"From the game's export: {getattr(study, name)}."
        for name in _TABLES
        if getattr(study, name) != getattr(given, name)
    ]
    measured = [SCORE] * bool(study.trials or study.first_hearings)
    measured += [RECOGNITION, FALSE_ALARMS] * bool(study.first_hearings)
    ratings = [name for name in targets if name not in measured]
    if not (ratings or measured):
        scores = clip_table(study.clips).measures(SCORE)
        if scores.min() < 0 or scores.max() > 1:
            ratings = [SCORE]
            notes.append(
                f"score runs from {scores.min():g} to {scores.max():g}, so it is a rating."
            )
    tables = {name: str(path) for name in _TABLES if (path := getattr(study, name))}
    chosen = {"group": study.group or "group", "rater": study.rater, "unrelated": study.unrelated}
    data = validated(Data, {"name": "", "ratings": ratings, **chosen, **tables}, "the options")
    entries = study_entries(data)

    long = 0 if export else sum(map(_is_long, entries))
    # Raters heard the files as they are, whereas a memory game plays a few seconds of each.
    whole = bool(long and ratings) if study.whole_tracks is None else study.whole_tracks
    if long and not whole:
        notes.append(only_openings(long, study.clips))
    audio = {
        "source": "manifest",
        "unit": "track" if whole else "clip",
        # A stretched game's clips last 5 s, so stretching leaves them exactly as they were heard.
        "fit": "stretch" if export and not export.own_speed else "natural",
    }
    first, *others = data.targets
    labels = study_labels(data, entries)
    for name in others:
        if name not in targets and (cause := why_unlearnable(labels, name)):
            notes.append(f"There is no model of {name}: {cause}.")
            others = [other for other in others if other != name]
    tags = {file: audio_tags(file) for file in {entry.file for entry in entries} if file}
    listed = {entry.clip_id: {"tags": tags[entry.file]} for entry in entries if entry.file}
    groups = set(study_groups(data, entries, listed)) if len(entries) >= MIN_CLIPS else entries
    folds = min(10, max(3, len(entries) // _CLIPS_A_FOLD), len(groups))
    return Settled(data, audio, [first, *others], max(2, folds), listed, notes)


def _with_tables_of(export: Export, study: OwnStudy, targets: list[str]) -> OwnStudy:
    """First hearings go with the export's own trials alone, whose listeners they share."""
    own, trials = export.table("trials"), study.trials
    if not trials and set(targets) <= {SCORE, RECOGNITION, FALSE_ALARMS}:
        trials = own if SCORE not in clip_table(study.clips) else None
    if not (own and trials and trials.resolve() == own.resolve()):
        return study
    return replace(
        study,
        trials=trials,
        first_hearings=study.first_hearings or export.table("first_hearings"),
        schedule=study.schedule or export.table("schedule"),
    )


def _is_long(entry: Entry) -> bool:
    """By the file's header. A video is taken to be long, and a bad file is left to the run."""
    if entry.start_s is not None or not entry.file:
        return entry.start_s is None and bool(entry.url)
    with suppress(av.FFmpegError, OSError), opened(entry.file) as container:
        return (container.duration or 0) / av.time_base > LONGEST_S
    return False


def _experiments(template: Any, targets: list[str], *, paper_rows: bool) -> dict[str, Any]:
    """The first target takes the template's experiments, and each other one a copy of a few."""
    rows = template["experiments"]
    kept = {
        name: row
        for name, row in rows.items()
        if "target" not in row and (paper_rows or name in ("mean", *_FOR_EACH_TARGET))
    }
    suffixes: list[str] = []
    for number, target in enumerate(targets[1:], 2):
        word = "false_alarms" if target == FALSE_ALARMS else target
        # Experiments have plain names, and the paper's rows end in _ps and _k25.
        usable = re.fullmatch(r"(?!(ps|k\d+|target\d+)$)[a-z0-9_]{1,60}", word)
        suffixes.append(word if usable and word not in suffixes else f"target{number}")
        for name in ("ehc_svr",) * paper_rows + _FOR_EACH_TARGET:
            row = kept[f"{name}_{suffixes[-1]}"] = deepcopy(rows[name])
            row["target"] = target
    changes = {f"experiments.{name}": kept.get(name, REMOVE) for name in [*rows, *kept]}
    changes["explain.also"] = ["melody", *(f"melody_{suffix}" for suffix in suffixes)]
    if paper_rows:
        return changes
    used = {table for row in kept.values() for table in Experiment(**row).features}
    changes |= {f"features.{name}": REMOVE for name in template["features"] if name not in used}
    return changes | {"explain.experiment": None, "best.rival": None, "selection.experiments": []}
