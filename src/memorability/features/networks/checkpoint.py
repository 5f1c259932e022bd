"""Read files of tensors, and account for every tensor of a checkpoint."""

import logging
import pickle
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from memorability.core.downloads.hub import MERGE
from memorability.errors import AssetError

# What torch.compile, DistributedDataParallel and PEFT put into the names of a model's tensors.
WRAPPERS = r"(?<!\w)(?:(?:_orig_mod|module|base_model\.model|base_layer)\.)+"
UNREADABLE = (SafetensorError, EOFError, OSError, RuntimeError, LookupError, ValueError)
_say_once = cache(logging.getLogger(__name__).warning)


def read_tensors(file: Path) -> Any:
    """A tensor, or lists and mappings of them. No code in the file is run."""
    try:
        if file.suffix == ".safetensors":
            return load_file(file)
        return torch.load(file, "cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise AssetError(
            f"{file} holds more than tensors, or is no file of torch's. Only tensors are read, "
            "since other objects can run code. Save the tensors alone"
        ) from error
    except UNREADABLE as error:
        raise AssetError(f"{file} is damaged ({type(error).__name__})") from error


def account(
    folder: Path, *, missing: Collection[str], inside: Collection[str], outside: Collection[str]
) -> None:
    """Refuse a model that would not be the one trained, and name the heads that are left out.

    Unused tensors lie `inside` the encoder, or `outside` it.
    """
    if inside:
        raise AssetError(
            f"{folder}: the encoder has no place for {len(inside)} of its tensors, among them "
            f"{min(inside)}, so it would not be scored as it was trained"
            + f". {MERGE}"
            * any("lora_" in name for name in inside)
        )
    if missing:
        raise AssetError(
            f"{folder}: {len(missing)} tensors are missing from its weights, among them "
            f"{min(missing)}"
        )
    if heads := sorted({name.partition(".")[0] for name in outside}):
        _say_once(f"{folder}: only its audio encoder is used, and not {', '.join(heads)}")
