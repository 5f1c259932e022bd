"""The recommended model's permutation test, interval coverage and learning curve."""

from pathlib import Path

from memorability.core.files import write_json
from memorability.core.tables import read_csv
from memorability.models.base import build_model
from memorability.models.evaluation.checks import (
    coverage_of,
    learning_curve,
    permutation_and_coverage,
)
from memorability.stages.datasets import dataset_of
from memorability.study.params.runs import Run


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
    data, drawn = dataset_of(run, features, labels, folds), read_csv(folds)
    model = build_model(run.model)
    if run.model["kind"] == "gp":
        found = permutation_and_coverage(data, drawn, model, permutations=permutations, seed=seed)
    else:
        found = coverage_of(read_csv(predictions))
    curve = learning_curve(data, drawn, model, seed=seed, pool=run.pool)
    write_json(checks, found | {"learning_curve": curve.fillna(0).to_dict("list")})
