"""A user's own table of titles. docs/hits.md describes its columns."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.audio.folders import SUFFIXES, audio_files
from memorability.core.checksums import checksum
from memorability.core.names import column_name
from memorability.errors import InputError
from memorability.features.extraction.cache import Sound
from memorability.hits.catalogue import Catalogue, Popularity, tag_labels
from memorability.hits.names import HIT, LEVELS, listing
from memorability.hits.sheet import find_columns, missing_column, read_catalogue
from memorability.study import groups
from memorability.study.credits import tag_keys
from memorability.study.params.hits import CatalogueSpec
from memorability.study.tables.columns import Table
from memorability.study.tags import audio_tags

MAX_LABELS = 2_000
MAX_FEATURES = 5_000
# Past this, squared distances overflow.
_LARGEST_FEATURE = 1e100
# With fewer rows, the last may be their sum by chance, or their numbers a ranking.
_FEWEST_ROWS = 10
_RANK_NAME = re.compile(r"rank|position|plac(e|ing)|platz|(^|_|peak|chart|best)pos($|_)|(^|_)peak$")
_COUNT_NAME = re.compile("popular|play|stream|view|listen|sale|score|rating|week")


def load(dataset: CatalogueSpec) -> Catalogue:
    table = read_catalogue(dataset)
    columns = find_columns(table, dataset)
    features = _feature_columns(table, dataset, columns)
    relatives = {name for kind in groups.USUAL_COLUMNS.values() for name in kind}
    others = sorted({*table.columns} - {*columns.values(), *features, *relatives, "genres", "tags"})
    flags = [name for name in others if name.startswith("label_")]
    unused = [name for name in others if name not in flags]
    _check_count(table, len(flags), MAX_LABELS, "labels")
    if "popularity" in columns and not (features or {"file", "lyrics"} & columns.keys()):
        _propose_features(table, unused)
    # Before any row goes, since a blank name may stand for the one above it.
    related = _related(table, columns, features)
    supplied = _complete(table, _features(table, features))
    kept = table.cells.index.isin(supplied.index)
    table = table.take(kept)

    if "id" in columns:
        table.names(columns["id"], required=True)
    popularity = _popularity(table, columns, dataset)
    if popularity and dataset.lower_is_better is None:
        _refuse_ranks(table, popularity)
    tag_columns = {"genre": [columns.get("genre", "genre"), "genres"], "tag": ["tags"]}
    tags = [tag_labels(kind, _tags(table, names)) for kind, names in tag_columns.items()]
    given = {one.removeprefix("label_"): table.flags(one, required=True) == 1 for one in flags}
    levels = popularity.labels if popularity else None
    labels = pd.concat([levels, pd.DataFrame(given).reset_index(drop=True), *tags], axis=1)
    _check_count(table, labels.shape[1], MAX_LABELS, "labels")
    return replace(
        _titles(table, columns, supplied),
        labels=labels,
        popularity=popularity,
        related={kind: list(compress(keys, kept)) for kind, keys in related.items()},
        dates=_dates(table, columns.get("year"), named=dataset.year != "year"),
        unused=unused,
        codings={
            name: dict(zip(table.cells[name].str.casefold(), values.astype(str), strict=True))
            for name, values in supplied.loc[:, supplied.isin([0, 1]).all()].items()
        },
    )


def load_new(path: Path, dataset: CatalogueSpec, known: Catalogue) -> Catalogue:
    """New titles to score, with the `known` catalogue's features, their audio, or both."""
    if HIT not in known.labels or not (known.supplied.size or known.sounds):
        raise known.lacking(
            "--score needs its popularity, and its features or audio. Name the columns with "
            "--popularity, and --features or --file."
        )
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        return _audio_alone(path, known)
    table = read_catalogue(dataset.model_copy(update={"table": str(path)}))
    columns = find_columns(table, dataset, strict=False)
    if not known.sounds:
        columns.pop("file", None)
    wanted = list(known.supplied)
    lacking, audio = [name for name in wanted if name not in table], "file" in columns
    if (lacking and lacking != wanted) or not (audio or len(lacking) < len(wanted)):
        needs = [f"the columns {listing(lacking)}"] if lacking else []
        needs += [f"a column {known.columns['file']}"] if known.sounds and not audio else []
        raise InputError(
            f"{path}: to be scored it needs {' or '.join(needs)}, as in {known.name}. "
            f"Its columns are: {listing(table.columns)}"
        )
    features = [] if lacking else wanted
    # A few new songs may show only one of a column's two words.
    for name in known.codings.keys() & features:
        table.cells[name] = table.cells[name].str.casefold().replace(known.codings[name])
    try:
        popularity = _popularity(table, columns, dataset, required=False)
    except InputError as error:
        popularity = None
        logging.getLogger(__name__).warning(f"{error}. So no accuracy is given")
    titles = _titles(table, columns, _features(table, features))
    return replace(titles, popularity=popularity, related=_related(table, columns, features))


