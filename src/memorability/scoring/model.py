"""A trained model: how to describe audio, and a predictor for each target."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memorability.audio.format import RATE, Fit
from memorability.errors import InputError
from memorability.models.layer_kernels import KernelSum
from memorability.scoring.reasons import Surrogate
from memorability.scoring.unlike import Surroundings
from memorability.study.params.targets import RECOGNITION, Target


@dataclass(frozen=True)
class About:
    """`places` maps each file that the study named by a relative path to where it then lay.

    `settings` and `files` hold digests of what the model was trained from.
    """

    study: str
    rubberband: Any
    fit: Fit
    unit: str
    places: dict[str, str]
    settings: dict[str, str] = field(default_factory=dict)
    files: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """An extractor. `options` are its entry in params.yaml, and `rate` is what it heard."""

    options: dict[str, Any]
    width: int
    revision: str | None = None
    weights: str | None = None
    rate: int = RATE


@dataclass(frozen=True)
class Refit:
    """Any regressor, as its options and training rows. Storing it fitted would take a pickle."""

    options: dict[str, Any]
    training: dict[str, Any]
    unit: float

    @cached_property
    def _fitted(self) -> Any:
        from memorability.models.base import TrainingRows, build_model, fit_pipeline

        rows = TrainingRows(**self.training | {"y": self.training["y"] / self.unit})
        return fit_pipeline(build_model(self.options), rows)

    def predict(self, x: NDArray) -> NDArray:
        return np.ravel(self._fitted.predict(x)) * self.unit


@dataclass(frozen=True)
class Accuracy:
    """In cross-validation. `sharpness` turns a gap into a chance, and `doubt` is its own error."""

    n_clips: int
    spearman: float | None
    mse: float
    mean_mse: float
    coverage: float
    half_width: float
    sharpness: float
    doubt: float = 0.0


@dataclass(frozen=True)
class Predictor:
    """`reference` holds each training clip's value as predicted without it, sorted.

    `tables` maps each of its tables to how many blocks it reads, with 0 for all.
    `lengths` has rows of a sound's seconds, its prediction's bias, and its interval's widening.
    """

    target: Target
    tables: dict[str, int]
    regressor: KernelSum | Refit
    pool: str
    bounds: list[float]
    accuracy: Accuracy
    reference: NDArray
    lengths: NDArray | None = None
    surrogate: Surrogate | None = None

    def predict(self, x: NDArray) -> NDArray:
        if isinstance(self.regressor, Refit):
            return self.regressor.predict(x)
        return self.regressor.from_distances(self.regressor.distances(x))[:, 0]

    def bounded(self, value: float) -> float:
        return round(float(np.clip(value, self.bounds[0], self.bounds[1])), 4)

    def at_length(self, seconds: float) -> tuple[float, float]:
        """The bias and the widening for a sound of this length."""
        if self.lengths is None:
            return 0.0, 1.0
        known, bias, widening = self.lengths.T
        # Both grow with how often the sound is looped, or by how much it is abridged.
        place = np.log(seconds), np.log(known)
        return float(np.interp(*place, bias)), max(1.0, float(np.interp(*place, widening)))


@dataclass(frozen=True)
class Model:
    """The first predictor's target is the main one. `obstacle` says why it cannot score audio."""

    about: About
    tables: dict[str, Table]
    predictors: list[Predictor]
    surroundings: Surroundings | None
    obstacle: str | None = None

    def predictor(self, target: str | None = None) -> Predictor:
        known = {one.target.name: one for one in self.predictors}
        if target is not None and target not in known:
            raise InputError(f"the model has no target {target!r}; it has {', '.join(known)}")
        return self.predictors[0] if target is None else known[target]

    def only(self, predictor: Predictor) -> "Model":
        """It may need fewer extractors, and fewer of an encoder's layers."""
        return replace(self, predictors=[predictor])

    def ranking(self, target: str | None = None) -> "Model":
        """With one target alone: by default recognition, if it has that."""
        known = [one.target.name for one in self.predictors]
        default = RECOGNITION if RECOGNITION in known else None
        return self.only(self.predictor(target or default)) if known else self

    def depths(self) -> dict[str, int]:
        """The tables that scoring needs, and how many blocks of each."""
        used = [pair for one in self.predictors for pair in one.tables.items()]
        if self.surroundings:
            used.append((self.surroundings.table, len(self.surroundings.spans)))
        return dict(sorted(used, key=lambda pair: pair[1] or np.inf))

    def code(self) -> list[str]:
        """What of someone's own code scoring would run."""
        entries = [table.options for table in self.tables.values()]
        entries += [p.regressor.options for p in self.predictors if isinstance(p.regressor, Refit)]
        keys = {"hear": "module", "own": "regressor"}
        named = [one[keys[one["kind"]]] for one in entries if one["kind"] in keys]
        remote = [one.get("encoder") for one in entries if one.get("trust_remote_code")]
        return list(dict.fromkeys(map(str, named + remote)))
