"""A study's clips: where each one's audio is, which part to cut, and what is known of it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from memorability.core.names import on_disk
from memorability.errors import InputError
from memorability.study.tables.sheets import Row, plain_name, read_rows
from memorability.study.tables.times import TIME_ALIASES, excerpt_times, time_columns

MAX_CLIPS = 200_000
ID_COLUMNS = ("clip_id", "youtube_id", "url", "file")
ALIASES = TIME_ALIASES | {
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
}
# A game's export says where each clip was cut from. Its files are cut already.
_PROVENANCE = ("source", "source_start_s", "source_end_s")
_ALWAYS_READ = (*ID_COLUMNS, "accompaniment_only", "clip_sha256", "views", "country")
_NO_RATING = ("", "na", "n/a", "nan")
_YOUTUBE_ID = re.compile(r"[\w-]{11}", re.ASCII)
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|means?|average|median|count|sd):?", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """One row of a manifest. `place` names that row in errors. An empty rating is left out."""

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
    ratings: Mapping[str, float] = field(default_factory=dict)
    group: str | None = None
    views: int | None = None
    country: str | None = None


@dataclass(frozen=True)
class Manifest:
    """`others` are the columns that were not read, and `footers` the places of such rows."""

    entries: list[Entry]
    columns: list[str]
    others: list[str]
    footers: list[str]


def read_manifest(path: Path) -> list[Entry]:
    return open_manifest(path).entries


def open_manifest(path: Path, *, group: str = "group", ratings: Sequence[str] = ()) -> Manifest:
    """Read and check a manifest. Files are relative to its folder."""
    every = list(islice(_rows(path, keep=[*ratings, group]), MAX_CLIPS + 1))
    if len(every) > MAX_CLIPS:
        raise InputError(f"{path}: it has more than the limit of {MAX_CLIPS:,} clips")
    rows = list(_above_footers(path, every))
    columns = [name for name in rows[0].cells if name]
    for name, use in [(group, "to group by"), *((name, "to predict") for name in ratings)]:
        if name not in columns and name != "group":
            raise InputError(f"{path}: it has no column {name} {use}, only {', '.join(columns)}")
    read = {*_ALWAYS_READ, *_PROVENANCE, "score", "n_trials", group, *ratings}
    times = time_columns(rows, [name for name in columns if name not in read])
    entries: dict[str, Entry] = {}
    for row, name in zip(rows, _distinct_ids(rows), strict=True):
        if name in entries:
            raise row.error(
                f"the id {name!r} is also in {entries[name].place}; "
                "give each clip a clip_id of its own"
            )
        entries[name] = _entry(row, name, times, group, ratings)
    others = [name for name in columns if name not in {*read, *times}]
    footers = [row.place for row in every[len(rows) :]]
    return Manifest(list(entries.values()), columns, others, footers)


def clip_rows(path: Path) -> Iterator[Row]:
    """The rows of any table that names clips as a manifest does."""
    return _above_footers(path, _rows(path))


def clip_id(row: Row, known: Collection[str] | None = None) -> str:
    """The clip that a row of another table names, among the `known` ids of its manifest."""
    ids = _ids(row)
    return next((name for name in reversed(ids) if name in (known or ())), ids[0])


def _rows(path: Path, *, keep: Collection[str] = ()) -> Iterator[Row]:
    """The columns in `keep` are taken by their own names, and as no alias of another."""
    aliases = {alias: name for alias, name in ALIASES.items() if alias not in keep}
    return read_rows(path, one_of=ID_COLUMNS, aliases=aliases)


def _above_footers(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    held, found = [], False
    for row in rows:
        held.append(row)
        if not _is_footer(row):
            yield from held
            held, found = [], True
    if not found:
        raise InputError(f"{path}: it has no rows under its header")


def _is_footer(row: Row) -> bool:
    """A closing Markdown fence, or totals: a row that says so, and names no audio."""
    first = next(filter(None, row.cells.values()), "")
    if _SUMMARY.fullmatch(first):
        return all(row.cells.get(name, "") in ("", first) for name in ID_COLUMNS)
    return first.startswith("```")


def _ids(row: Row) -> list[str]:
    """A row's `clip_id`, else its video's id or address, else ever longer names of its file."""
    if row.has("clip_id"):
        return [row.name("clip_id")]
    if link := _link(row):
        return [link[0]]
    if row.has("file"):
        file = _file(row)
        return [plain_name(str(name)) for name in (file.stem, file.parent / file.stem, file)]
    raise row.error(f"it names no clip: fill in {' or '.join(ID_COLUMNS)}")


def _distinct_ids(rows: list[Row]) -> list[str]:
    """The shortest name of each row that no other row could take."""
    choices = [_ids(row) for row in rows]
    counts = Counter(name for ids in choices for name in set(ids))
    return [next((name for name in ids if counts[name] == 1), ids[-1]) for ids in choices]


def _entry(
    row: Row, name: str, times: tuple[str, str], group: str, ratings: Sequence[str]
) -> Entry:
    start_s, end_s = excerpt_times(row, times)
    link = _link(row)
    checksum = row.cells.get("clip_sha256", "").lower()
    if checksum and not re.fullmatch("[0-9a-f]{64}", checksum):
        raise row.error(f"clip_sha256 {checksum!r} is not 64 hexadecimal digits")
    return Entry(
        clip_id=name,
        place=row.place,
        file=on_disk(row.path.parent / _file(row)) if row.has("file") else None,
        url=link[1] if link else None,
        start_s=start_s,
        end_s=end_s,
        accompaniment_only=row.has("accompaniment_only") and row.flag("accompaniment_only"),
        clip_sha256=checksum or None,
        score=row.number("score") if _is_rated(row, "score") else None,
        n_trials=row.whole("n_trials") if row.has("n_trials") else None,
        ratings={column: row.number(column) for column in ratings if _is_rated(row, column)},
        group=row.name(group) if row.has(group) else None,
        views=row.whole("views") if row.has("views") else None,
        country=row.name("country") if row.has("country") else None,
    )


def _is_rated(row: Row, column: str) -> bool:
    return row.cells.get(column, "").lower() not in _NO_RATING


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
