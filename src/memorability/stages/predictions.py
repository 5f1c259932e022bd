"""Cross-validate one row of Table 3 or Table 4."""

from pathlib import Path

import joblib

from memorability.core.tables import read_csv, write_csv
from memorability.models.base import build_model
from memorability.models.evaluation.crossval import cross_validate
from memorability.stages.datasets import dataset_of
from memorability.study.params.runs import Run


def predict(
    *, labels: Path, folds: Path, features: list[Path], predictions: Path, run: Run, seed: int
) -> None:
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
