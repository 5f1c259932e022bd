"""A catalogue's files as one table, and which column holds what."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from memorability.core.names import column_name
from memorability.errors import InputError
from memorability.hits.names import listing
from memorability.study.groups import USUAL_COLUMNS
from memorability.study.manifest import ALIASES
from memorability.study.params.hits import ROLES, CatalogueSpec
from memorability.study.tables.columns import Table
from memorability.study.tables.reader import read_table

# The training half's kernel matrix then takes 5 GB.
MAX_TITLES = 50_000
_USUAL = {
    "id": ("track_id", "song_id"),
    "title": ("track_name", "track_title", "song_name", "song_title", "song"),
    "artist": USUAL_COLUMNS["artist"],
    "album": USUAL_COLUMNS["album"],
    "year": ("date", "release_date", "release_year", "released_year", "track_album_release_date"),
    "genre": ("genres",),
    "file": tuple(name for name, column in ALIASES.items() if column == "file"),
}


def read_catalogue(dataset: CatalogueSpec) -> Table:
    """Files that each give popularity hold further titles, and the others further columns."""
    tables = [read_table(Path(name)) for name in dataset.tables]
    table = tables[0] if len(tables) == 1 else _together(tables, dataset)
    if len(table) > MAX_TITLES:
        raise InputError(f"{table.path}: it has more than the limit of {MAX_TITLES:,} titles")
    return table


def find_columns(table: Table, dataset: CatalogueSpec, *, strict: bool = True) -> dict[str, str]:
    """The column of each role that the table has. If `strict`, one that was named must be there."""
    named = {role: column_name(getattr(dataset, role)) for role in ROLES}
    taken = {column for role, column in named.items() if column != role}
    taken |= set(map(column_name, dataset.features)) - set(ROLES)
    found = {}
    for role, column in named.items():
        usual = [name for name in (role, *_USUAL.get(role, ())) if name not in taken]
        if present := [name for name in ([column] if column != role else usual) if name in table]:
            found[role] = present[0]
        elif strict and column != role:
            raise missing_column(table, column, role)
    return found


def missing_column(table: Table, column: str, option: str) -> InputError:
    return InputError(
        f"{table.path}: it has no column {column}, which was given with --{option}. "
        f"Its columns are: {listing(table.columns)}"
    )


def _together(tables: list[Table], dataset: CatalogueSpec) -> Table:
    """Each row is known by its file and number there."""
    stacked, beside = [], []
    roles = [find_columns(table, dataset, strict=False) for table in tables]
    for table, columns in zip(tables, roles, strict=True):
        cells = table.cells.rename(index=table.place)
        if column := columns.get("file"):
            cells[column] = [str(file.absolute()) for file in table.files(column, required=True)]
        if "popularity" in columns or not any("popularity" in one for one in roles):
            stacked.append(cells)
        else:
            beside.append((table, cells, columns.get("id")))
    whole = pd.concat(stacked)
    for table, cells, key in beside:
        if key is None or key not in whole:
            raise InputError(
                f"{table.path}: it has no column {dataset.popularity} to give further titles, nor "
                "ids in common to give further columns. Name them with --popularity or --id"
            )
        ids = table.names(key, required=True)
        new = cells.filter(cells.columns.difference(whole.columns)).assign(**{key: ids.to_numpy()})
        new = new.drop_duplicates().set_index(key)
        table.refuse(ids.isin(new.index[new.index.duplicated()]), key, "has rows that differ")
        whole = whole.join(new, on=key)
    notes = [note for table in tables for note in table.notes]
    return replace(tables[0], cells=whole.fillna("").astype(object), notes=notes)
