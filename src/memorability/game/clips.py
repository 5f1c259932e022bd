"""Prepare a folder or manifest of audio for listening."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from memorability.audio.decode import audio_files
from memorability.core.names import column_name, unguard, writable
from memorability.core.tables import write_csv
from memorability.errors import AudioError, InputError
from memorability.game.design import CLIPS_FOLDER, FOUND_AUDIO, LISTENING_RATE, Clip
from memorability.game.schedule import FIXED_ROLES
from memorability.study.excerpts import excerpts_file, too_long, with_edits, write_proposals
from memorability.study.manifest import Entry, open_manifest, read_manifest
from memorability.study.prepare import ClipStore, Prepared, first_copies, read_samples
from memorability.study.sources import locate
from memorability.study.tags import audio_tags

MAX_CLIPS = 20_000
# The whole game is turned down to fit its highest peak, so one click must not set the level.
HIGHEST_PEAK = 8


def list_entries(source: Path, folder: Path) -> list[Entry]:
    """The rows of a manifest, or the audio under a folder, less the game's own files."""
    entries = _folder_entries(source, folder) if source.is_dir() else read_manifest(source)
    if len(entries) > MAX_CLIPS:
        raise InputError(f"{source}: it has more than a game's limit of {MAX_CLIPS:,} clips")
    for entry in entries:
        if not entry.file and not entry.url:
            raise InputError(f"{entry.place}: it needs a file, youtube_id or url")
        if entry.file and not entry.file.is_file():
            raise InputError(f"{entry.place}: there is no file {entry.file}")
        if cause := too_long(entry.start_s, entry.end_s):
            raise InputError(f"{entry.place}: {cause}")
    return entries


def manifest_notes(source: Path, balance: str | None) -> dict[str, dict[str, Any]]:
    """By clip, the fields of `Clip` that come from a manifest's other columns."""
    if source.is_dir():
        if balance:
            raise InputError(f"{source}: --balance names a manifest's column, and this is a folder")
        return {}
    manifest, notes = open_manifest(source), {}
    columns = manifest.table.columns
    # A column of that name may be about something else, such as a part in an opera.
    has_roles = any(one.cells.get("role", "").lower() in FIXED_ROLES for one in manifest.entries)
    if balance and (balance := column_name(balance)) not in columns:
        raise InputError(
            f"{source}: it has no column {balance} to balance, only {', '.join(columns)}"
        )
    for entry in manifest.entries:
        cells = entry.cells
        role = cells["role"].lower() if has_roles else ""
        if role and role not in FIXED_ROLES:
            raise InputError(f"{entry.place}: role {role!r} is not one of {', '.join(FIXED_ROLES)}")
        notes[entry.clip_id] = {
            "fixed_role": role or None,
            "stratum": cells[balance].casefold() if balance else None,
            "columns": {name: unguard(cells.get(name, "")) for name in manifest.others},
        }
    return notes


def prepare_clips(
    entries: Sequence[Entry],
    source: Path,
    folder: Path,
    *,
    cookies: Path | None = None,
    own_speed: bool = False,
) -> list[Clip]:
    """Cut, stretch and level each entry. All bad ones are reported at once; good ones are kept."""
    manifest = _write_manifest(entries, folder) if source.is_dir() else source
    located, missing = locate(with_edits(entries, manifest), folder / "downloads", cookies=cookies)
    store = ClipStore(folder / CLIPS_FOLDER, LISTENING_RATE, fit="none" if own_speed else "stretch")
    prepared, unreadable = store.prepare_all(located)
    proposals = {one.entry.clip_id: one.proposal for one in prepared if one.proposal}
    if proposals:
        write_proposals(manifest, proposals)
        print(f"{len(proposals)} excerpts were proposed. Edit them in {excerpts_file(manifest)}.")
    problems, clips = missing + unreadable, [as_clip(one) for one in prepared]
    firsts = first_copies([one.file for one in prepared])
    by_file: dict[str, Clip] = {}
    for one, clip, first in zip(prepared, clips, firsts, strict=True):
        # One group says that the researcher wants versions or excerpts which are alike.
        alike = clip if clip.group and clip.group == clips[first].group else clips[first]
        twin = by_file.setdefault(clip.file, clip) if alike is clip else alike
        if clip.peak > HIGHEST_PEAK:
            cause = "it is a click in near silence, and cannot be levelled"
            problems.append(f"{one.entry.place}: {cause}")
        elif twin is not clip:
            cause = f"it is the same audio as {twin.clip_id!r}, and would be heard as a repeat"
            problems.append(f"{one.entry.place}: {cause}")
    if problems:
        raise AudioError(
            "\n".join(sorted(problems))
            + f"\n{len(problems)} of {len(entries)} clips cannot be played. Fix or remove them."
        )
    return clips


def _folder_entries(source: Path, folder: Path) -> list[Entry]:
    entries: dict[str, Entry] = {}
    if source.resolve() in (folder.resolve(), (folder / CLIPS_FOLDER).resolve()):
        raise InputError(f"{source} is where the game keeps its own files; choose another --dir")
    inside = folder.resolve().is_relative_to(source.resolve())
    for file in audio_files(source):
        if inside and file.resolve().is_relative_to(folder.resolve()):
            continue
        name = writable(file.relative_to(source).with_suffix("").as_posix().strip())
        if name in entries:
            raise InputError(f"{file} and {entries[name].file} would both be the clip {name!r}")
        entries[name] = Entry(name, place=str(file), file=file)
    if not entries:
        raise InputError(f"{source}: it holds no audio files")
    return list(entries.values())


def _write_manifest(entries: Sequence[Entry], folder: Path) -> Path:
    """Proposed excerpts are edited beside a manifest, so a folder of audio gets one."""
    rows = [(entry.clip_id, writable(str(Path(str(entry.file)).absolute()))) for entry in entries]
    path = folder / FOUND_AUDIO
    write_csv(path, pd.DataFrame(rows, columns=["clip_id", "file"]))
    return path


def as_clip(prepared: Prepared) -> Clip:
    entry = prepared.entry
    start_s, end_s = prepared.times or (None, None)
    samples, tags = read_samples(prepared.file), audio_tags(Path(str(entry.file)))
    return Clip(
        clip_id=entry.clip_id,
        file=prepared.file.name,
        peak=float(np.abs(samples).max()),
        seconds=len(samples) / LISTENING_RATE,
        source=entry.url or writable(Path(str(entry.file)).name),
        source_start_s=start_s,
        source_end_s=end_s,
        source_sha256=prepared.checksum,
        columns={f"tagged_{key}": text for key, text in tags.items()},
        group=entry.group,
        views=entry.views,
        country=entry.country,
    )
