"""A trained model: how to describe audio, and a predictor for each target."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memorability.audio.format import RATE, Fit
from memorability.errors import InputError
from memorability.models.layer_kernels import Block, KernelSum, distinctiveness, split_blocks
from memorability.scoring.reasons import Surrogate
from memorability.study.params.targets import RECOGNITION, Target

_FOLDS = 10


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
class Surroundings:
    """The training clips in one table's first blocks, whose columns `spans` gives.

    Predictions rise with the distance from them, so past `limit` they measure only strangeness.
    """

    table: str
    training: NDArray
    spans: NDArray
    limit: float = np.inf

    @classmethod
    def of(
        cls, table: str, training: NDArray, spans: NDArray, groups: NDArray | None = None
    ) -> "Surroundings":
        """The limit is Tukey's fence for the clips' own distances, which odd clips cannot stretch.

        Each is measured as new audio is: neither it nor its group sets the scale or is a neighbour.
        """
        training = training[:, : spans[-1, 1]]
        codes = np.arange(len(training)) if groups is None else np.unique_inverse(groups)[1]
        tests = [codes % _FOLDS == fold for fold in np.unique(codes % _FOLDS)]
        own = [cls(table, training[~test], spans).distances(training[test]) for test in tests]
        low, high = np.quantile(np.concatenate(own), [0.25, 0.75]).tolist()
        return cls(table, training, spans, high + 1.5 * (high - low))

    @cached_property
    def _blocks(self) -> list[Block]:
        return [Block(part) for part in split_blocks(self.training, self.spans)]

    def distances(self, rows: NDArray) -> NDArray:
        """Each row's distinctiveness, as the mean over the blocks."""
        pairs = zip(self._blocks, split_blocks(rows, self.spans), strict=True)
        return np.mean([distinctiveness(one.squared_distances(x)) for one, x in pairs], axis=0)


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

    def ranking(self, target: str | None = None) -> "Model":
        """With one target, by default recognition. That may need fewer extractors and layers."""
        known = [one.target.name for one in self.predictors]
        default = RECOGNITION if RECOGNITION in known else None
        return replace(self, predictors=[self.predictor(target or default)]) if known else self

    def depths(self) -> dict[str, int]:
        """The tables that scoring needs, and how many blocks of each."""
        used = [pair for one in self.predictors for pair in one.tables.items()]
        if self.surroundings:
            used.append((self.surroundings.table, len(self.surroundings.spans)))
        return dict(sorted(used, key=lambda pair: pair[1] or np.inf))

    def options(self) -> list[dict[str, Any]]:
        """The entries of params.yaml that scoring runs: its extractors and refitted regressors."""
        refits = [one.regressor for one in self.predictors if isinstance(one.regressor, Refit)]
        return [one.options for one in self.tables.values()] + [one.options for one in refits]
