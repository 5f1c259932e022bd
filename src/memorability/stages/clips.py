"""Find each clip's audio, prepare the clips in parts, and list what came out."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from memorability.core.code_digest import code_digest
from memorability.core.files import digest, read_json, write_json, write_text
from memorability.core.receipts import Recipe, sign
from memorability.errors import AssetError, AudioError, MemorabilityError
from memorability.features.extraction.recipes import TRACK_CODE
from memorability.study.excerpts import write_proposals
from memorability.study.manifest import Entry
from memorability.study.notes import only_openings
from memorability.study.params.features import HandcraftedOptions
from memorability.study.params.study import AudioParams
from memorability.study.prepare import ClipStore, Prepared, first_copies, samples_digest
from memorability.study.sources import locate
from memorability.study.tags import audio_tags

Item = TypeVar("Item")
DOWNLOADS, CLIPS = Path("downloads"), Path("work/clips")


class Sources(BaseModel):
    """The clips' recipe as it was when the run began, and the entries that have a file."""

    state: dict[str, Any]
    entries: list[Entry]
    missing: list[str]


def share(items: Sequence[Item], part: str) -> Sequence[Item]:
    """The items of one job: `1of4` takes every fourth, from the second on."""
    index, count = map(int, part.split("of"))
    return items[index::count]


def acquire(
    *,
    manifest: Path,
    sources: Path,
    entries: list[Entry],
    recipe: Recipe,
    audio: AudioParams,
    spleeter: HandcraftedOptions,
    needed_for: list[str],
    afresh: bool,
) -> None:
    state = recipe.state()
    try:
        cookies = Path(audio.cookies) if audio.cookies else None
        found, missing = locate(entries, DOWNLOADS, cookies=cookies)
        if missing and not audio.allow_missing:
            raise AssetError(
                "\n".join(missing)
                + f"\n{len(missing)} of the {len(entries)} clips of {manifest} are missing. Fix or "
                "remove their rows, or set audio.allow_missing: true to go on without them."
            )
    except MemorabilityError as error:
        purpose = f"compute these features: {'; '.join(needed_for)}" if needed_for else "list clips"
        raise AssetError(
            f"{error}\nThe audio is needed to {purpose}. Nothing in results/features was changed."
        ) from error
    if audio.rubberband == "pyrubberband":
        from memorability.features.parts.optional import require

        require("pyrubberband")
        if not shutil.which("rubberband"):
            raise AssetError("pyrubberband needs the program rubberband (Debian: rubberband-cli)")
    if any(entry.accompaniment_only for entry in found):
        set_up_spleeter(spleeter)
    if afresh:
        shutil.rmtree(CLIPS, ignore_errors=True)
    write_text(sources, Sources(state=state, entries=found, missing=missing).model_dump_json())


def set_up_spleeter(options: HandcraftedOptions) -> None:
    from memorability.features.parts.stems import spleeter_setup

    spleeter_setup.model_folder(options)
    spleeter_setup.ensure_environment()


def cut(
    *, sources: Path, records: Path, part: str, audio: AudioParams, spleeter: HandcraftedOptions
) -> None:
    found = Sources.model_validate_json(sources.read_bytes())
    entries, remove_vocals = share(found.entries, part), None
    if any(entry.accompaniment_only for entry in entries):
        from memorability.features.parts.stems.spleeter import load_vocal_remover

        remove_vocals = load_vocal_remover(spleeter)
    recipe = found.state["recipe"]
    store = ClipStore(
        CLIPS,
        engine=audio.rubberband,
        recipe=(recipe["code"], recipe["settings"]),
        remove_vocals=remove_vocals,
        fit=audio.fit,
        whole=audio.unit == "track",
    )
    prepared, problems = store.prepare_all(entries)
    clips = {one.entry.clip_id: _listed(one, audio) for one in prepared}
    read = {str(one.entry.file): one.checksum for one in prepared}
    write_json(records, {"clips": clips, "read": read, "bad": problems})


def _listed(clip: Prepared, audio: AudioParams) -> dict[str, Any]:
    """`samples` stands for all that an extractor will hear, so for a track also for its windows."""
    samples = samples_digest(clip.file)
    if audio.unit == "track":
        samples = digest(samples, audio.fit, audio.rubberband, code_digest(TRACK_CODE))
    listed: dict[str, Any] = {"file": clip.file.as_posix(), "samples": samples}
    if audio.source != "released" and clip.entry.file and (tags := audio_tags(clip.entry.file)):
        listed["tags"] = tags
    return listed | ({"proposed": clip.proposal} if clip.proposal else {})


def list_clips(
    *,
    manifest: Path,
    sources: Path,
    parts: list[Path],
    clips: Path,
    receipt: Path,
    allow_missing: bool,
) -> None:
    """Join the parts. All bad clips are reported at once, and the good ones are kept."""
    found, records = Sources.model_validate_json(sources.read_bytes()), list(map(read_json, parts))

    def joined(name: str) -> dict[str, Any]:
        return dict(sorted(item for record in records for item in record[name].items()))

    good, problems = joined("clips"), sorted(line for one in records for line in one["bad"])
    proposals = {name: tuple(one["proposed"]) for name, one in good.items() if "proposed" in one}
    if proposals:
        write_proposals(manifest, proposals)
        print(only_openings(len(proposals), manifest))
    if problems and not (allow_missing and good):
        raise AudioError(
            "\n".join(problems) + "\nFix or remove these rows, or set audio.allow_missing: true."
        )
    for line in found.missing + problems:
        print(f"left out: {line}", file=sys.stderr)
    if not good:
        raise AudioError(f"{manifest}: none of its clips has audio")
    names = list(good)
    firsts = first_copies([Path(one["file"]) for one in good.values()])
    for name, first in zip(names, firsts, strict=True):
        if names[first] != name:
            good[name]["copy_of"] = names[first]
    write_json(clips, good)
    read = joined("read")
    inputs = {path: read.get(path, before) for path, before in found.state["inputs"].items()}
    sign(receipt, found.state | {"inputs": inputs}, [clips])