def _titles(table: Table, columns: dict[str, str], supplied: pd.DataFrame) -> Catalogue:
    """What a catalogue and a table of new songs have in common."""
    texts = {
        role: cells.tolist()
        for role in ("id", "title", "artist", "file", "lyrics")
        if role in columns and (cells := table.text(columns[role])).any()
    }
    ids = table.names(columns["id"]).tolist() if "id" in columns else []
    sounds = []
    if "file" in columns:
        files = table.files(columns["file"], required=True)
        names = ids if len(set(ids)) == len(table) else texts["file"]
        sounds = list(map(_sound, names, files, map(table.place, files.index)))
    return Catalogue(
        str(table.path),
        pd.DataFrame(index=range(len(table))),
        supplied=supplied.reset_index(drop=True),
        ids=ids,
        titles=texts.get("title", ()),
        lyrics=texts.pop("lyrics", ()),
        sounds=sounds,
        shown=pd.DataFrame({"row": table.cells.index} | texts),
        columns=columns,
        notes=table.notes,
    )


def _audio_alone(path: Path, known: Catalogue) -> Catalogue:
    if not known.sounds:
        raise InputError(f"{path}: audio cannot be scored, since {known.name} names no audio files")
    if not (files := audio_files(path) if path.is_dir() else [path]):
        raise InputError(f"{path}: it holds no audio files")
    shown = pd.DataFrame({"file": list(map(str, files))})
    sounds = [_sound(str(file), file, str(path)) for file in files]
    return Catalogue(str(path), shown[[]], sounds=sounds, shown=shown)


def _sound(name: str, file: Path, place: str) -> Sound:
    """A file that is absent has no content. Its tracked features may still serve."""
    return Sound(name, file, checksum(file) or "", place)


def _related(table: Table, columns: dict[str, str], features: list[str]) -> groups.Relations:
    """Further columns of artists, such as their ids, are kept apart lest they be counted twice."""
    named: dict[str, str] = {kind: columns[kind] for kind in ("artist", "album") if kind in columns}
    credited = groups.table_relations(table, named, but={*table.columns} - {*named.values()})
    further = groups.table_relations(table, but=[*columns.values(), *features])
    files = table.files(columns["file"], required=True) if "file" in columns else []
    return groups.merged(
        credited,
        groups.tag_relations(list(map(audio_tags, files))),
        {f"further {kind}": keys for kind, keys in further.items()},
    )


def _feature_columns(table: Table, dataset: CatalogueSpec, columns: dict[str, str]) -> list[str]:
    free = [name for name in table.columns if name not in columns.values()]
    chosen = set()
    for given in dataset.features:
        pattern = "*".join(map(column_name, given.split("*")))
        if pattern == columns.get("popularity"):
            cause = "is the popularity, so it cannot be a feature"
            raise InputError(f"{table.path}: {pattern} {cause}")
        among = free if "*" in pattern else table.columns
        if not (found := [name for name in among if fnmatchcase(name, pattern)]):
            raise missing_column(table, pattern, "features")
        chosen.update(found)
    chosen = chosen or {name for name in free if name.startswith("feature_")}
    _check_count(table, len(chosen), MAX_FEATURES, "features")
    return sorted(chosen)


def _propose_features(table: Table, unused: list[str]) -> None:
    if numeric := replace(table, cells=table.cells[unused]).numeric_columns():
        raise InputError(
            f"{table.path}: no column describes the music. These hold numbers; leave out any that "
            f"follow from success, such as playlists or weeks on a chart:\n"
            f"  --features {listing(numeric).replace(', ', ',')}"
        )


def _features(table: Table, names: list[str]) -> pd.DataFrame:
    values = table.features(names)
    for name in values.columns[values.abs().max() > _LARGEST_FEATURE]:
        cause = f"is beyond the limit of {_LARGEST_FEATURE:g}"
        table.refuse(values[name].abs() > _LARGEST_FEATURE, name, cause)
    _check_no_total(table, values, "features")
    return values


