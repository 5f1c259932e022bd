"""A feature table: rows of numbers with their keys, their blocks and where they came from.

Named features are stored as one parquet column each. An embedding, whose thousands of columns
would make parquet slow and large, is one list column, `embedding`.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from memorability.core.files import replacing
from memorability.features.extraction.base import KEYS

WIDEST_NAMED = 256


def by_layer(layers: Iterable[NDArray]) -> dict[str, NDArray]:
    return {f"layer {number}": layer for number, layer in enumerate(layers, 1)}


def block_rows(shifts: Iterable[int], blocks: Mapping[str, NDArray], **origin: str) -> pd.DataFrame:
    """An extractor's rows from named blocks of (shifts, width), such as an encoder's layers."""
    values = np.hstack(list(blocks.values()))
    rows = pd.DataFrame(values, columns=_embedding_names(values.shape[1]))
    rows.insert(0, "shift", list(shifts))
    widths = {name: block.shape[1] for name, block in blocks.items()}
    rows.attrs = origin | {"blocks": json.dumps(widths)}
    return rows


@cache
def _embedding_names(width: int) -> pd.Index:
    return pd.Index([f"embedding_{index}" for index in range(width)])


def to_arrow(clip_ids: Sequence[str], rows: pd.DataFrame) -> pa.Table:
    """An extractor's rows as they are stored. Their `attrs` become the file's metadata."""
    keys = [name for name in KEYS if name in rows]
    values = rows.drop(columns=keys)
    columns = {"clip_id": pa.array(clip_ids, pa.string())}
    columns |= {name: pa.array(rows[name].to_numpy()) for name in keys}
    if values.shape[1] > WIDEST_NAMED:
        flat = pa.array(values.to_numpy().ravel())
        columns["embedding"] = pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
    else:
        columns |= {name: pa.array(values[name].to_numpy(np.float32)) for name in values}
    return pa.table(columns, metadata=rows.attrs or None)


@dataclass(frozen=True)
class FeatureTable:
    stored: pa.Table

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(pq.ParquetFile(path).read())

    @classmethod
    def of(cls, clip_ids: Sequence[str], rows: pd.DataFrame) -> Self:
        """From rows as an extractor gives them, with an id for each."""
        return cls(to_arrow(clip_ids, rows))

    def write(self, path: Path) -> None:
        with replacing(path) as scratch:
            pq.write_table(self.stored, scratch, compression="zstd", use_dictionary=False)

    @cached_property
    def keys(self) -> pd.DataFrame:
        return self.stored.select([key for key in KEYS if key in self._columns]).to_pandas()

    @cached_property
    def values(self) -> NDArray:
        """(rows, features)"""
        if self._is_embedding:
            flat = self.stored["embedding"].combine_chunks().flatten().to_numpy()
            return flat.reshape(len(self.stored), -1)
        return np.column_stack([self.stored[name].to_numpy() for name in self.names])

    @cached_property
    def names(self) -> list[str]:
        if self._is_embedding:
            return list(_embedding_names(self.values.shape[1]))
        return [name for name in self._columns if name not in KEYS]

    @property
    def origin(self) -> dict[str, str]:
        """What made it, where that is known: `weights`, a hub's `revision`, a file as `source`."""
        return {key: value for key, value in self._metadata.items() if key != "blocks"}

    @property
    def blocks(self) -> dict[str, int]:
        """Each block's width, in column order. A table that names none is one."""
        return json.loads(self._metadata.get("blocks", "{}")) or {"features": len(self.names)}

    def by_clip(self) -> pd.DataFrame:
        """One row a clip: the mean of its rows that are neither shifted nor augmented."""
        clean = is_clean(self.keys)
        rows = pd.DataFrame(self.values[clean].astype(float), columns=self.names)
        return rows.groupby(self.keys["clip_id"].to_numpy()[clean], sort=False).mean()

    @property
    def _columns(self) -> list[str]:
        return self.stored.column_names

    @property
    def _is_embedding(self) -> bool:
        return [name for name in self._columns if name not in KEYS] == ["embedding"]

    @property
    def _metadata(self) -> dict[str, str]:
        stored = self.stored.schema.metadata or {}
        return {key.decode(): value.decode() for key, value in stored.items()}


def is_clean(keys: pd.DataFrame) -> NDArray:
    """Which rows are neither shifted nor augmented. Only those are ever tested."""
    return ~keys.filter(["shift", "augmented"]).to_numpy(bool).any(axis=1)
