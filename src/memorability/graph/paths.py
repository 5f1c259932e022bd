"""Where a project keeps things, relative to its folder. All of `work` can be made again."""

from pathlib import Path

LABELS = "results/labels.csv"
FOLDS = "results/folds.csv"
CONSISTENCY = "results/consistency.csv"
METRICS = "results/metrics.json"
MODEL = "results/model.safetensors"
PAGE = "results/README.md"

DOWNLOADS = Path("downloads")
WORK = Path("work")
SOURCES = WORK / "sources.json"
INVENTORY = WORK / "inventory.json"


def feature_table(name: str) -> str:
    return f"results/features/{name}.parquet"


def predictions(experiment: str) -> str:
    return f"results/predictions/{experiment}.csv"


def table(name: str) -> str:
    """Without its suffix."""
    return f"results/tables/{name}"


def figure(name: str) -> str:
    """Without its suffix."""
    return f"results/figures/{name}"
