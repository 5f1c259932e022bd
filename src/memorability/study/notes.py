"""What a study's reader should be told about how its manifest and audio were read."""

from pathlib import Path
from typing import Any

from memorability.core.files import read_json
from memorability.study.excerpts import excerpts_file
from memorability.study.inputs import study_manifest
from memorability.study.params.study import Params
from memorability.study.params.targets import SCORE

CLIP_LIST = Path("results/features/clips.json")
_COPIES_NAMED = 10


def listed_clips() -> dict[str, dict[str, Any]]:
    """What preparing the clips found out, or nothing before that."""
    try:
        return dict(read_json(CLIP_LIST))
    except (OSError, ValueError, TypeError):
        return {}


def listed_copies() -> dict[str, str]:
    return {name: clip["copy_of"] for name, clip in listed_clips().items() if "copy_of" in clip}


def manifest_notes(params: Params) -> list[str]:
    """Sentences of plain text, for `init` and the results page."""
    data, manifest, notes = params.data, study_manifest(params.data), []
    read_score = SCORE in data.ratings or (SCORE in data.targets and not data.trials)
    if unused := manifest.others + [SCORE] * (SCORE in manifest.columns and not read_score):
        notes.append(f"These columns of the manifest are not used: {', '.join(unused)}.")
    notes += [f"{place} is a closing line, not a clip." for place in manifest.footers]
    if any(entry.group for entry in manifest.entries):
        notes.append(f"Clips with the same {data.group} stay in one fold.")
    for name in data.ratings:
        if missing := sum(name not in entry.ratings for entry in manifest.entries):
            notes.append(f"Clips with no {name}, which its models leave out: {missing}.")
    if params.audio.unit == "track":
        notes.append("Each track is described whole, by the mean over its 5 s windows.")
    return notes


def study_notes(params: Params) -> list[str]:
    """`manifest_notes`, and what the audio showed."""
    notes = manifest_notes(params)
    if copies := [f"{name} (of {first})" for name, first in listed_copies().items()]:
        named = ", ".join(copies[:_COPIES_NAMED]) + ", ..." * (len(copies) > _COPIES_NAMED)
        notes.append(f"Copies of another clip, which share its fold: {len(copies)}; {named}.")
    if proposed := sum("proposed" in clip for clip in listed_clips().values()):
        notes.append(only_openings(proposed, Path(params.data.clips)))
    return notes


def only_openings(count: int, manifest: Path) -> str:
    return (
        f"Long files with no times: {count}. Of each, only an excerpt of 4 to 10 s from its "
        f"opening is described; {excerpts_file(manifest).name} lists these once they are cut. If "
        "your labels are of whole tracks, use --whole-tracks at init, or set audio.unit: track."
    )
