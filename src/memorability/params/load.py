"""Read params.yaml, and edit it with its comments kept."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from memorability.errors import InputError
from memorability.files import write_text
from memorability.params.study import Params

PARAMS = Path("params.yaml")


def load_params(path: Path = PARAMS) -> Params:
    return _validate(read_yaml(path), path)


def read_yaml(path: Path, *, with_comments: bool = False) -> Any:
    """YAML 1.2, as DVC reads it: 1e-5 is a number, and a repeated key is an error."""
    try:
        return YAML(typ="rt" if with_comments else "safe", pure=True).load(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Is this a project's folder?") from error
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML in UTF-8: {error}") from error


def update_params(path: Path, changes: Mapping[str, Any]) -> None:
    """Set dotted keys, such as `selection.k`. The file is left alone if the result is invalid."""
    document = read_yaml(path, with_comments=True)
    for dotted, value in changes.items():
        *parents, key = dotted.split(".")
        section = document
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
    text, writer = io.StringIO(), YAML()
    writer.width = 200
    writer.dump(document, text)
    _validate(YAML(typ="safe", pure=True).load(text.getvalue()), path)
    write_text(path, text.getvalue())


def _validate(document: Any, path: Path) -> Params:
    try:
        return Params.model_validate(document)
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_explain(one)}" for one in error.errors())) from error


def _explain(problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key} is no known key; check its spelling"
    cause = problem["msg"].removeprefix("Value error, ")
    if not isinstance(problem["input"], dict):
        cause += f", not {problem['input']!r}"
    return f"{key}: {cause}" if key else cause
