"""Cross-validation in which all that is fitted sees the training clips alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from memorability.core.workers import in_processes
from memorability.models.base import Training, fit_copy
from memorability.models.evaluation.dataset import Dataset
from memorability.models.selection import fit_scaling, top_columns


@dataclass(frozen=True)
class Split:
    """`test` marks the fold's clips. All other clips train."""

    repeat: int
    fold: int
    test: NDArray
    seed: int


# From a fold's training rows, its test features and k, to the same two made ready for a model.
Preparation = Callable[[Training, NDArray, int | None], tuple[Training, NDArray]]


def splits(data: Dataset, folds: pd.DataFrame, seed: int) -> Iterator[Split]:
    """A clip with no row in `folds` is never tested."""
    for repeat, rows in folds.groupby("repeat"):
        fold_of_clip = rows.set_index("clip_id")["fold"].reindex(data.clips["clip_id"])
        for fold in sorted(fold_of_clip.dropna().astype(int).unique()):
            own_seed = np.random.SeedSequence([seed, repeat, fold]).generate_state(1)[0]
            yield Split(repeat, fold, (fold_of_clip == fold).to_numpy(), int(own_seed))


def select_and_scale(
    training: Training, test_x: NDArray, k: int | None
) -> tuple[Training, NDArray]:
    scaling = fit_scaling(training.x, top_columns(training.x, training.y, k))
    return _with_columns(training, scaling.transform(training.x)), scaling.transform(test_x)


def select_only(training: Training, test_x: NDArray, k: int | None) -> tuple[Training, NDArray]:
    if k is None:
        return training, test_x
    columns = top_columns(training.x, training.y, k)
    return _with_columns(training, training.x[:, columns]), test_x[:, columns]


def _with_columns(training: Training, x: NDArray) -> Training:
    """A selection of columns is one block."""
    return replace(training, x=x, blocks=training.blocks if x.shape == training.x.shape else ())


def cross_validate(
    data: Dataset,
    folds: pd.DataFrame,
    model: Any,
    *,
    seed: int,
    k: int | None = None,
    pool: str = "mean",
    prepare: Preparation | None = None,
    label: str = "folds",
    workers: int = 1,
) -> pd.DataFrame:
    """`clip_id, repeat, fold, y_true, y_pred`. A clip's windows are pooled by `pool`.

    The number of `workers`, which are processes, does not change the result.
    """
    prepare = prepare or (select_only if getattr(model, "scales_itself", 0) else select_and_scale)
    task = partial(_predict, data, model, prepare, k)
    results = in_processes(task, list(splits(data, folds, seed)), label, at_most=workers)
    pooled = pd.concat(results).groupby(["repeat", "fold", "clip"]).agg(pool).reset_index()
    clips = data.clips.iloc[pooled["clip"]]
    pooled = pooled.assign(
        clip_id=clips["clip_id"].to_numpy(), y_true=clips[data.target].to_numpy()
    )
    return pooled[["clip_id", "repeat", "fold", "y_true", "y_pred"]]


def _predict(
    data: Dataset, model: Any, prepare: Preparation, k: int | None, split: Split
) -> pd.DataFrame:
    """Fit one fold, and predict its test rows."""
    rows, unit = split.test[data.clip] & data.clean, data.unit(~split.test)
    training = data.training(~split.test, split.seed)
    training, test_x = prepare(replace(training, y=training.y / unit), data.x[rows], k)
    fitted = fit_copy(model, training)
    keys = {"repeat": split.repeat, "fold": split.fold, "clip": data.clip[rows]}
    return pd.DataFrame(keys | {"y_pred": fitted.predict(test_x) * unit})
