"""Where a project keeps things, relative to its folder. All of `work` can be made again."""

from pathlib import Path

LABELS = "results/labels.csv"
FOLDS = "results/folds.csv"
CONSISTENCY = "results/consistency.csv"
MOOD = "results/features/mood.json"
CHECKS = "results/analysis/best.json"
SHAP = "results/analysis/shap_values.csv"
METRICS = "results/metrics.json"
MODEL = "results/model/model.safetensors"
PAGE = "results/README.md"

DOWNLOADS = Path("downloads")
WORK = Path("work")
SOURCES = WORK / "sources.json"
FINGERPRINT = WORK / "fingerprint.txt"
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


def audit(experiment: str) -> str:
    return f"results/analysis/audit_{experiment}.csv"


def caption(name: str) -> str:
    return f"workflow/report/{name}.rst"
