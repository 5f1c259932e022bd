"""Read features that a user computed: CSV or parquet with `clip_id`, or a folder of .npy files."""

import json
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from memorability.errors import InputError
from memorability.features.extraction.base import KEYS
from memorability.features.extraction.table import by_layer
from memorability.study.tables.sheets import Row, column_name, plain_name, read_rows

MAX_FEATURES = 200_000
_NAMED_IN_ERRORS = 10
# What pandas calls the row numbers that it saves. They are no feature, and may follow the label.
_ROW_NUMBERS = re.compile(r"(unnamed_\d+|index_level_\d+|index)?")


@dataclass(frozen=True)
class ReadyMade:
    """`values` is (clips, features), and `blocks` maps names to widths, in column order."""

    values: NDArray
    names: list[str]
    blocks: dict[str, int]


def read_ready_made(path: Path, clip_ids: Sequence[str]) -> ReadyMade:
    """One row for each of `clip_ids`, in that order. Rows of other clips are passed over."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    reader = _npy if path.is_dir() else _parquet if path.suffix.lower() == ".parquet" else _sheet
    table = reader(path, clip_ids)
    # Models compute in single precision.
    bad = ~(np.abs(table.values) <= np.finfo(np.float32).max)
    if bad.any():
        rows = np.flatnonzero(bad.any(axis=1)).tolist()
        cells = [f"{clip_ids[row]} ({table.names[bad[row].argmax()]})" for row in rows]
        raise InputError(f"{path}: values are empty, NaN or infinite for {_listed(cells)}")
    if not np.ptp(table.values, axis=0).any():
        raise InputError(f"{path}: all clips have the same values, so there is nothing to learn")
    return table


def _positions(path: Path, found: Sequence[str], clip_ids: Sequence[str]) -> list[int]:
    """Where each wanted clip lies among the ids that were found."""
    if doubled := [name for name, count in Counter(found).items() if count > 1]:
        raise InputError(f"{path}: it has more than one row for {_listed(doubled)}")
    position = {name: index for index, name in enumerate(found)}
    if missing := [name for name in clip_ids if name not in position]:
        unknown = sorted(position.keys() - set(clip_ids))
        hint = f". The study does not know {_listed(unknown)}" if unknown else ""
        raise InputError(f"{path}: it has no features for {_listed(missing)}{hint}")
    return [position[name] for name in clip_ids]


def _listed(clips: Sequence[str]) -> str:
    shown = ", ".join(clips[:_NAMED_IN_ERRORS]) + ", ..." * (len(clips) > _NAMED_IN_ERRORS)
    return f"the clip {shown}" if len(clips) == 1 else f"{len(clips)} clips: {shown}"


def _check_width(path: Path, width: int) -> None:
    if not width:
        raise InputError(f"{path}: it has no features")
    if width > MAX_FEATURES:
        raise InputError(f"{path}: {width:,} features pass the limit of {MAX_FEATURES:,}")


def _is_feature(name: str) -> bool:
    return name != "clip_id" and not _ROW_NUMBERS.fullmatch(name)


def _sheet(path: Path, clip_ids: Sequence[str]) -> ReadyMade:
    rows = list(read_rows(path, one_of=["clip_id"]))
    names = list(filter(_is_feature, rows[0].cells))
    _check_width(path, len(names))
    wanted = _positions(path, [row.name("clip_id") for row in rows], clip_ids)
    values = np.array([_numbers(rows[index], names) for index in wanted])
    return ReadyMade(values, names, {"features": len(names)})


def _numbers(row: Row, names: list[str]) -> list[float]:
    """Plain numbers are read at once; decimal commas and faults go through the sheet's rules."""
    try:
        return [float(row.cells[name]) for name in names]
    except ValueError:
        blank = ("", "na", "nan", "n/a", "null")
        return [np.nan if row.cells[name].lower() in blank else row.number(name) for name in names]


