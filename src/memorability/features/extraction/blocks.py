"""Rows whose columns come in named blocks, such as an encoder's layers."""

import json
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def by_layer(layers: Iterable[NDArray]) -> dict[str, NDArray]:
    return {f"layer {number}": layer for number, layer in enumerate(layers, 1)}


def block_rows(shifts: Iterable[int], blocks: Mapping[str, NDArray], **about: str) -> pd.DataFrame:
    """An extractor's rows from blocks of (shifts, width). `about` joins the table's metadata."""
    values = np.hstack(list(blocks.values()))
    rows = pd.DataFrame(values, columns=_names(values.shape[1]))
    rows.insert(0, "shift", list(shifts))
    widths = {name: block.shape[1] for name, block in blocks.items()}
    rows.attrs = about | {"blocks": json.dumps(widths)}
    return rows


@cache
def _names(width: int) -> pd.Index:
    return pd.Index([f"embedding_{index}" for index in range(width)])
