"""Choose the parameters of a user's own study, from its tables and the options of `init`."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import av

from memorability.audio.format import LONGEST_S
from memorability.audio.track import opened
from memorability.core.names import column_name
from memorability.game.exported import Export, export_in
from memorability.study.inputs import MIN_CLIPS, StudyTables, check_study, why_unlearnable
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


class OwnStudy:
    """What `init` makes of its options. `given` holds keys of `data`, with paths from here."""

    def __init__(self, targets: Sequence[str], whole_tracks: bool | None, **given: Any) -> None:
        targets, clips = list(dict.fromkeys(map(column_name, targets))), given["clips"]
        given = {key: value for key, value in given.items() if value}
        export = export_in(clips.parent)
        found = _tables_of(export, given, targets) if export else {}
        self.notes = [f"From the game's export: {path}." for path in found.values()]
        given |= found | {"name": ""}
        measured = [SCORE] * ("trials" in given)
        measured += [SCORE, RECOGNITION, FALSE_ALARMS] * ("first_hearings" in given)
        ratings = [name for name in targets if name not in measured]
        if not (ratings or measured):
            low, high = clip_table(clips).measures(SCORE).agg(["min", "max"])
            if low < 0 or high > 1:
                ratings = [SCORE]
                self.notes.append(f"score runs from {low:g} to {high:g}, so it is a rating.")
        given |= {name: str(given[name]) for name in _TABLES if name in given}
        self.tables = StudyTables(validated(Data, given | {"ratings": ratings}, "the options"))
        entries = self.tables.entries

        long = 0 if export else sum(map(_is_long, entries))
        # Raters heard the files as they are, whereas a memory game plays a few seconds of each.
        whole = bool(long and ratings) if whole_tracks is None else whole_tracks
        if long and not whole:
            self.notes.append(only_openings(long, clips))
        self.unit = "track" if whole else "clip"
        # A stretched game's clips last 5 s, so stretching leaves them exactly as they were heard.
        self.fit = "stretch" if export and not export.own_speed else "natural"
        self.targets = list(self.tables.data.targets)
        for name in self.targets[1:]:
            if name not in targets and (cause := why_unlearnable(self.tables.labels, name)):
                self.notes.append(f"There is no model of {name}: {cause}.")
                self.targets.remove(name)
        tags = {file: audio_tags(file) for file in {entry.file for entry in entries} if file}
        self.listed = {entry.clip_id: {"tags": tags[entry.file]} for entry in entries if entry.file}

    def changes(self, template: Any, folder: Path, *, paper_rows: bool) -> dict[str, Any]:
        """To YTMM's params.yaml. The tables stay where they are, so that later edits count."""
        data = self.tables.data.model_dump() | {"name": folder.resolve().name}
        for name in filter(data.get, _TABLES):
            data[name] = os.path.relpath(Path(data[name]).resolve(), folder.resolve())
        count = len(self.tables.entries)
        groups = self.tables.group_names(self.listed).nunique() if count >= MIN_CLIPS else 3
        changes: dict[str, Any] = {f"data.{key}": value for key, value in data.items()} | {
            "audio.source": "manifest",
            "audio.unit": self.unit,
            "audio.fit": self.fit,
            "features.handcrafted.tags": "none",
            "features.handcrafted.recorded_tags": None,
            # Twice as fast where the processor has it. YTMM's tracked features keep full precision.
            "features.whisper.bfloat16": True,
            "cv.folds": min(10, max(3, count // _CLIPS_A_FOLD), groups),
            "pairs": [],
            # It asks how the paper's figures came about, which is a question about YTMM.
            "audit.experiments": [],
            "hits.datasets": {},
        }
        return changes | _experiments(template, self.targets, paper_rows=paper_rows)

    def checked_notes(self, params: Params) -> list[str]:
        """What the user should know about how the study was read."""
        tables = self.tables
        check_study(params.model_copy(update={"data": tables.data}), tables.entries)
        tables.check_labels(self.targets)
        planned = tables.group_names(self.listed, params.cv.folds)
        notes = [*self.notes, *manifest_notes(tables, self.listed, planned, self.unit)]
        for row in study_ceilings(tables, params.seed).itertuples():
            notes.append(
                f"{row.target}: agreement {row.agreement:.2f} and noise ceiling "
                f"{row.noise_ceiling:.2f}, from {row.source} ({row.n_raters:g} a clip)."
            )
        return [f"Targets: {', '.join(self.targets)}.", *notes]


def _tables_of(export: Export, given: dict[str, Any], targets: list[str]) -> dict[str, Path]:
    """First hearings go with the export's own trials alone, whose listeners they share."""
    if "trials" in given:
        used = given["trials"].resolve() == (export.folder / "trials.csv").resolve()
    else:
        played = set(targets) <= {SCORE, RECOGNITION, FALSE_ALARMS}
        used = played and export.table("trials") and SCORE not in clip_table(given["clips"])
    found = {name: export.table(name) for name in _TABLES[1:] if used and name not in given}
    return {name: path for name, path in found.items() if path}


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