def _complete(table: Table, values: pd.DataFrame) -> pd.DataFrame:
    """Nothing is filled in: which titles lack a value may itself go with popularity."""
    if len(sparse := values.columns[values.isna().mean() > 0.5]):
        if len(sparse) == values.shape[1]:
            raise InputError(f"{table.path}: most rows have no value of {listing(sparse)}")
        table.note(f"Left out, since most rows have no value: {listing(sparse)}.")
    gaps = values.drop(columns=sparse).isna()
    if (lacking := gaps.any(axis=1)).any():
        cause = f"{lacking.sum():,} of {len(table):,} rows have no value of"
        cause += f" {listing(gaps.columns[gaps.any()])}, first at {table.place(lacking.idxmax())}"
        if lacking.mean() > 0.5:
            raise InputError(f"{cause}. Name fuller columns with --features")
        table.note(f"{cause}, and were left out.")
    return values.loc[~lacking, gaps.columns]


def _check_count(table: Table, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{table.path}: it has {count:,} {what}; the limit is {limit:,}")


def _check_no_total(table: Table, values: pd.DataFrame, what: str) -> None:
    """A spreadsheet's row of sums would pass for a title, and a very popular one."""
    own = values.iloc[-1].dropna()  # a column of words has no total
    sums = values[own.index].iloc[:-1].sum()
    if len(values) > _FEWEST_ROWS and own.any() and np.allclose(own, sums, rtol=1e-4):
        cause = f"it holds the total of the {what} above it, and is no title; delete it"
        raise table.error(values.index[-1], cause)


def _popularity(
    table: Table, columns: dict[str, str], dataset: CatalogueSpec, *, required: bool = True
) -> Popularity | None:
    if (column := columns.get("popularity")) is None:
        return None
    cells, missing = table.cells[column].str.casefold(), table.missing(column)
    first = next(iter(cells[~missing]), "")
    words: Sequence[str] = next((one for one in (LEVELS, ("flop", "hit")) if first in one), ())
    if words:
        cause = f"is not one of {', '.join(words)}, as the first is"
        table.refuse((required | ~missing) & ~cells.isin(words), column, cause)
        values = cells.map({word: level for level, word in enumerate(words)})
    elif first.isalpha():
        values, words = table.flags(column, required=required), ("no", "yes")
    else:
        # 1.234 is a count in a column of counts, and a fraction in any other.
        try:
            values = table.counts(column, required=required)
        except InputError:
            values = table.numbers(column, required=required)
        _check_no_total(table, values.to_frame(), column)
    zeros, ones = (values == 0), (values == 1).sum()
    if dataset.lower_is_better and required and values.max() > 2 and zeros.sum() > 3 * max(ones, 1):
        cause = "would be the best rank. For a title with no rank, write one past the last"
        table.refuse(zeros, column, cause)
    return Popularity(column, values.to_numpy(float), bool(dataset.lower_is_better), words)


def _refuse_ranks(table: Table, popularity: Popularity) -> None:
    """Ranks run evenly from 1. So may a score, and then only one for each place gives them away."""
    values, column = np.sort(popularity.values), popularity.column
    places, counts = np.unique(values, return_counts=True)
    shaped = (
        len(places) >= _FEWEST_ROWS
        and places[0] == 1
        and not (places % 1).any()
        and np.abs(values / places[-1] - np.linspace(0, 1, len(values))).max() < 0.25
        and len(places) > places[-1] / 2
        and not (_COUNT_NAME.search(column) and np.ptp(counts) + places[-1] - len(places))
    )
    if shaped or (_RANK_NAME.search(column) and places[-1] > 1 and not popularity.words):
        raise InputError(
            f"{table.path}: {column} looks like a rank, from {places[0]:g} to {places[-1]:g}. Give "
            "--lower-is-better if its least value is the best, or else --higher-is-better "
            "(in params.yaml, lower_is_better: true or false)"
        )


def _tags(table: Table, columns: list[str]) -> list[set[str]]:
    rows = zip(*map(table.text, columns), strict=True)
    return [{tag for cell in row if cell for tag in tag_keys(cell)} for row in rows]


def _dates(table: Table, column: str | None, *, named: bool) -> np.ndarray | None:
    if column is None:
        return None
    dates = table.dates(column)
    if named and dates.isna().all():
        cause = "holds no year of four digits, nor does any row; write dates as 1999 or 1999-05-31"
        table.refuse(dates.isna(), column, cause)
    return dates.to_numpy()
