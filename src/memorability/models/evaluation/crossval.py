"""Cross-validation in which all that is fitted sees the training clips alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from memorability.core.workers import in_processes
from memorability.models.base import fit_pipeline
from memorability.models.evaluation.dataset import Dataset


@dataclass(frozen=True)
class Fold:
    """`train` and `test` mark clips."""

    repeat: int
    fold: int
    train: NDArray
    test: NDArray
    seed: int


def splits(
    data: Dataset, folds: pd.DataFrame, seed: int, n_train: int | None = None
) -> Iterator[Fold]:
    """All other clips train, or a random `n_train`. One with no row in `folds` is never tested."""
    for repeat, rows in folds.groupby("repeat"):
        fold_of_clip = rows.set_index("clip_id")["fold"].reindex(data.clips["clip_id"]).to_numpy()
        for fold in np.unique(fold_of_clip[pd.notna(fold_of_clip)]).astype(int):
            own_seed = int(np.random.SeedSequence([seed, repeat, fold]).generate_state(1)[0])
            test = fold_of_clip == fold
            kept = np.random.default_rng(own_seed).permutation(np.flatnonzero(~test))[:n_train]
            yield Fold(repeat, fold, np.isin(np.arange(len(test)), kept), test, own_seed)


def cross_validate(
    data: Dataset,
    folds: pd.DataFrame,
    model: Any,
    *,
    seed: int,
    k: int | None = None,
    pool: str = "mean",
    n_train: int | None = None,
    predict: Callable[[Pipeline, NDArray], NDArray] = Pipeline.predict,
    label: str = "folds",
    workers: int = 1,
) -> pd.DataFrame:
    """`clip_id, repeat, fold, y_true, y_pred`. A clip's windows are pooled by `pool`.

    The number of `workers`, which are processes, does not change the result.
    """
    task = partial(_predict, data, model, predict, k)
    results = in_processes(task, list(splits(data, folds, seed, n_train)), label, at_most=workers)
    pooled = pd.concat(results).groupby(["repeat", "fold", "clip"]).agg(pool).reset_index()
    clips = data.clips.iloc[pooled["clip"]]
    pooled = pooled.assign(
        clip_id=clips["clip_id"].to_numpy(), y_true=clips[data.target].to_numpy()
    )
    return pooled[["clip_id", "repeat", "fold", "y_true", "y_pred"]]


def _predict(
    data: Dataset, model: Any, predict: Callable, k: int | None, fold: Fold
) -> pd.DataFrame:
    """Fit one fold, and predict its test rows."""
    rows, unit = fold.test[data.clip] & data.clean, data.unit(fold.train)
    training = data.training(fold.train, fold.seed)
    fitted = fit_pipeline(model, replace(training, y=training.y / unit), k)
    keys = {"repeat": fold.repeat, "fold": fold.fold, "clip": data.clip[rows]}
    return pd.DataFrame(keys | {"y_pred": predict(fitted, data.x[rows]) * unit})
