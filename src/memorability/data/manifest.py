"""A study's clips: where each one's audio is, which part to cut, and what is known of it."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from memorability.audio.format import LONGEST_S, SHORTEST_S
from memorability.data.sheets import Row, plain_name, read_rows
from memorability.errors import InputError

MAX_CLIPS = 200_000
ID_COLUMNS = ("clip_id", "youtube_id", "url", "file")
ALIASES = {
    "id": "clip_id",
    "clip": "clip_id",
    "path": "file",
    "filename": "file",
    "file_name": "file",
    "link": "url",
    "youtube_url": "url",
    "youtube_link": "url",
    "youtube": "youtube_id",
    "video_id": "youtube_id",
    "memorability": "score",
} | {
    # Times under a name that is not known would be passed over, and excerpts proposed instead.
    f"{word}{unit}": column
    for word, column in [
        ("start", "start_s"),
        ("begin", "start_s"),
        ("end", "end_s"),
        ("stop", "end_s"),
    ]
    for unit in ("", "_s", "_sec", "_secs", "_seconds", "_time", "_time_s", "time")
}
_YOUTUBE_ID = re.compile(r"[\w-]{11}", re.ASCII)


@dataclass(frozen=True)
class Entry:
    """One row of a manifest. `place` names that row in errors."""

    clip_id: str
    place: str
    file: Path | None = None
    url: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    accompaniment_only: bool = False
    clip_sha256: str | None = None
    score: float | None = None
    n_trials: int | None = None
    group: str | None = None
    views: int | None = None
    country: str | None = None


def read_manifest(path: Path, *, group_column: str = "group") -> list[Entry]:
    """Read and check a manifest. Files are relative to its folder."""
    entries: dict[str, Entry] = {}
    for row in read_rows(path, one_of=ID_COLUMNS, aliases=ALIASES):
        if group_column != "group" and group_column not in row.cells:
            raise InputError(f"{path}: it has no column {group_column}, which data.group names")
        entry = _entry(row, group_column)
        if entry.clip_id in entries:
            raise row.error(
                f"the id {entry.clip_id!r} is also in {entries[entry.clip_id].place}; "
                "give each clip a clip_id of its own"
            )
        entries[entry.clip_id] = entry
        if len(entries) > MAX_CLIPS:
            raise InputError(f"{path}: it has more than the limit of {MAX_CLIPS:,} clips")
    return list(entries.values())


def clip_id(row: Row) -> str:
    """A row's `clip_id`, else its YouTube id or address, else its file's name less the suffix."""
    if row.has("clip_id"):
        return row.name("clip_id")
    if link := _link(row):
        return link[0]
    if row.has("file"):
        return plain_name(_file(row).stem)
    raise row.error(f"it names no clip: fill in {' or '.join(ID_COLUMNS)}")


def excerpt_times(row: Row) -> tuple[float, float] | tuple[None, None]:
    if not row.has("start_s") and not row.has("end_s"):
        return None, None
    start, end = row.seconds("start_s"), row.seconds("end_s")
    if start < 0:
        raise row.error(f"start_s ({start:g} s) is negative")
    if end <= start:
        raise row.error(f"end_s ({end:g} s) is not after start_s ({start:g} s)")
    if not SHORTEST_S <= round(end - start, 6) <= LONGEST_S:
        raise row.error(
            f"the excerpt is {end - start:g} s long; a clip needs {SHORTEST_S:g} to {LONGEST_S:g} s"
        )
    return start, end


def _entry(row: Row, group_column: str) -> Entry:
    start_s, end_s = excerpt_times(row)
    link = _link(row)
    score = row.number("score") if row.has("score") else None
    if score is not None and not 0 <= score <= 1:
        raise row.error(f"score {score:g} is not between 0 and 1")
    checksum = row.cells.get("clip_sha256", "").lower()
    if checksum and not re.fullmatch("[0-9a-f]{64}", checksum):
        raise row.error(f"clip_sha256 {checksum!r} is not 64 hexadecimal digits")
    return Entry(
        clip_id=clip_id(row),
        place=row.place,
        file=row.path.parent / _file(row) if row.has("file") else None,
        url=link[1] if link else None,
        start_s=start_s,
        end_s=end_s,
        accompaniment_only=row.has("accompaniment_only") and row.flag("accompaniment_only"),
        clip_sha256=checksum or None,
        score=score,
        n_trials=row.whole("n_trials") if row.has("n_trials") else None,
        group=row.name(group_column) if row.has(group_column) else None,
        views=row.whole("views") if row.has("views") else None,
        country=row.name("country") if row.has("country") else None,
    )


def _file(row: Row) -> Path:
    return Path(row.text("file").replace("\\", "/"))


def _link(row: Row) -> tuple[str, str] | None:
    """The id and address of a row's video. Any spelling of a YouTube link gives the same pair."""
    column = next((name for name in ("youtube_id", "url") if row.has(name)), None)
    if column is None:
        return None
    text = video = row.text(column)
    if "/" in text:
        try:
            address = urlsplit(text if "://" in text else f"https://{text}")
        except ValueError as error:
            raise row.error(f"{column} {text!r} is not a web address") from error
        if re.search(r"(^|\.)(youtube\.com|youtu\.be)$", address.hostname or ""):
            video = parse_qs(address.query).get("v", [address.path.rstrip("/").split("/")[-1]])[0]
        elif text.startswith(("http://", "https://")):
            return text, text
    if not _YOUTUBE_ID.fullmatch(video):
        raise row.error(f"{column} {text!r} is not a YouTube id or a web address")
    return video, f"https://www.youtube.com/watch?v={video}"
