"""Find, read and write a model: one safetensors file of arrays and JSON. Reading runs no code.

Each array is stored in strips of columns, named by their checksums. So targets share their
training rows, and the description's own checksum covers the whole file.
"""

import hashlib
import json
import os
from dataclasses import fields, is_dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from memorability.core.checksums import checksum
from memorability.core.files import digest, replacing
from memorability.errors import InputError
from memorability.models.layer_kernels import KernelSum
from memorability.resources import project_file
from memorability.scoring.model import About, Accuracy, Model, Predictor, Refit, Surroundings, Table
from memorability.scoring.reasons import Surrogate
from memorability.study.params.load import PARAMS, load_params
from memorability.study.params.study import BEST, Params
from memorability.study.params.targets import SCORE, Target, target_of

AnyPath = str | os.PathLike[str]
MODEL = "results/model/model.safetensors"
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


def load_model(path: AnyPath | Model | None = None, *, trust_code: bool = False) -> Model:
    """The shipped model, a model file, or the model of a project's folder.

    A model that would run someone's own code needs `trust_code`, or to be named by its project.
    """
    if isinstance(path, Model):
        return path
    named = project_file(MODEL) if path is None else Path(path)
    params = load_params(named / PARAMS) if (named / PARAMS).is_file() else None
    if params and BEST not in params.experiments:
        raise InputError(f"{named / PARAMS} has no experiments.{BEST}, so the project has no model")
    file = named / MODEL if named.is_dir() else named
    model = _read(file)
    if params:
        _check_current(model, params, named)
        model.about.places.update(_moved_encoders(model, params, named))
    elif not trust_code and (code := _own_code(model)):
        raise InputError(
            f"{file} would run the code of {', '.join(code)}. If you trust that code and "
            "this file, pass --trust-code"
        )
    _locate(model, file.resolve().parents[2] if file.resolve().match(MODEL) else None)
    return model


def settings_of(params: Params) -> dict[str, str]:
    """A digest of each section of params.yaml, as far as it decides the recommended models."""
    used = [params.experiments[name] for name in params.recommended]
    wanted: dict[str, Any] = dict.fromkeys(["seed", "data", "audio", "rows", "cv"], True) | {
        "experiments": set(params.recommended),
        "features": {table for one in used for table in one.features},
        "models": {one.model for one in used},
    }
    idle: dict[str, Any] = {"data": {"paper"}, "audio": {"cookies"}}
    # Without defaults, so that a release which adds a key leaves a model current.
    given = params.model_dump(include=wanted, exclude=idle, exclude_defaults=True)
    return {section: digest(given.get(section) or None) for section in wanted}


def _check_current(model: Model, params: Params, project: Path) -> None:
    """A file that is gone is no change: a project can be handed on without its data."""
    now, about = settings_of(params), model.about
    changed = [f"{key} in {PARAMS}" for key, was in about.settings.items() if now.get(key) != was]
    changed += [
        name for name, was in about.files.items() if checksum(project / name) not in (was, None)
    ]
    if changed:
        raise InputError(
            f"{project / MODEL} is not the model that the project describes. It was trained from "
            f"other {', '.join(changed)}. Run `memorability run` in the project, or give --model "
            "that file to use it as it is"
        )


def _own_code(model: Model) -> list[str]:
    keys = {"hear": "module", "own": "regressor"}
    named = [one[keys[one["kind"]]] for one in model.options() if one["kind"] in keys]
    remote = [one.get("encoder") for one in model.options() if one.get("trust_remote_code")]
    return list(dict.fromkeys(map(str, named + remote)))


def _moved_encoders(model: Model, params: Params, project: Path) -> dict[str, str]:
    """Format 1 kept only the absolute path of an encoder's folder. Its project knows more."""
    tables = [params.features[name] for name in params.experiments[BEST].features]
    folders = [str(project / one.encoder) for one in tables if hasattr(one, "encoder")]
    stored = [table.options.get("encoder", "") for table in model.tables.values()]
    pairs = zip(stored, folders, strict=False)
    return {old: new for old, new in pairs if Path(old).is_absolute() and not Path(old).exists()}


def _locate(model: Model, project: Path | None) -> None:
    """A relative path leads from the project where it is now, or else from where it was."""
    for options, (name, place) in product(model.options(), model.about.places.items()):
        # A Python file may be named without its suffix.
        if project and any((project / one).exists() for one in (name, f"{name}.py")):
            place = str(project / name)
        for key, value in options.items():
            if value == name or str(value).startswith(f"{name}:"):
                options[key] = place + value.removeprefix(name)


def save_model(model: Model, path: Path) -> None:
    strips: dict[str, NDArray] = {}
    packed = _pack(model, strips)
    description = {"format": FORMAT, "checksum": digest(packed), "model": packed}
    with replacing(path) as scratch:
        scratch.write_bytes(save(strips, {_KEY: json.dumps(description)}))


def _read(path: Path) -> Model:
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
