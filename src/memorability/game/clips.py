"""Prepare a folder or manifest of audio for listening."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from memorability.audio import clip
from memorability.audio.decode import audio_files
from memorability.audio.excerpt import read_excerpt
from memorability.data.assets import fetch, released_clip
from memorability.data.excerpts import Times, excerpts_file, with_edits, write_proposals
from memorability.data.frames import write_csv
from memorability.data.manifest import Entry, read_manifest
from memorability.errors import AudioError, InputError
from memorability.files import digest, read_json, replacing, sha256, write_json
from memorability.game.design import CLIPS_FOLDER, LISTENING_RATE, Clip
from memorability.progress import progress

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
    return entries


def prepare_clips(
    entries: Sequence[Entry], source: Path, folder: Path, *, cookies: Path | None = None
) -> list[Clip]:
    """Cut, stretch and level each entry. All bad ones are reported at once; good ones are kept."""
    located, problems = _locate(entries, folder, cookies)
    manifest = _write_manifest(entries, folder) if source.is_dir() else source
    by_file: dict[str, Clip] = {}
    proposals: dict[str, Times] = {}
    for entry in progress(with_edits(located, manifest), "preparing clips"):
        try:
            prepared = _prepare(entry, folder / CLIPS_FOLDER)
        except AudioError as error:
            problems.append(_with_place(entry, str(error)))
            continue
        if (twin := by_file.setdefault(prepared.file, prepared)) is not prepared:
            cause = f"it is the same audio as {twin.clip_id!r}, and would be heard as a repeat"
            problems.append(f"{entry.place}: {cause}")
        if entry.end_s is None and prepared.source_end_s:
            proposals[entry.clip_id] = prepared.source_start_s or 0, prepared.source_end_s
    if proposals:
        write_proposals(manifest, proposals)
        print(f"{len(proposals)} excerpts were proposed. Edit them in {excerpts_file(manifest)}.")
    if problems:
        raise AudioError(
            "\n".join(problems)
            + f"\n{len(problems)} of {len(entries)} clips cannot be played. Fix or remove them."
        )
    return list(by_file.values())


def _folder_entries(source: Path, folder: Path) -> list[Entry]:
    entries: dict[str, Entry] = {}
    if source.resolve() in (folder.resolve(), (folder / CLIPS_FOLDER).resolve()):
        raise InputError(f"{source} is where the game keeps its own files; choose another --dir")
    inside = folder.resolve().is_relative_to(source.resolve())
    for file in audio_files(source):
        if inside and file.resolve().is_relative_to(folder.resolve()):
            continue
        name = file.relative_to(source).with_suffix("").as_posix().strip()
        if name in entries:
            raise InputError(f"{file} and {entries[name].file} would both be the clip {name!r}")
        entries[name] = Entry(name, place=str(file), file=file)
    if not entries:
        raise InputError(f"{source}: it holds no audio files")
    return list(entries.values())


def _write_manifest(entries: Sequence[Entry], folder: Path) -> Path:
    """Proposed excerpts are edited beside a manifest, so a folder of audio gets one."""
    rows = [(entry.clip_id, str(Path(str(entry.file)).absolute())) for entry in entries]
    path = folder / "found-audio.csv"
    write_csv(path, pd.DataFrame(rows, columns=["clip_id", "file"]))
    return path


def _locate(
    entries: Sequence[Entry], folder: Path, cookies: Path | None
) -> tuple[list[Entry], list[str]]:
    """The entries that have a local file now, and a line for each that has none."""
    located = [_released(entry) if entry.clip_sha256 else entry for entry in entries]
    if not (links := [str(entry.url) for entry in located if not entry.file]):
        return located, []

    from memorability.data.youtube import download_all

    files, gone = download_all(links, folder / "downloads", cookies=cookies)
    located = [replace(entry, file=entry.file or files.get(str(entry.url))) for entry in located]
    return [entry for entry in located if entry.file], [
        f"{entry.place}: {entry.url}: {gone[str(entry.url)]}" for entry in located if not entry.file
    ]


def _released(entry: Entry) -> Entry:
    """A YTMM row without a file stands for the clip that its authors released, already cut."""
    if entry.file:
        return entry
    file = fetch(released_clip(entry.clip_id, str(entry.clip_sha256)))
    return replace(entry, file=file, start_s=None, end_s=None)


def _prepare(entry: Entry, clips_folder: Path) -> Clip:
    source = Path(str(entry.file))
    path = clips_folder / f"{digest(sha256(source), entry.start_s, entry.end_s)}.wav"
    record = path.with_suffix(".json")
    if not (path.is_file() and record.is_file()):
        excerpt, times = read_excerpt(source, entry.start_s, entry.end_s, rate=LISTENING_RATE)
        samples = clip.prepare(excerpt, name=str(source), rate=LISTENING_RATE)
        with replacing(path) as scratch:
            soundfile.write(scratch, samples, LISTENING_RATE, subtype="FLOAT")
        write_json(record, times)
    start_s, end_s = read_json(record) or (None, None)
    peak = float(np.abs(soundfile.read(path, dtype="float32")[0]).max())
    if peak > HIGHEST_PEAK:
        raise AudioError(f"{source}: it is a click in near silence, and cannot be levelled")
    return Clip(
        clip_id=entry.clip_id,
        file=path.name,
        peak=peak,
        source=entry.url or source.name,
        source_start_s=start_s,
        source_end_s=end_s,
        group=entry.group,
        views=entry.views,
        country=entry.country,
    )


def _with_place(entry: Entry, message: str) -> str:
    return message if message.startswith(entry.place) else f"{entry.place}: {message}"
