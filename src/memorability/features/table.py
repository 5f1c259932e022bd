"""Features that the user computed elsewhere. They need no audio, so all clips go at once."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from memorability.core.checksums import checksum
from memorability.core.names import column_name, plain_name
from memorability.errors import InputError, MemorabilityError
from memorability.features.extraction.arrays import AXES, SUFFIXES, embeddings, pooled, read_arrays
from memorability.features.extraction.base import KEYS
from memorability.features.extraction.table import FeatureTable
from memorability.study.params.features import TableOptions
from memorability.study.tables.reader import read_table

MAX_FEATURES = 200_000
_NAMED_IN_ERRORS = 10
_ID_NAMES = ("clip_id", "clip_ids", "file", "files", "filename", "filenames", "path", "id", "ids")
# What pandas calls the row numbers that it saves. They are no feature, and may follow the label.
_ROW_NUMBERS = re.compile(r"(unnamed_\d+|index_level_\d+|index)?")
_note = logging.getLogger(__name__).warning
# Each block's columns, with a row for each clip.
Blocks = dict[str, pd.DataFrame]


def read(options: TableOptions, clip_ids: Sequence[str]) -> FeatureTable:
    """One row for each of `clip_ids`, in that order. Rows of other clips are passed over."""
    path = Path(options.file).expanduser()
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    readers = dict.fromkeys(SUFFIXES, _archive) | {".parquet": _parquet}
    reader = _folder if path.is_dir() else readers.get(path.suffix.lower(), _sheet)
    blocks = _usable(path, reader(path, clip_ids), clip_ids)
    # A stored table gives these names a meaning of its own.
    reserved = {name: f"{name}_" for name in (*KEYS, "embedding")}
    rows = pd.concat(blocks.values(), axis=1).rename(columns=reserved).astype(np.float32)
    widths = {name: block.shape[1] for name, block in blocks.items()}
    rows = pd.concat([pd.Series(0, rows.index, name="shift"), rows], axis=1)
    rows.attrs = {"blocks": json.dumps(widths), "source": checksum(path)}
    return FeatureTable.of(clip_ids, rows)


def _usable(path: Path, blocks: Blocks, clip_ids: Sequence[str]) -> Blocks:
    """A few features with gaps are left out. Many are a fault of the clips."""
    blocks = {name: block.reset_index(drop=True) for name, block in blocks.items() if block.size}
    if not 0 < (width := sum(block.shape[1] for block in blocks.values())) <= MAX_FEATURES:
        raise InputError(f"{path}: it has {width:,} features, and needs 1 to {MAX_FEATURES:,}")
    rows = pd.concat(blocks.values(), axis=1)
    # Models compute in single precision.
    bad = ~(np.abs(values := rows.to_numpy(float)) <= np.finfo(np.float32).max)
    if len(gaps := rows.columns[bad.any(axis=0)]) * 2 >= width:
        cells = [
            f"{clip_ids[row]} ({rows.columns[bad[row].argmax()]})"
            for row in np.flatnonzero(bad.any(axis=1)).tolist()
        ]
        raise InputError(f"{path}: values are empty, NaN or infinite for {_listed(cells)}")
    if len(gaps):
        _note("%s: left out for missing values: %s", path, _listed(list(gaps), "feature"))
    if not np.ptp(values[:, ~bad.any(axis=0)], axis=0).any():
        raise InputError(f"{path}: all clips have the same values, so there is nothing to learn")
    kept = {name: block.drop(columns=gaps, errors="ignore") for name, block in blocks.items()}
    return {name: block for name, block in kept.items() if block.size}


def _positions(path: Path, names: Iterable[Any], clip_ids: Sequence[str]) -> list[int]:
    """Where each wanted clip lies among names such as ID, ID.npy or clips/ID.wav.embedding.npy."""
    wanted, found = set(clip_ids), []
    for name in (plain_name(str(one)) for one in names):
        parts = name.replace("\\", "/").rpartition("/")[2].split(".")
        forms = [name, *(".".join(parts[:count]) for count in range(len(parts), 0, -1))]
        found.append(next(filter(wanted.__contains__, forms), name))
    if doubled := [name for name, count in Counter(found).items() if count > 1 and name in wanted]:
        raise InputError(f"{path}: it has more than one row for {_listed(doubled)}")
    position = {name: index for index, name in enumerate(found)}
    if missing := [name for name in clip_ids if name not in position]:
        unknown = sorted(position.keys() - wanted)
        hint = f". The study does not know {_listed(unknown)}" if unknown else ""
        raise InputError(f"{path}: it has no features for {_listed(missing)}{hint}")
    return [position[name] for name in clip_ids]


def _listed(names: Sequence[str], unit: str = "clip") -> str:
    shown = ", ".join(names[:_NAMED_IN_ERRORS]) + ", ..." * (len(names) > _NAMED_IN_ERRORS)
    return f"the {unit} {shown}" if len(names) == 1 else f"{len(names)} {unit}s: {shown}"


def _columns(path: Path, names: Iterable[str]) -> tuple[str, list[str]]:
    """The name that holds the clips' ids, and the names of the features."""
    plain = {name: column_name(name) for name in names}
    if not (keys := [name for one in _ID_NAMES for name in plain if plain[name] == one]):
        raise InputError(f"{path}: it has no column clip_id")
    return keys[0], [
        one for one in plain if one not in keys and not _ROW_NUMBERS.fullmatch(plain[one])
    ]


