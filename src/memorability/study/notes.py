"""What a study's reader should be told about how its manifest and audio were read."""

from pathlib import Path

import pandas as pd

from memorability.core.files import read_json
from memorability.core.receipts import CLIP_LIST
from memorability.core.tables import read_csv
from memorability.study.excerpts import excerpts_file
from memorability.study.groups import USUAL_COLUMNS, describe, largest_group, what_joins
from memorability.study.inputs import HOW_TO_CHOOSE, Listed, StudyTables
from memorability.study.measures.ceilings import spread_columns
from memorability.study.params.study import Params
from memorability.study.params.targets import SCORE

FOLDS = Path("results/folds.csv")
_COPIES_NAMED = 10


def listed_clips() -> Listed:
    """What preparing the clips found out, or nothing before that."""
    try:
        return dict(read_json(Path(CLIP_LIST)))
    except (OSError, ValueError, TypeError):
        return {}


def listed_relations() -> Listed:
    """Of that, what bears on the folds."""
    listed, kept = listed_clips().items(), ("copy_of", "tags")
    return {name: own for name, clip in listed if (own := {k: clip[k] for k in kept if k in clip})}


def manifest_notes(tables: StudyTables, listed: Listed, folds: pd.Series, unit: str) -> list[str]:
    """Sentences of plain text, for `init` and the results page. `folds` places each clip."""
    data, manifest = tables.data, tables.manifest
    table, notes = manifest.table, list(manifest.table.notes)
    used = {name for names in USUAL_COLUMNS.values() for name in names if name in table}
    used |= {one for name in data.ratings for one in spread_columns(table.columns, name, data)}
    read_score = SCORE in data.ratings or (SCORE in data.targets and not data.trials)
    unused = [name for name in manifest.others if name not in used]
    if unused := unused + [SCORE] * (SCORE in table and not read_score):
        notes.append(f"These columns of the manifest are not used: {', '.join(unused)}.")
    relations = tables.relations(listed)
    if related := describe(relations, list(folds[tables.ids])):
        notes.append(" ".join(["Related clips share a fold.", *related]))
    if 2 * largest_group(relations) > len(tables.ids):
        notes.append(f"{what_joins(relations)} {HOW_TO_CHOOSE}")
    if data.unrelated:
        notes.append(f"By data.unrelated, folds take no account of: {', '.join(data.unrelated)}.")
    for name in data.ratings:
        if missing := sum(name not in entry.ratings for entry in tables.entries):
            notes.append(f"Clips with no {name}, which its models leave out: {missing}.")
    if unit == "track":
        notes.append("Each track is described whole, by the mean over its 5 s windows.")
    return notes


def study_notes(params: Params) -> list[str]:
    """`manifest_notes` by the folds that were used, and what the audio showed."""
    listed, folds = listed_clips(), read_csv(FOLDS).groupby("clip_id")["fold"].agg(tuple)
    notes = manifest_notes(StudyTables(params.data), listed, folds, params.audio.unit)
    if copies := [
        f"{name} (of {one['copy_of']})" for name, one in listed.items() if "copy_of" in one
    ]:
        named = ", ".join(copies[:_COPIES_NAMED]) + ", ..." * (len(copies) > _COPIES_NAMED)
        notes.append(f"Copies of another clip, which share its fold: {len(copies)}; {named}.")
    if proposed := sum("proposed" in clip for clip in listed.values()):
        notes.append(only_openings(proposed, Path(params.data.clips)))
    return notes


def only_openings(count: int, manifest: Path) -> str:
    return (
        f"Long files with no times: {count}. Of each, only an excerpt of 4 to 10 s from its "
        f"opening is described; {excerpts_file(manifest).name} lists these once they are cut. If "
        "your labels are of whole tracks, use --whole-tracks at init, or set audio.unit: track."
    )
