"""The interface of a model, and the one pipeline that serves every fit.

A model is a module of this package, named by `kind` under `models` in params.yaml, with a function
`build(**options)` that returns a scikit-learn regressor. It may also have:

- `fit` parameters named `groups`, `clean` or `n_trials`, which then get each row's values;
- a `fit` parameter `blocks`, which gets the widths of each table's blocks of columns;
- a `random_state` parameter, which gets a seed for each fold;
- `scales_itself = True`, to be given features that are not standardised.
"""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.validation import has_fit_parameter


@dataclass(frozen=True)
class TrainingRows:
    """One fold's training rows. `clean` marks those that are neither shifted nor augmented."""

    x: NDArray
    y: NDArray
    groups: NDArray
    clean: NDArray
    n_trials: NDArray
    seed: int
    blocks: Sequence[Sequence[int]] = ()


def build_model(options: Mapping[str, Any]) -> Any:
    settings = {key: value for key, value in options.items() if key != "kind"}
    return importlib.import_module(f"memorability.models.{options['kind']}").build(**settings)


def fit_pipeline(model: Any, rows: TrainingRows, k: int | None = None) -> Pipeline:
    """Keep the k columns with the highest F statistic, standardise them, and fit a copy."""
    regressor = clone(model)
    if "random_state" in regressor.get_params():
        regressor.set_params(random_state=rows.seed)
    steps = []
    selects, scales = k and k < rows.x.shape[1], not getattr(model, "scales_itself", False)
    if selects or scales:
        steps.append(("widen", FunctionTransformer(np.asarray, kw_args={"dtype": float})))
    if selects:
        steps.append(("select", SelectKBest(f_regression, k=k)))
        rows = replace(rows, blocks=())  # a selection of columns is one block
    if scales:
        steps.append(("scale", StandardScaler()))
    offered = ("groups", "clean", "n_trials", "blocks")
    extras = {f"model__{x}": getattr(rows, x) for x in offered if has_fit_parameter(regressor, x)}
    with np.errstate(invalid="ignore"):  # a constant column scores 0
        return _Fitted([*steps, ("model", regressor)]).fit(rows.x, rows.y, **extras)


class _Fitted(Pipeline):
    """A user's regressor need not mark itself as fitted in scikit-learn's way."""

    def __sklearn_is_fitted__(self) -> bool:
        return True
