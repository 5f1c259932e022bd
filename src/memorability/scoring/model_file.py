"""A model as one safetensors file: arrays, and a JSON description. Loading runs no code.

Each array is stored in strips of columns, named by their checksums. So targets share their
training rows, and the description's own checksum covers the whole file.
"""

import hashlib
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from memorability.core.files import digest, replacing
from memorability.errors import InputError
from memorability.models.layer_kernels import KernelSum
from memorability.scoring.model import About, Accuracy, Model, Predictor, Refit, Table
from memorability.scoring.reasons import Surrogate
from memorability.scoring.unlike import Surroundings
from memorability.study.params.targets import SCORE, Target, target_of

FORMAT = 3
_KEY = "memorability"
_STRIP = 256
_PARTS: dict[str, Any] = {
    part.__name__: part
    for part in (
        *(Model, About, Table, Predictor, Target, Accuracy),
        *(KernelSum, Refit, Surrogate, Surroundings),
    )
}
# Format 2 had other limits for unlike audio, and other words for the game's targets.
_PARTS_OF_FORMAT_2 = _PARTS | {
    "Surroundings": lambda far, furthest, **kept: Surroundings.of(**kept),
    "Target": lambda name, is_rate, **words: target_of(name, rated=not is_rate),
}


def save_model(model: Model, path: Path) -> None:
    strips: dict[str, NDArray] = {}
    packed = _pack(model, strips)
    description = {"format": FORMAT, "checksum": digest(packed), "model": packed}
    with replacing(path) as scratch:
        scratch.write_bytes(save(strips, {_KEY: json.dumps(description)}))


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file")
    try:
        with safe_open(path, "np") as file:
            description = json.loads(file.metadata()[_KEY])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if description["format"] == 1:
            return _from_format_1(description["about"], arrays)
        if description["format"] not in (2, FORMAT):
            raise InputError(
                f"{path} has model format {description['format']}, and this release reads "
                f"formats up to {FORMAT}. Upgrade memorability"
            )
        whole = all(name == _name(strip) for name, strip in arrays.items())
        if not whole or digest(description["model"]) != description["checksum"]:
            raise ValueError("wrong checksum")
        classes = _PARTS if description["format"] == FORMAT else _PARTS_OF_FORMAT_2
        return _unpack(description["model"], arrays, classes)
    except (OSError, SafetensorError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or is no memorability model. Copy or train it again"
        ) from error


def _name(strip: NDArray) -> str:
    return digest(strip.dtype.str, strip.shape, hashlib.sha256(strip.data).hexdigest())


def _pack(value: Any, strips: dict[str, NDArray]) -> Any:
    if is_dataclass(value):
        own = {one.name: getattr(value, one.name) for one in fields(value)}
        return {"$part": type(value).__name__} | _pack(own, strips)
    if isinstance(value, np.ndarray):
        cuts = range(_STRIP, value.shape[1] if value.ndim == 2 else 0, _STRIP)
        parts = [_narrowed(part) for part in np.split(value, list(cuts), axis=-1)]
        names = list(map(_name, parts))
        strips.update(zip(names, parts, strict=True))
        return {"$strips": names, "dtype": value.dtype.name}
    if isinstance(value, dict):
        return {key: _pack(one, strips) for key, one in value.items()}
    return [_pack(one, strips) for one in value] if isinstance(value, list) else value


def _narrowed(values: NDArray) -> NDArray:
    """In half precision, if nothing is lost by that."""
    with np.errstate(over="ignore"):
        half = values.astype(np.float16) if values.dtype.kind == "f" else values
    return np.ascontiguousarray(half if np.array_equal(half, values) else values)


def _unpack(value: Any, strips: dict[str, NDArray], classes: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_unpack(one, strips, classes) for one in value]
    if not isinstance(value, dict):
        return value
    if "$strips" in value:
        parts = [strips[name] for name in value["$strips"]]
        return np.concatenate(parts, axis=-1, dtype=value["dtype"])
    own = {key: _unpack(one, strips, classes) for key, one in value.items() if key != "$part"}
    return classes[value["$part"]](**own) if "$part" in value else own


def _from_format_1(about: dict[str, Any], arrays: dict[str, NDArray]) -> Model:
    """One target, from equal blocks of one encoder. With no checksum, only gross damage shows."""
    names = ("training", "duals", "slopes", "intercept")
    stored = {name: arrays[f"kernels.{name}"] for name in names}
    training, reference = stored["training"], arrays["model.reference"]
    if not (all(np.isfinite(one).all() for one in arrays.values()) and training.any(axis=1).all()):
        raise ValueError("values that no model has")
    edges = np.linspace(0, training.shape[1], len(stored["duals"]) + 1).astype(int)
    spans = np.column_stack([edges[:-1], edges[1:]])
    measured = ("n_clips", "spearman", "mse", "mean_mse", "coverage", "half_width")
    # The spread that predictions would have if they were calibrated, or their own if that is less.
    explained_sd = max(0, about["mean_mse"] - about["mse"]) ** 0.5
    slope = explained_sd / max(explained_sd, reference.std(), 1e-9)
    accuracy = Accuracy(
        **{name: about[name] for name in measured}, sharpness=slope / about["mse"] ** 0.5
    )
    kernels = KernelSum(**stored, spans=spans, limits=np.array([0.0, 1.0]))
    options = {"kind": "encoder", "encoder": about["encoder"]}
    return Model(
        About(about["study"], about["rubberband"], fit="natural", unit="clip", places={}),
        {"encoder": Table(options, training.shape[1], weights=about["encoder_digest"])},
        [Predictor(target_of(SCORE), {"encoder": 0}, kernels, "mean", [0, 1], accuracy, reference)],
        Surroundings.of("encoder", training, spans),
    )
