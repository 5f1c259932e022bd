"""What decides each result that needs audio or third-party files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from memorability.core.downloads.assets import registry
from memorability.core.files import read_json
from memorability.core.receipts import Recipe
from memorability.study.manifest import Entry
from memorability.study.params.features import HandcraftedOptions, Options
from memorability.study.params.study import AudioParams, Params

_SOURCED = ("file", "url", "start_s", "end_s", "accompaniment_only", "clip_sha256")
TRACK_CODE = ["audio.windows.pieces", "features.extraction.clips.TrackMean"]
_ROWS_CODE = ["features.extraction.clips.with_shifts", "features.extraction.table.to_arrow"]


def as_sourced(entry: Entry, audio: AudioParams) -> Entry:
    """The entry with only the fields that `audio.source` reads."""
    if audio.source == "released":
        return Entry(entry.clip_id, entry.place, clip_sha256=entry.clip_sha256)
    file = entry.file if audio.source == "manifest" else None
    return Entry(
        entry.clip_id,
        entry.place,
        file=file,
        url=None if file else entry.url,
        start_s=entry.start_s,
        end_s=entry.end_s,
        accompaniment_only=entry.accompaniment_only and audio.vocal_removal != "none",
    )


def clips_recipe(params: Params, entries: list[Entry]) -> Recipe:
    """For entries `as_sourced`. A study with none of its audio keeps its clips."""
    files = sorted({str(entry.file) for entry in entries if entry.file})
    modules = ["study.prepare"]
    if any(entry.start_s is None and not entry.clip_sha256 for entry in entries):
        modules.append("audio.propose")
    if separates := any(entry.accompaniment_only for entry in entries):
        modules.append("features.parts.stems.spleeter")
    audio = params.audio
    if audio.unit == "track":
        modules += TRACK_CODE
    return Recipe(
        settings={
            "rows": sorted(
                [entry.clip_id, *(str(getattr(entry, name)) for name in _SOURCED)]
                for entry in entries
            ),
            "settings": [
                None if audio.source == "released" else audio.rubberband,
                separates and params.handcrafted.spleeter_model,
                audio.allow_missing,
                audio.unit,
                audio.fit,
            ],
        },
        modules=modules,
        files=files,
        may_be_absent=() if any(Path(file).exists() for file in files) else files,
    )


def rows_recipe(options: Options, engine: str) -> Recipe:
    """What decides an extractor's rows for a clip, besides the clip itself."""
    files = [*options.paths(), *options.hub_models()]
    return Recipe(
        settings={
            "settings": [options.model_dump(), options.shifts, options.max_shift and engine],
            "assets": asset_checksums(options.assets()),
        },
        modules=[*_ROWS_CODE, *options.modules()],
        files=files,
        may_be_absent=files,
    )


def table_recipe(rows: Recipe, clip_list: Path) -> Recipe:
    """A feature table depends on its clips' samples, and not on how they were decoded."""
    listed = read_json(clip_list) if clip_list.is_file() else {}
    samples = {clip_id: clip["samples"] for clip_id, clip in listed.items()}
    return replace(rows, settings={**rows.settings, "clips": samples})


def mood_recipe(options: HandcraftedOptions) -> Recipe:
    options = options.model_copy(update={"stems": "bands", "tags": "none"})
    return Recipe(
        settings={"settings": options.mood, "assets": asset_checksums(options.assets())},
        modules=["stages.mood", f"features.parts.mood.{options.mood}"],
        files=options.paths(),
        may_be_absent=options.paths(),
    )


def asset_checksums(names: Iterable[str]) -> list[str | None]:
    return [registry()[name].sha256 for name in names]
