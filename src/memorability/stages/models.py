"""From labels and feature tables to predictions, checks, the audit and SHAP values."""

from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from memorability.core.files import write_json
from memorability.core.progress import progress
from memorability.core.tables import read_csv, write_csv
from memorability.models.base import build_model, fit_pipeline
from memorability.models.evaluation.audit import Audit
from memorability.models.evaluation.checks import (
    coverage_of,
    learning_curve,
    permutation_and_coverage,
)
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.dataset import Dataset, load_dataset
from memorability.models.evaluation.folds import assign_folds, read_clips
from memorability.models.evaluation.shapley import ExplainedSvr
from memorability.study.params.runs import Run

# A summary plot shows no more. Beyond this, a seeded sample of the rows is explained.
MOST_ROWS = 500


def dataset_of(run: Run, features: list[Path], labels: Path, folds: Path) -> Dataset:
    """A run with no table takes the clips that have features, so that all rows share their n."""
    data = load_dataset(
        features,
        read_clips(labels, folds),
        target=run.target,
        is_rate=run.is_rate,
        pitch_shift=run.pitch_shift,
    )
    if run.tables:
        return data
    clip = np.arange(len(data.clips))
    return replace(data, x=np.zeros((len(clip), 1)), clip=clip, clean=clip >= 0, blocks=())


def predict(
    *, labels: Path, folds: Path, features: list[Path], predictions: Path, run: Run, seed: int
) -> None:
    """Cross-validate one row of Table 3 or Table 4."""
    predicted = cross_validate(
        dataset_of(run, features, labels, folds),
        read_csv(folds),
        build_model(run.model),
        seed=seed,
        k=run.k,
        pool=run.pool,
        label=predictions.stem,
        workers=joblib.cpu_count(),
    )
    write_csv(predictions, predicted)


def check(
    *,
    labels: Path,
    folds: Path,
    features: list[Path],
    predictions: Path,
    checks: Path,
    run: Run,
    permutations: int,
    seed: int,
) -> None:
    """The recommended model's permutation test, interval coverage and learning curve."""
    data, drawn = dataset_of(run, features, labels, folds), read_csv(folds)
    model = build_model(run.model)
    if run.model["kind"] == "gp":
        found = permutation_and_coverage(data, drawn, model, permutations=permutations, seed=seed)
    else:
        found = coverage_of(read_csv(predictions))
    curve = learning_curve(data, drawn, model, seed=seed, pool=run.pool)
    write_json(checks, found | {"learning_curve": curve.fillna(0).to_dict("list")})


def audit(
    *,
    labels: Path,
    folds: Path,
    by_clip: Path,
    by_window: Path,
    audit: Path,
    run: Run,
    sweep: list[int],
    extra_splits: int,
    seed: int,
) -> None:
    """Audit one experiment's protocol."""
    clips, tracked = read_clips(labels, folds), read_csv(folds)
    unshifted = run.model_copy(update={"pitch_shift": False})
    protocol = Audit(
        by_clip=dataset_of(unshifted, [by_clip], labels, folds),
        by_window=dataset_of(unshifted, [by_window], labels, folds),
        folds=tracked,
        model=build_model(run.model),
        k=run.k,
        sweep=sweep,
        seed=seed,
    )
    repeats = tracked["repeat"].nunique()
    splits = assign_folds(
        clips["clip_id"],
        clips["group"],
        folds=tracked["fold"].nunique(),
        repeats=repeats + extra_splits,
        seed=seed,
    )
    table = protocol.table(
        authors_add_test_mean=run.model["kind"] == "mlp",
        more_folds=splits[splits["repeat"] >= repeats],
    )
    write_csv(audit, table)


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
    """SHAP values of the SVR on all clips: a description of the model, not a test of it."""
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
