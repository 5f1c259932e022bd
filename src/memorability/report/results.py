"""All that the tables and figures are made from, each part read when it is first used."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from memorability.core.files import read_json
from memorability.core.tables import read_csv
from memorability.models.evaluation.dataset import read_clips
from memorability.models.evaluation.metrics import judge
from memorability.report.contents import Item
from memorability.study.inputs import study_entries, study_trials
from memorability.study.manifest import Entry
from memorability.study.params.runs import Run, all_runs
from memorability.study.params.study import Params
from memorability.study.params.targets import Target
from memorability.study.trials import read_schedule

NO_SKILL = "A model that cannot be told from noise is not explained."


class Files(BaseModel):
    """The inputs of the report's rules. A study without the paper's recipe lacks the last three."""

    labels: Path
    folds: Path
    consistency: Path
    ceilings: Path
    predictions: list[Path]
    audits: list[Path]
    checks: list[Path]
    more_shap: list[Path]
    tables: list[Path] = []
    shap: list[Path]
    handcrafted: list[Path]
    mood: list[Path]


class Results:
    def __init__(self, params: Params, **files: Any) -> None:
        self.params, self.files = params, Files(**files)
        self.runs: dict[str, Run] = all_runs(params)
        self.clips = read_clips(self.files.labels, self.files.folds)
        self.groups = self.clips.set_index("clip_id")["group"]
        self.consistency = read_csv(self.files.consistency)
        self.ceilings = read_csv(self.files.ceilings, text=("target",))
        self.checks = {file.stem: read_json(file) for file in self.files.checks}
        self.paper: dict[str, Any] = read_json(Path(params.data.paper)) if params.data.paper else {}

    @cached_property
    def entries(self) -> list[Entry]:
        return study_entries(self.params.data)

    @cached_property
    def trials(self) -> pd.DataFrame:
        return pd.DataFrame(study_trials(self.params.data, self.entries))

    @cached_property
    def schedule(self) -> pd.DataFrame:
        return pd.DataFrame(read_schedule(Path(str(self.params.data.schedule))))

    @cached_property
    def predictions(self) -> dict[str, pd.DataFrame]:
        return {file.stem: read_csv(file) for file in self.files.predictions}

    @property
    def target(self) -> Target:
        """The study's first."""
        return self.params.target_of("mean")

    @property
    def n(self) -> int:
        """The clips that have features."""
        return int(self.predictions["mean"]["clip_id"].nunique())

    def ceiling(self, target: str) -> float:
        """The correlation that a perfect model would reach, or NaN if the labels do not tell."""
        return float(self.ceilings.set_index("target")["noise_ceiling"].get(target, "nan"))

    def stand_ins(self, experiment: str) -> list[str]:
        tables = [self.params.features.get(one) for one in self.runs[experiment].tables]
        return [part for one in tables for part in (one or self.params.handcrafted).stand_ins()]

    def has_skill(self, experiment: str) -> bool:
        return judge(self.predictions[experiment], self.groups).low > 0

    @cached_property
    def shap(self) -> pd.DataFrame:
        return read_csv(self.files.shap[0])

    @cached_property
    def more_shap(self) -> dict[str, pd.DataFrame]:
        files = zip(self.params.explain.also, self.files.more_shap, strict=True)
        return {name: read_csv(file) for name, file in files if self.has_skill(name)}

    def why_absent(self, item: Item) -> str | None:
        """For what only the results can rule out. A reproduction keeps the paper's own figure."""
        if item.needs == "shap" and not self.paper:
            return None if self.has_skill(str(self.params.explain.experiment)) else NO_SKILL
        if item.needs == "more shap" and not self.more_shap:
            return NO_SKILL
        if item.needs == "ratings" and self.ceilings.empty:
            return "A noise ceiling needs each rater's answers, or each mean's SD and count."
        return None

    def table(self, name: str) -> pd.DataFrame:
        """A finished table, for the figures."""
        file = next(one for one in self.files.tables if one.name == f"{name}.csv")
        return read_csv(file, text=("clip_id", "experiment", "method", "feature", "target"))
