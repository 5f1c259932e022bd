"""Find each row's audio: the user's file, the clip that YTMM's authors released, or a download."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memorability.core.downloads.assets import fetch, released_clip
from memorability.core.progress import progress
from memorability.study.manifest import Entry


def locate(
    entries: Sequence[Entry], downloads: Path, *, cookies: Path | None = None
) -> tuple[list[Entry], list[str]]:
    """The entries that have a local `file` now, and a line for each that has none."""
    entries = [_released(entry) for entry in progress(entries, "finding audio")]
    files: dict[str, Path] = {}
    gone: dict[str, str] = {}
    if links := [str(entry.url) for entry in entries if not entry.file]:
        from memorability.study.youtube import download_all

        files, gone = download_all(links, downloads, cookies=cookies)
    found, missing = [], []
    for entry in entries:
        file = entry.file or files.get(str(entry.url))
        if file and file.is_file():
            found.append(replace(entry, file=file))
        else:
            cause = f"there is no file {file}" if file else f"{entry.url}: {gone[str(entry.url)]}"
            missing.append(f"{entry.place}: {cause}")
    return found, missing


def _released(entry: Entry) -> Entry:
    """A row with a checksum and no file stands for the released clip, which is already cut."""
    if entry.file or not entry.clip_sha256:
        return entry
    file = fetch(released_clip(entry.clip_id, entry.clip_sha256))
    return replace(entry, file=file, start_s=None, end_s=None)
