"""All that the tables and figures are made from, each part read when it is first used."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from memorability.core.files import read_json
from memorability.core.tables import Noted, read_csv
from memorability.models.evaluation.evidence import Estimate
from memorability.models.evaluation.folds import read_clips
from memorability.models.evaluation.metrics import judge
from memorability.report.contents import Item
from memorability.study.inputs import StudyTables
from memorability.study.params.runs import all_runs
from memorability.study.params.study import Params
from memorability.study.trials import read_schedule

NO_SKILL = "A model that cannot be told from noise is not explained."


class Forms(NamedTuple):
    """A table for programs, for the results page, and for one column of a paper."""

    data: pd.DataFrame
    shown: pd.DataFrame
    printed: Noted | None = None


class Results:
    """`files` are the inputs of the report's rules. `target` is the study's first."""

    def __init__(self, params: Params, **files: Any) -> None:
        self.params, self.files, self.runs = params, files, all_runs(params)
        self.study, self.target = StudyTables(params.data), params.target_of("mean")
        self.clips = read_clips(files["labels"], files["folds"])
        self.groups = self.clips.set_index("clip_id")["group"]
        self.consistency = read_csv(files["consistency"])
        self.ceilings = read_csv(files["ceilings"], text=("target",))
        self.predictions = {Path(file).stem: read_csv(file) for file in files["predictions"]}
        self.checks = {file.stem: read_json(file) for file in map(Path, files["checks"])}
        self.tables = {file.name: file for file in map(Path, files.get("tables", ()))}
        self.paper: dict[str, Any] = read_json(Path(params.data.paper)) if params.data.paper else {}

    @cached_property
    def schedule(self) -> pd.DataFrame:
        return pd.DataFrame(read_schedule(Path(str(self.params.data.schedule))))

    def n(self, experiment: str = "mean") -> int:
        """The clips that have features and a label."""
        return int(self.predictions[experiment]["clip_id"].nunique())

    def judge(self, experiment: str, measure: str = "spearman", less: str = "") -> Estimate:
        own, other = self.predictions[experiment], self.predictions.get(less)
        return judge(own, self.groups, measure, other)

    def ceiling(self, target: str) -> float:
        """The correlation that a perfect model would reach, or NaN if the labels do not tell."""
        return float(self.ceilings.set_index("target")["noise_ceiling"].get(target, "nan"))

    def stand_ins(self, experiment: str) -> list[str]:
        tables = [self.params.features.get(one) for one in self.runs[experiment].tables]
        return [part for one in tables for part in (one or self.params.handcrafted).stand_ins()]

    def marked(self, table: pd.DataFrame) -> tuple[pd.Series, list[str]]:
        """A dagger on each method with stand-ins, and the note that names them."""
        parts, methods = table["experiment"].map(self.stand_ins), table["method"]
        named = "; ".join(parts.explode().dropna().unique())
        return methods.mask(parts.map(bool), methods + "†"), [f"† {named}."] * bool(named)

    @cached_property
    def shap(self) -> pd.DataFrame:
        return read_csv(self.files["shap"][0])

    @cached_property
    def more_shap(self) -> dict[str, pd.DataFrame]:
        files = zip(self.params.explain.also, self.files["more_shap"], strict=True)
        return {name: read_csv(file) for name, file in files if self.judge(name).low > 0}

    def why_absent(self, item: Item) -> str | None:
        """For what only the results can rule out. A reproduction keeps the paper's own figure."""
        if item.needs == "shap" and not self.paper:
            return None if self.judge(str(self.params.explain.experiment)).low > 0 else NO_SKILL
        if item.needs == "more shap" and not self.more_shap:
            return NO_SKILL
        if item.needs == "ratings" and self.ceilings.empty:
            return "A noise ceiling needs each rater's answers, or each mean's SD and count."
        return None

    def table(self, name: str) -> pd.DataFrame:
        """A finished table, for the figures."""
        text = "clip_id", "experiment", "method", "feature", "target"
        return read_csv(self.tables[f"{name}.csv"], text=text)
