"""The rows of the tables that data sets name. Quick to import, since the graph reads them too."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from memorability.data.manifest import ALIASES, read_manifest
from memorability.data.sheets import Row, column_name, read_rows
from memorability.errors import InputError
from memorability.params.hits import Dataset

# The training half's kernel matrix then takes 2.5 GB, and a label's copy of it up to 5 GB.
MAX_TITLES = 50_000
_ALIASES = {name: column for name, column in ALIASES.items() if column == "file"}


class ViewedClip(NamedTuple):
    id: str
    sha256: str
    views: int
    place: str


def viewed_clips(dataset: Dataset) -> list[ViewedClip]:
    clips = []
    for entry in read_manifest(Path(str(dataset.table))):
        if entry.views is None or entry.clip_sha256 is None:
            raise InputError(f"{entry.place}: the source ytmm needs views and a clip_sha256")
        clips.append(ViewedClip(entry.clip_id, entry.clip_sha256, entry.views, entry.place))
    return sorted(clips)


def catalogue_rows(dataset: Dataset) -> Iterator[Row]:
    path = Path(str(dataset.table))
    header = dict.fromkeys(["id", "title", "file", column_name(dataset.popularity)])
    for count, row in enumerate(read_rows(path, one_of=header, aliases=_ALIASES), 1):
        if count > MAX_TITLES:
            raise InputError(f"{path}: it has more than the limit of {MAX_TITLES:,} titles")
        yield row


def audio_file(row: Row) -> Path:
    """A row's file, which is relative to the catalogue's folder."""
    return row.path.parent / row.text("file").replace("\\", "/")


def audio_files(dataset: Dataset) -> list[str]:
    """All of a catalogue's files. One without a `file` column is read no further than a row."""
    rows = catalogue_rows(dataset)
    first = next(rows)
    return [str(audio_file(row)) for row in chain([first], rows)] if "file" in first.cells else []
