"""Find a model, and the files of its project that it names."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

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
        model = _with_encoder(model, params, named)
    in_project = file.resolve().match(MODEL)
    return _located(model, file.resolve().parents[2] if in_project else None)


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
