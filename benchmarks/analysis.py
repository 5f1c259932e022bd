"""From features to predictions and SHAP values."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import shap
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from benchmarks import harness
from benchmarks.harness import Row
from benchmarks.plain_models import plain_mlp
from memorability.core.tables import read_csv
from memorability.models.base import build_model
from memorability.models.evaluation.crossval import splits
from memorability.models.evaluation.metrics import mean_scores
from memorability.stages.models import dataset_of, fit_explained
from memorability.study.params.load import load_params
from memorability.study.params.runs import all_runs

PARAMS = load_params()
RESULTS = harness.ROOT / "results"
RUNS = all_runs(PARAMS)
# The paper's own rows.
NAMES = [
    name
    for name, run in RUNS.items()
    if run.model["kind"] in ("svr", "mlp") and run.target == "score" and "melody" not in run.tables
]
FOLDS = range(PARAMS.cv.folds * PARAMS.cv.repeats)
# Folds differ tenfold in their epochs. These hold a third of those of the slowest row.
SAMPLED_FOLDS = FOLDS[1::3]
SHAP_ROWS = 2


@cache
def _problem(name):
    tables = [RESULTS / f"features/{table}.parquet" for table in RUNS[name].tables]
    data = dataset_of(RUNS[name], tables, RESULTS / "labels.csv", RESULTS / "folds.csv")
    return data, list(splits(data, read_csv(RESULTS / "folds.csv"), PARAMS.seed))


def _plain_fold(job):
    name, index = job
    run, (data, all_splits) = RUNS[name], _problem(name)
    split = all_splits[index]
    training, rows = data.training(~split.test, split.seed), split.test[data.clip] & data.clean
    x, test_x = training.x, data.x[rows]
    if not run.model.get("layer_norm"):
        steps = make_pipeline(StandardScaler(), SelectKBest(f_regression, k=run.k or "all"))
        x, test_x = steps.fit_transform(x.astype(float), training.y), steps.transform(test_x)
    if run.model["kind"] == "svr":
        predict = SVR(C=run.model["C"], epsilon=run.model["epsilon"]).fit(x, training.y).predict
    else:
        predict = plain_mlp(build_model(run.model), replace(training, x=x))
    columns = {"y_true": data.y[data.clip[rows]], "y_pred": predict(test_x)}
    return pd.DataFrame({"name": name, "repeat": split.repeat, "fold": split.fold} | columns)


def _plain_sample(names):
    """Its predictions, and the times scaled to all folds, with the start-up counted once."""
    jobs = [(name, index) for name in names for index in SAMPLED_FOLDS]
    whole, found = harness.timed(harness.in_pool, partial(harness.timed, _plain_fold), jobs)
    each, folds = zip(*found, strict=True)
    sample = np.sum(each, axis=0) / [harness.CORES, 1]
    return pd.concat(folds), whole + sample * (len(FOLDS) / len(SAMPLED_FOLDS) - 1)


def cross_validation(names=NAMES):
    """Both sides start cold. Ours is the real command, on all folds."""
    plain, baseline = _plain_sample(names)
    files = {name: f"results/predictions/{name}.csv" for name in names}
    with harness.ytmm_project() as folder:
        times = harness.run(folder, *files.values())
        ours = {name: read_csv(folder / files[name]) for name in names}
    sampled = plain[["repeat", "fold"]].drop_duplicates()
    ours = {name: rows.merge(sampled) for name, rows in ours.items()}
    expected = plain.groupby("name")
    gaps = [np.subtract(mean_scores(ours[name]), mean_scores(rows)) for name, rows in expected]
    spearman, mse = np.abs(gaps).max(axis=0)
    # Rounding can move one fold's early stop, which counts for more among fewer folds.
    harness.check("cross-validated Spearman", spearman, 0.05)
    harness.check("cross-validated MSE", mse, 0.002)
    against = "plain torch and scikit-learn, scaled from every third fold"
    yield Row("cross-validation for Tables 3 and 4", times, against, baseline)


@threadpool_limits.wrap(limits=1)
def shap_values():
    name, background = PARAMS.explain.experiment, PARAMS.explain.background
    data, _ = _problem(name)
    model = fit_explained(data, RUNS[name], background=background, seed=PARAMS.seed)
    raw = data.x[:, [data.names.index(feature) for feature in model.names]]
    x = (raw - model.mean) / model.sd
    explainer = shap.KernelExplainer(SVR().fit(x, data.y).predict, model.background)
    baseline, expected = harness.timed(
        explainer.shap_values, x[:SHAP_ROWS], l1_reg=False, silent=True
    )
    times, ours = harness.timed(model.shap_values, raw)
    harness.check("SHAP", np.abs(ours[:SHAP_ROWS] - expected).max(), 0.003)
    against = f"shap's KernelExplainer, scaled from {SHAP_ROWS} clips"
    yield Row("SHAP values of the RBF SVR", times, against, baseline * len(x) / SHAP_ROWS)
