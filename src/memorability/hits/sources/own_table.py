"""A user's own table of titles. docs/hits.md describes its columns."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.audio.folders import SUFFIXES, audio_files
from memorability.errors import InputError
from memorability.hits.catalogue import Catalogue, TitleAudio, popularity_labels, tag_labels, thirds
from memorability.hits.names import LEVELS
from memorability.hits.sheet import (
    audio_file,
    catalogue_rows,
    find_columns,
    listing,
    missing_column,
)
from memorability.study.credits import parse_dates, tag_keys
from memorability.study.params.hits import CatalogueSpec
from memorability.study.tables.sheets import Row, column_name

MAX_LABELS = 2_000
MAX_FEATURES = 5_000
# Past this, squared distances overflow.
_LARGEST_FEATURE = 1e100
# With fewer rows, the last may be their sum by chance.
_FEWEST_SUMMED = 10
_YES_OR_NO = dict.fromkeys(("true", "yes", "y"), 1) | dict.fromkeys(("false", "no", "n"), 0)
_LEVEL_WORDS = (
    {word: level for level, word in enumerate(LEVELS)},
    _YES_OR_NO | {"hit": 1, "flop": 0},
)
_NAMING = ("id", "title", "artist", "file")


def load(dataset: CatalogueSpec) -> Catalogue:
    remaining = catalogue_rows(dataset)
    first = next(remaining)
    columns = find_columns(first, dataset)
    features = _feature_columns(first, dataset, columns)
    tag_columns = {"genre": [columns.get("genre", "genre"), "genres"], "tag": ["tags"]}
    named = [*columns.values(), "genres", "tags"]
    others = sorted(first.cells.keys() - {"", *named, *features})
    label_columns = [name for name in others if name.startswith("label_")]
    _check_count(first, len(label_columns), MAX_LABELS, "labels")
    rows, supplied, flags = _read(chain([first], remaining), named, features, label_columns)

    levels, counts = (
        _popularity(rows, columns["popularity"]) if "popularity" in columns else (None, None)
    )
    labels = pd.concat(
        [
            *([] if levels is None else [popularity_labels(levels)]),
            pd.DataFrame(flags, columns=[name.removeprefix("label_") for name in label_columns]),
            *(tag_labels(kind, _tags(rows, names)) for kind, names in tag_columns.items()),
        ],
        axis=1,
    )
    _check_count(first, labels.shape[1], MAX_LABELS, "labels")
    ids = [row.name(columns["id"]) for row in rows] if "id" in columns else None
    return Catalogue(
        str(first.path),
        labels,
        supplied=supplied,
        ids=ids,
        titles=_texts(rows, columns.get("title")),
        lyrics=_texts(rows, columns.get("lyrics")),
        artists=_texts(rows, columns.get("artist")),
        counts=counts,
        dates=_dates(rows, columns.get("year"), named=dataset.year != "year"),
        recordings=_recordings(rows, columns.get("file"), ids),
        shown=_shown(rows, columns),
        columns=columns,
        unused=[name for name in others if name not in label_columns],
    )


def load_new(dataset: CatalogueSpec, known: Catalogue) -> Catalogue:
    """New titles to score, with the `known` catalogue's features, their audio, or both."""
    path = Path(str(dataset.table))
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        return _audio_alone(path, known)
    remaining = catalogue_rows(dataset)
    first = next(remaining)
    columns = find_columns(first, dataset, strict=False)
    wanted = [] if known.supplied is None else list(known.supplied)
    lacking = [name for name in wanted if name not in first.cells]
    audio = columns.get("file") if known.recordings else None
    if (lacking and lacking != wanted) or not (audio or len(lacking) < len(wanted)):
        needs = [f"the columns {listing(lacking)}"] if lacking else []
        needs += [f"a column {known.columns['file']}"] if known.recordings and not audio else []
        raise InputError(
            f"{first.path}: to be scored it needs {' or '.join(needs)}, as in {known.name}. "
            f"Its columns are: {listing(first.cells)}"
        )
    rows, supplied, _ = _read(
        chain([first], remaining), columns.values(), [] if lacking else wanted, []
    )
    return Catalogue(
        str(first.path),
        pd.DataFrame(index=range(len(rows))),
        supplied=supplied,
        recordings=_recordings(rows, audio, None),
        shown=_shown(rows, columns),
    )


def _audio_alone(path: Path, known: Catalogue) -> Catalogue:
    if not known.recordings:
        raise InputError(f"{path}: audio cannot be scored, since {known.name} names no audio files")
    if not (files := audio_files(path) if path.is_dir() else [path]):
        raise InputError(f"{path}: it holds no audio files")
    shown = pd.DataFrame({"file": list(map(str, files))})
    recordings = [TitleAudio(str(file), str(path), file) for file in files]
    return Catalogue(str(path), shown[[]], recordings=recordings, shown=shown)


