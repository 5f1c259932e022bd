"""The data of one run."""

from pathlib import Path

from memorability.models.evaluation.dataset import Dataset, featureless, load_dataset, read_clips
from memorability.study.params.runs import Run


def dataset_of(run: Run, features: list[Path], labels: Path, folds: Path) -> Dataset:
    """A run with no table takes the clips that have features, so that all rows share their n."""
    data = load_dataset(
        features,
        read_clips(labels, folds),
        target=run.target,
        is_rate=run.is_rate,
        pitch_shift=run.pitch_shift,
    )
    return data if run.tables else featureless(data)
