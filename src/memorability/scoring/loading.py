"""Find a model, and the files of its project that it names."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from memorability.core.checksums import checksum
from memorability.core.files import digest
from memorability.errors import InputError
from memorability.resources import project_file
from memorability.scoring.model import Model, Refit
from memorability.scoring.model_file import read_model
from memorability.study.params.load import PARAMS, load_params
from memorability.study.params.study import BEST, Params

AnyPath = str | os.PathLike[str]
MODEL = "results/model/model.safetensors"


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
    model = read_model(file)
    if model.code() and not (trust_code or params):
        raise InputError(
            f"{file} would run the code of {', '.join(model.code())}. If you trust that code and "
            "this file, pass --trust-code"
        )
    if params:
        _check_current(model, params, named)
        model = _with_encoder(model, params, named)
    in_project = file.resolve().match(MODEL)
    return _located(model, file.resolve().parents[2] if in_project else None)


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


def _with_encoder(model: Model, params: Params, project: Path) -> Model:
    """Format 1 kept only the absolute path of an encoder's folder. Its project knows more."""
    tables = [params.features[name] for name in params.experiments[BEST].features]
    folders = [project / one.encoder for one in tables if hasattr(one, "encoder")]
    stored = [table.options.get("encoder", "") for table in model.tables.values()]
    moved = {
        name: str(folder)
        for name, folder in zip(stored, folders, strict=False)
        if Path(name).is_absolute() and not Path(name).exists()
    }
    return replace(model, about=replace(model.about, places=model.about.places | moved))


def _located(model: Model, project: Path | None) -> Model:
    """A relative path leads from the project where it is now, or else from where it was."""

    def locate(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        for name, before in model.about.places.items():
            if value == name or value.startswith(f"{name}:"):
                found = project / name if project and _exists(project / name) else before
                return f"{found}{value.removeprefix(name)}"
        return value

    def with_places(part: Any) -> Any:
        return replace(part, options={key: locate(one) for key, one in part.options.items()})

    return replace(
        model,
        tables={name: with_places(table) for name, table in model.tables.items()},
        predictors=[
            replace(one, regressor=with_places(one.regressor))
            if isinstance(one.regressor, Refit)
            else one
            for one in model.predictors
        ],
    )


def _exists(path: Path) -> bool:
    """A Python file may be named without its suffix."""
    return path.exists() or Path(f"{path}.py").is_file()
