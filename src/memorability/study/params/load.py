"""Read params.yaml, and edit it with its comments kept."""

import io
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from memorability.core.files import write_text
from memorability.errors import InputError
from memorability.study.params.study import Params

Model = TypeVar("Model", bound=BaseModel)
PARAMS = Path("params.yaml")
REMOVE = "REMOVE"
MAX_BYTES = 2**20


def load_params(path: Path = PARAMS, overrides: Mapping[str, Any] | None = None) -> Params:
    """`overrides`, from Snakemake's --config, are laid over the file's sections."""
    document = read_yaml(path)
    params = validated(Params, document, path)
    return validated(Params, _overlaid(document, overrides), "--config") if overrides else params


def _overlaid(below: Any, above: Any) -> Any:
    if not (isinstance(below, dict) and isinstance(above, Mapping)):
        return above
    return below | {key: _overlaid(below.get(key), value) for key, value in above.items()}


def read_yaml(path: Path, *, with_comments: bool = False) -> Any:
    """YAML 1.2, as DVC reads it: 1e-5 is a number, and a repeated key is an error."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it is larger than the limit of {MAX_BYTES // 2**20} MiB")
        return YAML(typ="rt" if with_comments else "safe", pure=True).load(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Is this a project's folder?") from error
    # An impossible date, a mapping as a key and endless brackets raise the last three.
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid YAML in UTF-8: {error}\n"
            "Indent with spaces, put a plain space after each colon, and quote odd text."
        ) from error


def update_params(path: Path, changes: Mapping[str, Any]) -> None:
    """Set dotted keys, such as `selection.k`; the value `REMOVE` deletes one.

    The file is left alone if the result is invalid.
    """
    document = _mapping(read_yaml(path, with_comments=True), path)
    for dotted, value in changes.items():
        *parents, key = dotted.split(".")
        section = document
        for parent in parents:
            if section.get(parent) is None:
                section[parent] = {}
            section = _mapping(section[parent], f"{path}: {parent}")
        section[key] = value
        if value == REMOVE:
            del section[key]
    text, writer = io.StringIO(), YAML()
    writer.width = 200
    writer.dump(document, text)
    validated(Params, YAML(typ="safe", pure=True).load(text.getvalue()), path)
    write_text(path, text.getvalue())


def _mapping(value: Any, place: Path | str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{place}: it must hold keys and values, such as `seed: 0`")
    return value


def validated(model: type[Model], document: Any, path: Path | str) -> Model:
    try:
        return model.model_validate(_mapping(document, path))
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_explain(one)}" for one in error.errors())) from error


def _explain(problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key} is no known key; check its spelling"
    if problem["type"] == "missing":
        return f"{key} is missing"
    if problem["input"] is None:
        return f"{key} is empty; give it a value, or delete its line to get any default"
    cause = problem["msg"].removeprefix("Value error, ")
    if not isinstance(problem["input"], dict):
        cause += f", not {reprlib.repr(problem['input'])}"
    return f"{key}: {cause}" if key else cause
