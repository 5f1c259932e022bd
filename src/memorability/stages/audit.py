"""Audit one experiment's protocol."""

from pathlib import Path

from memorability.core.tables import read_csv, write_csv
from memorability.models.base import build_model
from memorability.models.evaluation.audit import Audit
from memorability.models.evaluation.dataset import read_clips
from memorability.models.evaluation.folds import assign_folds
from memorability.stages.datasets import dataset_of
from memorability.study.params.runs import Run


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
