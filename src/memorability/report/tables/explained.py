"""The features that can be named, and what they weigh in the models."""

from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from memorability.core.files import read_json
from memorability.report.results import Forms, Results

_ON_THE_PAGE = 5
# Level, category, a pattern for its columns, the paper's count, and the definition.
_CATEGORIES = [
    ("low", "harmony", r"[A-G]#?_(mean|sd)", 24, "mean and SD of 12 constant-Q pitch classes"),
    ("low", "rhythm", r"bpm", 1, "beats a minute of the 5 s clip"),
    ("low", "timbre", r".*_db_.*", 8, "mean and SD of the level of vocals, bass, drums and other"),
    ("low", "zero crossing", r"zc_.*", 3, "count; mean and median rate"),
    ("high", "mood", r"valence|arousal", 2, "valence and arousal from a linear SVR"),
    ("high", "genre", r"music.*", 2, "scores for Music and Musical instrument"),
]


def table2(results: Results) -> pd.DataFrame:
    """The paper's Table 2: the handcrafted features."""
    names = pd.Series(pq.read_schema(results.files["handcrafted"][0]).names)
    mood = read_json(Path(results.files["mood"][0]))
    stems, mood_part, tags = results.params.handcrafted.components()
    fit = f"cross-validated R² {mood['r2_valence']:.2f} valence, {mood['r2_arousal']:.2f} arousal"
    parts = {"timbre": stems, "mood": f"{mood_part}; {fit}", "genre": tags}
    return pd.DataFrame(
        {
            "level": level,
            "category": category,
            "n": names.str.fullmatch(pattern).sum(),
            "paper_n": published,
            "definition": definition,
            "components": parts.get(category, ""),
        }
        for level, category, pattern, published, definition in _CATEGORIES
    )


def shap(results: Results) -> pd.DataFrame:
    run = results.runs[str(results.params.explain.experiment)]
    return _importance(results.shap, run.components)


def more_shap(results: Results) -> Forms:
    tables = {
        (name, results.runs[name].target): _importance(values, results.runs[name].components)
        for name, values in results.more_shap.items()
    }
    table = pd.concat(tables, names=["experiment", "target"]).reset_index(["experiment", "target"])
    return Forms(table, table.groupby("experiment").head(_ON_THE_PAGE))


def _importance(values: pd.DataFrame, components: str) -> pd.DataFrame:
    """Features by mean absolute SHAP value. `direction` correlates each with its SHAP values."""
    by_feature = values.groupby("feature")
    table = pd.DataFrame(
        {
            "mean_abs_shap": by_feature["shap"].agg(lambda shap: shap.abs().mean()),
            "direction": by_feature[["value", "shap"]].corr("spearman").unstack()["value", "shap"],
        }
    )
    table = table.sort_values("mean_abs_shap", ascending=False, kind="stable").reset_index()
    return table.assign(components=components)