def _feature_columns(first: Row, dataset: CatalogueSpec, columns: dict[str, str]) -> list[str]:
    free = [name for name in first.cells if name and name not in columns.values()]
    if not dataset.features:
        free = [name for name in free if name.startswith("feature_")]
    chosen = set()
    for given in dataset.features or ["*"]:
        pattern = "*".join(map(column_name, given.split("*")))
        if pattern == columns.get("popularity"):
            raise InputError(
                f"{first.path}: {pattern} is the popularity, so it cannot be a feature"
            )
        found = [
            name for name in (free if "*" in pattern else first.cells) if fnmatchcase(name, pattern)
        ]
        if dataset.features and not (pattern and found):
            raise missing_column(first, pattern, "features")
        chosen.update(found)
    _check_count(first, len(chosen), MAX_FEATURES, "features")
    return sorted(chosen)


def _read(
    table: Iterable[Row], named: Iterable[str], features: list[str], labels: list[str]
) -> tuple[list[Row], pd.DataFrame | None, list[np.ndarray]]:
    """The rows with their `named` cells, the features, and the labels."""
    rows, flags, numbers = [], [], []
    marks: dict[str, int] = {}
    for row in table:
        _check_decimal_marks(row, features, marks)
        flags.append(np.array([row.flag(name) for name in labels], bool))
        numbers.append(np.array([_feature(row, name) for name in features]))
        # Hundreds of cells a row would take gigabytes as text.
        rows.append(replace(row, cells={key: row.cells[key] for key in named if key in row.cells}))
    supplied = np.stack(numbers)
    _check_no_total(rows[-1], supplied, "features")
    return rows, pd.DataFrame(supplied, columns=features) if features else None, flags


def _check_count(first: Row, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{first.path}: it has {count:,} {what}; the limit is {limit:,}")


def _check_decimal_marks(row: Row, columns: list[str], first_seen: dict[str, int]) -> None:
    """Among decimal commas, 13.463 may be thousands, and would be read a thousand times too low."""
    cells = "".join(row.cells[name] for name in columns)
    for mark in ".,":
        if mark in cells:
            first_seen.setdefault(mark, row.line)
    if len(first_seen) == 2:
        raise row.error(
            f"features are written with a point in row {first_seen['.']} and with a comma in row "
            f"{first_seen[',']}; use one decimal mark, and no mark between thousands"
        )


def _check_no_total(last: Row, values: np.ndarray, what: str) -> None:
    """A spreadsheet's row of sums would pass for a title, and a very popular one."""
    above, own = values[:-1], values[-1]
    if len(above) >= _FEWEST_SUMMED and own.any() and np.allclose(own, above.sum(0), rtol=1e-4):
        raise last.error(f"it holds the total of the {what} above it, and is no title; delete it")


def _feature(row: Row, column: str) -> float:
    if (word := row.cells[column].lower()) in _YES_OR_NO:
        return float(_YES_OR_NO[word])
    value = row.number(column)
    if abs(value) > _LARGEST_FEATURE:
        raise row.error(f"{column} {value:g} is beyond the limit of {_LARGEST_FEATURE:g}")
    return value


def _popularity(rows: list[Row], column: str) -> tuple[np.ndarray, np.ndarray | None]:
    """Each title's level, and its number where the column holds more than yes and no."""
    for words in _LEVEL_WORDS:
        if rows[0].text(column).casefold() in words:
            return np.array([_level(row, column, words) for row in rows]), None
    # 1.234 is a count in a column of counts, and a fraction in any other.
    try:
        counts = np.array([float(row.whole(column)) for row in rows])
    except InputError:
        counts = np.array([row.number(column) for row in rows])
    _check_no_total(rows[-1], counts, column)
    return thirds(counts), counts if len(np.unique(counts)) > len(LEVELS) else None


def _level(row: Row, column: str, words: dict[str, int]) -> int:
    word = row.text(column)
    if word.casefold() not in words:
        raise row.error(f"{column} {word!r} is not one of {', '.join(words)}, as the first is")
    return words[word.casefold()]


def _tags(rows: list[Row], columns: list[str]) -> list[set[str]]:
    return [
        {tag for name in columns if row.has(name) for tag in tag_keys(row.text(name))}
        for row in rows
    ]


def _texts(rows: list[Row], column: str | None) -> list[str] | None:
    texts = [row.text(column) if column and row.has(column) else "" for row in rows]
    return texts if any(texts) else None


def _dates(rows: list[Row], column: str | None, *, named: bool) -> np.ndarray | None:
    if column is None:
        return None
    dates = parse_dates([row.cells[column] for row in rows])
    if named and np.isnan(dates).all():
        raise rows[0].error(
            f"{column} {rows[0].cells[column]!r} holds no year of four digits, nor does any row; "
            "write dates as 1999 or 1999-05-31"
        )
    return dates


def _recordings(
    rows: list[Row], column: str | None, ids: list[str] | None
) -> list[TitleAudio] | None:
    if column is None:
        return None
    names = ids if ids and len(set(ids)) == len(ids) else [row.text(column) for row in rows]
    return [
        TitleAudio(name, row.place, audio_file(row, column))
        for name, row in zip(names, rows, strict=True)
    ]


def _shown(rows: list[Row], columns: dict[str, str]) -> pd.DataFrame:
    cells = {role: _texts(rows, columns[role]) for role in _NAMING if role in columns}
    return pd.DataFrame({"row": [row.line for row in rows]} | cells)
