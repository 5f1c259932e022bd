"""How far the recommended model's score can be trusted: chance, intervals, and more data."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import ConstantInputWarning, spearmanrho

from memorability.core.progress import progress
from memorability.models.base import fit_pipeline
from memorability.models.evaluation.crossval import cross_validate, splits
from memorability.models.evaluation.dataset import Dataset
from memorability.models.evaluation.evidence import FEWEST_GROUPS, shuffles
from memorability.models.evaluation.metrics import mean_scores
from memorability.models.gp import COVERAGE, LayerGp

SHARES = (0.25, 0.5, 0.75)
_FEWEST_CLIPS = 4


def permutation_and_coverage(
    data: Dataset, folds: pd.DataFrame, model: LayerGp, *, permutations: int, seed: int
) -> dict[str, float]:
    """Refit every fold on shuffled labels, and count the test labels inside their intervals."""
    groups = data.clips["group"].to_numpy()
    labels = data.y[shuffles(groups, permutations, np.random.default_rng(seed))].T
    correlations, covered, widths = [], [], []
    for fold in progress(list(splits(data, folds, seed)), "permutations"):
        fitted = fit_to_many(data, labels, model, fold.train)
        rows = fold.test[data.clip] & data.clean
        predicted, truth = fitted.predict(data.x[rows]), labels[data.clip[rows]]
        with warnings.catch_warnings(action="ignore", category=ConstantInputWarning):
            correlations.append(spearmanrho(predicted, truth).statistic)
        covered += list(np.abs(predicted - truth)[:, 0] <= fitted.half_width_)
        widths.append(fitted.half_width_)
        del fitted  # in a large study, two folds' worth would double the memory
    found = {"coverage": float(np.mean(covered)), "interval_half_width": float(np.mean(widths))}
    if len(set(groups)) < FEWEST_GROUPS:
        return found
    scores = np.ma.masked_invalid(correlations).mean(axis=0).filled(0)
    return {
        "permutation_p": float(np.mean(scores >= scores[0])),
        "chance_spearman_95th": float(np.percentile(scores[1:], 95)),
    } | found


def fit_to_many(data: Dataset, labels: NDArray, model: LayerGp, train: NDArray) -> LayerGp:
    """`labels` is (clips, targets), and `train` marks clips."""
    targets = labels[data.clip[train[data.clip]]]
    return fit_pipeline(model, replace(data.training(train, seed=0), y=targets))[-1]


def coverage_of(predictions: pd.DataFrame) -> dict[str, float]:
    """For a model with no interval of its own: each fold's is set by the other folds' errors."""
    errors, covered = (predictions["y_true"] - predictions["y_pred"]).abs(), []
    for (repeat, fold), own in errors.groupby([predictions["repeat"], predictions["fold"]]):
        others = errors[(predictions["repeat"] == repeat) & (predictions["fold"] != fold)]
        covered += list(own <= others.quantile(COVERAGE, interpolation="higher"))
    half_width = errors.quantile(COVERAGE, interpolation="higher")
    return {"coverage": float(np.mean(covered)), "interval_half_width": float(half_width)}


def learning_curve(data: Dataset, folds: pd.DataFrame, model: Any, **options: Any) -> pd.DataFrame:
    """The same test folds, with a random share of each fold's training clips."""
    n_train = len(data.y) * (1 - 1 / folds["fold"].nunique())
    rows = []
    for share in SHARES:
        size = max(_FEWEST_CLIPS, round(share * n_train))
        predictions = cross_validate(data, folds, model, n_train=size, **options)
        rows.append((size, *mean_scores(predictions)))
    return pd.DataFrame(rows, columns=["n_train", "spearman", "mse"])