def _parquet(path: Path, clip_ids: Sequence[str]) -> ReadyMade:
    try:
        table = pq.ParquetFile(path).read()
    except pa.ArrowException as error:
        raise InputError(f"{path}: it is damaged or no parquet file") from error
    if table.column_names[:2] == ["clip_id", "shift"] and not table.schema.pandas_metadata:
        table = _clean_rows(table)
    columns = dict(zip(table.column_names, table.columns, strict=True))
    key = next((name for name in columns if column_name(name) == "clip_id"), None)
    if key is None:
        raise InputError(f"{path}: it has no column clip_id")
    wanted = _positions(path, [plain_name(str(one)) for one in columns[key].to_pylist()], clip_ids)
    parts = {
        name: _matrix(path, name, column.take(wanted))
        for name, column in columns.items()
        if _is_feature(column_name(name))
    }
    # A column of lists is a block of its own, after the plain columns.
    plain = [name for name in parts if parts[name].shape[1] == 1]
    lists = {name: part.shape[1] for name, part in parts.items() if part.shape[1] != 1}
    names = plain + [f"{name}_{index}" for name in lists for index in range(lists[name])]
    _check_width(path, len(names))
    recorded = json.loads((table.schema.metadata or {}).get(b"blocks", "{}"))
    blocks = ({"features": len(plain)} if plain else {}) | lists
    values = np.hstack([parts[name] for name in [*plain, *lists]])
    return ReadyMade(values, names, recorded if sum(recorded.values()) == len(names) else blocks)


def _clean_rows(table: pa.Table) -> pa.Table:
    """A table of this pipeline's also holds shifted and augmented copies of each clip."""
    copies = [name for name in ("shift", "augmented") if name in table.column_names]
    clean = ~np.any([table[name].to_numpy() for name in copies], axis=0)
    return table.filter(clean).drop_columns([one for one in KEYS[1:] if one in table.column_names])


def _matrix(path: Path, name: str, column: pa.ChunkedArray) -> NDArray:
    flat = column.combine_chunks()
    if hasattr(flat, "value_lengths"):
        if len(flat.value_lengths().unique()) > 1:
            raise InputError(f"{path}: the lists in its column {name} differ in length")
        flat = flat.flatten()
    kinds = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)
    if not any(is_kind(flat.type) for is_kind in kinds):
        raise InputError(f"{path}: its column {name} holds {flat.type}, not numbers; drop it")
    return flat.to_numpy(zero_copy_only=False).astype(float).reshape(len(column), -1)


def _npy(folder: Path, clip_ids: Sequence[str]) -> ReadyMade:
    files = sorted(file for file in folder.glob("*.npy") if not file.name.startswith("._"))
    wanted = _positions(folder, [plain_name(file.stem) for file in files], clip_ids)
    rows: list[NDArray] = []
    for file in (files[index] for index in wanted):
        array = _array(file)
        if array.ndim > 1 and not rows:
            axes = "(frames, features)" if array.ndim == 2 else "(layers, frames, features)"
            print(f"{file}: {array.shape} is read as {axes}, and so are the rest", file=sys.stderr)
        layers = np.atleast_2d(_pooled(array))
        if rows and layers.shape != rows[0].shape:
            raise InputError(f"{file}: its shape {array.shape} is unlike {files[wanted[0]].name}'s")
        _check_width(file, layers.size)
        rows.append(layers)
    blocks = {name: len(layer) for name, layer in by_layer(rows[0]).items()}
    names = [f"feature_{index}" for index in range(rows[0].size)]
    values = np.stack(rows).reshape(len(rows), -1)
    return ReadyMade(values, names, blocks if len(blocks) > 1 else {"features": len(names)})


def _array(file: Path) -> NDArray:
    """Without any leading axes of one, as a batch of one clip has."""
    try:
        array = np.lib.format.open_memmap(file, mode="r")
    except ValueError as error:
        raise InputError(f"{file}: it is damaged, or holds objects and not numbers") from error
    while array.ndim > 1 and len(array) == 1:
        array = array[0]
    if array.dtype.kind not in "fiub" or array.ndim > 3 or not array.size:
        raise InputError(
            f"{file}: it holds {array.dtype} of shape {array.shape}. It needs numbers of shape "
            "(features,), (frames, features) or (layers, frames, features)"
        )
    return np.array(array, float)


def _pooled(array: NDArray) -> NDArray:
    """The mean and SD over frames, as for an encoder's layers."""
    if array.ndim < 2:
        return array
    return np.concatenate([array.mean(axis=-2), array.std(axis=-2)], axis=-1)
