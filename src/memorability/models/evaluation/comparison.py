"""The tables that compare models: Tables 3 and 4, and those of other targets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from memorability.models.evaluation.metrics import bootstrap, interval, mean_scores, mse_std
from memorability.study.params.runs import Run

# The first ten are promised to programs, in this order.
COLUMNS = [
    *("experiment", "method", "components", "spearman", "ci_low", "ci_high", "mse", "mse_std"),
    *("paper_spearman", "paper_mse", "paper_mse_std", "mse_low", "mse_high"),
    *("mse_vs_mean", "mse_vs_mean_low", "mse_vs_mean_high", "k", "n"),
]


def beside_paper(table: pd.DataFrame, key: str, published: Mapping[str, Any]) -> pd.DataFrame:
    """Add a `paper_` column for each published value of the rows that `key` names."""
    theirs = pd.DataFrame.from_dict(dict(published), orient="index").convert_dtypes()
    return table.join(theirs.add_prefix("paper_"), on=key) if published else table


class Comparison:
    """Every run's scores on the same bootstrap resamples, so that differences are paired."""

    def __init__(
        self,
        predictions: Mapping[str, pd.DataFrame],
        groups: pd.Series,
        *,
        draws: int,
        seed: int,
        baselines: Mapping[str, str] | None = None,
    ) -> None:
        """`baselines` names each target's run of the training mean."""
        self.baselines = baselines or {}
        self.predictions = predictions
        self.scores = {name: np.array(mean_scores(rows)) for name, rows in predictions.items()}
        self.draws = {
            name: bootstrap(rows, groups, draws=draws, seed=seed)
            for name, rows in predictions.items()
        }

    def difference(self, name: str, other: str, metric: int) -> tuple[float, float, float]:
        """Of Spearman (0) or MSE (1), with its 95% interval."""
        draws = self.draws[name][metric] - self.draws[other][metric]
        return float(self.scores[name][metric] - self.scores[other][metric]), *interval(draws)

    def table(self, runs: Mapping[str, Run], published: Mapping[str, Any]) -> pd.DataFrame:
        """`runs` share one target."""
        rows = []
        for name, run in runs.items():
            predictions = self.predictions[name]
            row: dict[str, Any] = {"experiment": name, "method": run.method, "k": run.k}
            row["components"], row["n"] = run.components, predictions["clip_id"].nunique()
            row["spearman"], row["mse"] = self.scores[name]
            row["ci_low"], row["ci_high"] = interval(self.draws[name][0])
            row["mse_low"], row["mse_high"] = interval(self.draws[name][1])
            row["mse_std"] = mse_std(predictions)
            paired = self.difference(name, self.baselines[run.target], 1)
            row["mse_vs_mean"], row["mse_vs_mean_low"], row["mse_vs_mean_high"] = paired
            rows.append(row)
        table = beside_paper(pd.DataFrame(rows), "experiment", published)
        return table.reindex(columns=COLUMNS).astype({"k": "Int64"})


def readable_comparison(table: pd.DataFrame, *, with_k: bool) -> pd.DataFrame:
    """Table 3 or 4 with each interval beside its value."""

    def ranged(value: str, low: str, high: str, decimals: int) -> list[str]:
        return [
            ""
            if pd.isna(middle)
            else f"{middle:z.{decimals}f} ({a:z.{decimals}f} to {b:z.{decimals}f})"
            for middle, a, b in table[[value, low, high]].to_numpy()
        ]

    columns = {
        "target": table.get("target"),
        "method": table["method"],
        "k": table["k"].astype("Int64") if with_k else None,
        "Spearman": ranged("spearman", "ci_low", "ci_high", 3),
        "paper's Spearman": table.get("paper_spearman"),
        "MSE": table["mse"],
        "paper's MSE": table.get("paper_mse"),
        "MSE SD": table["mse_std"],
        "MSE less the mean's": ranged("mse_vs_mean", "mse_vs_mean_low", "mse_vs_mean_high", 4),
        "n": table["n"],
        "components": table["components"],
    }
    return pd.DataFrame(columns).dropna(axis=1, how="all")
