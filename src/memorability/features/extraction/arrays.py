"""Embeddings as numpy, torch and embedding tools save them."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memorability.errors import InputError
from memorability.features.extraction.table import by_layer

SUFFIXES = (".npy", ".npz", ".pt", ".pth", ".safetensors")
AXES = {1: "(features,)", 2: "(frames, features)", 3: "(layers, frames, features)"}
_BESIDE = re.compile(r"(?i)(time_?stamps?|times?|ts|sr|sampl\w+_rate|hop\w*|\w*mask|labels?)")


def read_arrays(file: Path) -> Any:
    """An array, or lists and mappings of them. No code in the file is run."""
    if file.suffix.lower() not in (".npy", ".npz"):
        from memorability.features.networks.checkpoint import read_tensors

        return read_tensors(file)
    try:
        with file.open("rb") as stream:
            stored = np.load(stream, allow_pickle=False)
            return dict(stored) if isinstance(stored, Mapping) else stored
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{file}: it is damaged, or holds objects and not numbers") from error


def embeddings(stored: Any, place: str) -> dict[str, NDArray]:
    """One clip's arrays by name, each with one of the shapes in `AXES`."""
    if not isinstance(stored, Mapping):
        return {"features": _array(stored, place)}
    found = {
        str(name): _array(one, f"{place}, {name}")
        for name, one in stored.items()
        if not _BESIDE.fullmatch(str(name)) and not _is_single(one)
    }
    if not found:
        raise InputError(f"{place}: it holds no array of features")
    # layer_10 comes after layer_9.
    return {name: found[name] for name in sorted(found, key=_with_numbers)}


def pooled(arrays: Mapping[str, NDArray]) -> dict[str, NDArray]:
    """Blocks of features. Frames become their mean and SD, as for an encoder's layers."""
    blocks: dict[str, NDArray] = {}
    for name, array in arrays.items():
        row = np.concatenate([array.mean(-2), array.std(-2)], -1) if array.ndim > 1 else array
        prefix = f"{name}, " * (len(arrays) > 1)
        layers = {prefix + layer: part for layer, part in by_layer(np.atleast_2d(row)).items()}
        blocks |= layers if array.ndim == 3 else {name: row}
    return blocks


def _array(stored: Any, place: str) -> NDArray:
    """Without the axes of length one that a batch or a pooling layer leaves."""
    try:
        array = _numbers(stored)
    except (ValueError, TypeError) as error:
        raise InputError(f"{place}: it holds no array of real numbers") from error
    shape = list(array.shape)
    for end in (0, -1):
        while len(shape) > 1 and shape[end] == 1:
            shape.pop(end)
    while len(shape) > 3 and 1 in shape:
        shape.remove(1)
    if len(shape) not in AXES or not array.size:
        raise InputError(f"{place}: its shape {array.shape} is none of {', '.join(AXES.values())}")
    return array.reshape(shape)


def _numbers(stored: Any) -> NDArray:
    if isinstance(stored, list | tuple) and stored and hasattr(stored[0], "detach"):
        # A model's hidden states: one tensor for each layer.
        return np.stack([np.atleast_2d(_numbers(one)) for one in stored])
    array = np.asarray(stored.detach().float() if hasattr(stored, "detach") else stored)
    return array.astype(float, casting="same_kind")


def _is_single(stored: Any) -> bool:
    """A setting or a name, saved beside the features."""
    return not isinstance(stored, list | tuple) and not getattr(stored, "ndim", 0)


def _with_numbers(name: str) -> list[str]:
    return [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
