"""SHAP values of the SVR, fitted on all clips: a description of the model, not a test of it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.core.progress import progress
from memorability.core.tables import write_csv
from memorability.models.base import build_model, fit_pipeline
from memorability.models.evaluation.dataset import Dataset
from memorability.models.evaluation.shapley import ExplainedSvr
from memorability.stages.datasets import dataset_of
from memorability.study.params.runs import Run

# A summary plot shows no more. Beyond this, a seeded sample of the rows is explained.
MOST_ROWS = 500


def fit_explained(data: Dataset, run: Run, *, background: int, seed: int) -> ExplainedSvr:
    everything = np.ones(len(data.y), bool)
    rows, unit = data.training(everything, seed), data.unit(everything)
    fitted = fit_pipeline(build_model(run.model), replace(rows, y=rows.y / unit), run.k)
    svr, typical = fitted[-1], fitted[:-1].transform(data.x[_sample(data, background, seed)])
    return ExplainedSvr(
        names=list(fitted[1:-1].get_feature_names_out(data.names)),
        mean=fitted["scale"].mean_,
        sd=fitted["scale"].scale_,
        support=svr.support_vectors_,
        duals=svr.dual_coef_ * unit,
        background=typical,
        gamma=float(svr.gamma_),
    )


def explain(
    *,
    labels: Path,
    folds: Path,
    features: list[Path],
    shap: Path,
    run: Run,
    background: int,
    seed: int,
) -> None:
    data = dataset_of(run, features, labels, folds)
    model = fit_explained(data, run, background=background, seed=seed)
    rows = _sample(data, MOST_ROWS, seed)
    x = data.x[rows][:, [data.names.index(name) for name in model.names]]
    batches = np.array_split(x, max(1, len(x) // 25))
    values = np.concatenate([model.shap_values(batch) for batch in progress(batches, "SHAP")])
    table = {
        "clip_id": np.repeat(data.clips["clip_id"].to_numpy()[data.clip[rows]], x.shape[1]),
        "feature": np.tile(model.names, len(x)),
        "value": x.ravel(),
        "shap": values.ravel(),
    }
    write_csv(shap, pd.DataFrame(table))


def _sample(data: Dataset, count: int, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(data.clean))[:count])
