"""The rows of the tables that data sets name. Quick to import, since the graph reads them too."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from memorability.core.names import on_disk
from memorability.errors import InputError
from memorability.study.manifest import ALIASES, read_manifest
from memorability.study.params.hits import ROLES, CatalogueSpec
from memorability.study.tables.sheets import Row, column_name, read_rows

# The training half's kernel matrix then takes 2.5 GB, and a label's copy of it up to 5 GB.
MAX_TITLES = 50_000
_MOST_LISTED = 60
# Names that published tables give these columns. An artist column that went unnoticed would let
# a classifier score by recognising artists.
_USUAL = {
    "id": ("track_id", "song_id"),
    "title": ("track_name", "track_title", "song_name", "song_title", "song"),
    "artist": (
        *("artists", "artist_s", "artist_name", "artist_names", "artist_s_name", "artists_names"),
        *("track_artist", "performer"),
    ),
    "year": ("date", "release_date", "release_year", "released_year"),
    "genre": ("genres",),
    "file": tuple(name for name, column in ALIASES.items() if column == "file"),
}


class ViewedClip(NamedTuple):
    id: str
    sha256: str
    views: int
    place: str


def viewed_clips(dataset: CatalogueSpec) -> list[ViewedClip]:
    clips = []
    for entry in read_manifest(Path(str(dataset.table))):
        if entry.views is None or entry.clip_sha256 is None:
            raise InputError(f"{entry.place}: the source ytmm needs views and a clip_sha256")
        clips.append(ViewedClip(entry.clip_id, entry.clip_sha256, entry.views, entry.place))
    return sorted(clips)


def catalogue_rows(dataset: CatalogueSpec) -> Iterator[Row]:
    path = Path(str(dataset.table))
    for count, row in enumerate(_rows(path, dataset), 1):
        if count > MAX_TITLES:
            raise InputError(f"{path}: it has more than the limit of {MAX_TITLES:,} titles")
        yield row


def find_columns(first: Row, dataset: CatalogueSpec, *, strict: bool = True) -> dict[str, str]:
    """The column of each role that the table has. If `strict`, one that was named must be there."""
    named = {role: column_name(getattr(dataset, role)) for role in ROLES}
    taken = {column for role, column in named.items() if column != role}
    taken |= set(map(column_name, dataset.features)) - set(ROLES)
    found = {}
    for role, column in named.items():
        usual = [name for name in (role, *_USUAL.get(role, ())) if name not in taken]
        if present := [
            name for name in ([column] if column != role else usual) if name in first.cells
        ]:
            found[role] = present[0]
        elif strict and column != role:
            raise missing_column(first, column, role)
    return found


def missing_column(first: Row, column: str, option: str) -> InputError:
    return InputError(
        f"{first.path}: it has no column {column}, which was given with --{option}. "
        f"Its columns are: {listing(first.cells)}"
    )


def listing(names: Iterable[str]) -> str:
    filled = [name for name in names if name]
    more = f" and {len(filled) - _MOST_LISTED:,} more" if len(filled) > _MOST_LISTED else ""
    return ", ".join(filled[:_MOST_LISTED]) + more


def audio_file(row: Row, column: str) -> Path:
    """A row's file, which is relative to the catalogue's folder."""
    return on_disk(row.path.parent / row.text(column).replace("\\", "/"))


def audio_files(dataset: CatalogueSpec) -> list[str]:
    """All of a catalogue's files. One without a `file` column is read no further than a row."""
    rows = catalogue_rows(dataset)
    first = next(rows)
    column = find_columns(first, dataset).get("file")
    return [str(audio_file(row, column)) for row in chain([first], rows)] if column else []


def _rows(path: Path, dataset: CatalogueSpec) -> Iterator[Row]:
    """A header that names no expected column is still read, so that the error can list it."""
    named = [*(getattr(dataset, role) for role in ROLES), *dataset.features]
    rows = read_rows(path, one_of={*map(column_name, named), *chain(*_USUAL.values())})
    try:
        return chain([next(rows)], rows)
    except InputError as error:
        if "no header row" not in str(error):
            raise
    return read_rows(path, one_of=_AnyName(["id"]))


class _AnyName(frozenset[str]):
    def __contains__(self, name: object) -> bool:
        return bool(name)