def _sheet(path: Path, clip_ids: Sequence[str]) -> Blocks:
    table = read_table(path, one_of=_ID_NAMES)
    key, names = _columns(path, table.columns)
    wanted = _positions(path, table.names(key, required=True), clip_ids)
    features = table.take(table.cells.index[wanted]).features(names)
    for note in table.notes:
        _note(note)
    return {"features": features}


def _parquet(path: Path, clip_ids: Sequence[str]) -> Blocks:
    try:
        table = FeatureTable.read(path)
    except pa.ArrowException as error:
        raise InputError(f"{path}: it is damaged or no parquet file") from error
    stored = table.stored
    if stored.column_names[:2] == ["clip_id", "shift"] and not stored.schema.pandas_metadata:
        rows = table.by_clip()
        rows = rows.iloc[_positions(path, rows.index, clip_ids)]
        parts = np.split(np.arange(rows.shape[1]), np.cumsum([*table.blocks.values()]))
        return {name: rows.iloc[:, part] for name, part in zip(table.blocks, parts, strict=False)}
    key, names = _columns(path, stored.column_names)
    stored = stored.take(_positions(path, stored[key].to_pylist(), clip_ids)).select(names)
    lists = [one.name for one in stored.schema if pa.types.is_nested(one.type)]
    plain = stored.drop_columns(lists).to_pandas(ignore_metadata=True)
    try:
        plain = plain.astype(float)
    except (ValueError, TypeError) as error:
        others = plain.select_dtypes(exclude=["number", "bool"]).columns
        raise InputError(f"{path}: {', '.join(others)} holds text or dates, not numbers") from error
    cells = zip(clip_ids, stored.select(lists).to_pylist(), strict=True) if lists else ()
    return {"plain columns" if lists else "features": plain} | _arrays(
        (f"{path}, clip {name}", one) for name, one in cells
    )


def _folder(folder: Path, clip_ids: Sequence[str]) -> Blocks:
    files = [one for one in sorted(folder.iterdir()) if one.suffix.lower() in SUFFIXES]
    wanted = [files[index] for index in _positions(folder, [one.name for one in files], clip_ids)]
    return _arrays((str(file), read_arrays(file)) for file in wanted)


def _archive(path: Path, clip_ids: Sequence[str]) -> Blocks:
    """Arrays under the clips' ids, or a list of ids beside arrays with a row for each."""
    try:
        if not isinstance(stored := read_arrays(path), Mapping):
            raise InputError(f"{path}: it does not say which clip each row belongs to")
        ids, entries = list(stored), list(stored.values())
        if any(column_name(str(name)) in _ID_NAMES for name in stored):
            key, names = _columns(path, stored)
            ids = [one.decode() if isinstance(one, bytes) else one for one in stored[key]]
            rowed = [one for one in names if np.shape(stored[one])[:1] == (len(ids),)]
            entries = [{name: stored[name][row] for name in rowed} for row in range(len(ids))]
        wanted = _positions(path, ids, clip_ids)
    except MemorabilityError as error:
        raise InputError(
            f"{error}. If it is one file of a model or of a set of features, name its folder. "
            "A checkpoint comes with the HEAR module that loads it: MODULE.py@CHECKPOINT"
        ) from error
    return _arrays((f"{path}, clip {ids[index]}", entries[index]) for index in wanted)


def _arrays(clips: Iterable[tuple[str, Any]]) -> Blocks:
    """From each clip's place, and what is stored there."""
    rows, shapes = [], {}
    for place, stored in clips:
        arrays = embeddings(stored, place)
        rows.append(pooled(arrays))
        shapes[place] = {name: array.shape for name, array in arrays.items()}
        first = next(iter(shapes))
        if _widths(rows[-1]) != _widths(rows[0]):
            raise InputError(f"{place}: it holds {shapes[place]}, unlike {first}: {shapes[first]}")
        for name, shape in shapes[place].items() if place == first else ():
            if len(shape) > 1:
                _note("%s: %s %s is read as %s", place, name, shape, AXES[len(shape)])
    return {
        name: pd.DataFrame(np.stack([row[name] for row in rows])).add_prefix(f"{name}_")
        for name in (rows[0] if rows else ())
    }


def _widths(blocks: Mapping[str, np.ndarray]) -> dict[str, int]:
    return {name: len(block) for name, block in blocks.items()}
