"""All that the tables and figures are made from, each part read when it is first used."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
from pydantic import BaseModel

from memorability.core.files import read_json
from memorability.core.tables import read_csv
from memorability.features.extraction.base import KEYS
from memorability.models.evaluation.comparison import Comparison
from memorability.models.evaluation.dataset import read_clips
from memorability.study.inputs import study_entries, study_first_hearings, study_trials
from memorability.study.manifest import Entry
from memorability.study.measures import recognition
from memorability.study.params.runs import Run, all_runs, baseline
from memorability.study.params.study import Params
from memorability.study.params.targets import SCORE, Target
from memorability.study.trials import read_schedule


class Files(BaseModel):
    """The inputs of the report's rules."""

    labels: Path
    folds: Path
    consistency: Path
    predictions: list[Path]
    audits: list[Path]
    checks: list[Path]
    shap: Path
    more_shap: list[Path]
    handcrafted: Path
    mood: Path
    tables: list[Path] = []


class Results:
    def __init__(self, params: Params, **files: Any) -> None:
        self.params, self.files = params, Files(**files)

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
    def paper(self) -> dict[str, Any]:
        return read_json(Path(self.params.data.paper)) if self.params.data.paper else {}

    @cached_property
    def clips(self) -> pd.DataFrame:
        return read_clips(self.files.labels, self.files.folds)

    @cached_property
    def consistency(self) -> pd.DataFrame:
        return read_csv(self.files.consistency)

    @cached_property
    def measures(self) -> pd.DataFrame:
        firsts = pd.DataFrame(study_first_hearings(self.params.data, self.entries))
        return recognition.summary(self.clips, firsts, seed=self.params.seed)

    def reliability(self, target: str) -> float:
        """NaN for ratings, which come with no trials."""
        if target in self.params.data.ratings:
            return float("nan")
        if target == SCORE:
            return float(self.consistency.set_index("measure")["value"].get("reliability", "nan"))
        return float(self.measures.set_index("measure")["reliability"][target])

    @property
    def target(self) -> Target:
        """That of the paper's tables and figures."""
        return self.params.target_of("mean")

    @cached_property
    def runs(self) -> dict[str, Run]:
        return all_runs(self.params)

    def runs_of(self, target: str) -> dict[str, Run]:
        """A target's experiments, and its training mean."""
        names = [*self.params.experiments, baseline(self.params, target)]
        return {
            name: run for name, run in self.runs.items() if name in names and run.target == target
        }

    @cached_property
    def predictions(self) -> dict[str, pd.DataFrame]:
        return {file.stem: read_csv(file) for file in self.files.predictions}

    @cached_property
    def compared(self) -> Comparison:
        return Comparison(
            self.predictions,
            self.clips.set_index("clip_id")["group"],
            draws=self.params.cv.bootstrap,
            seed=self.params.seed,
            baselines={name: baseline(self.params, name) for name in self.params.data.targets},
        )

    @property
    def n(self) -> int:
        """The clips that have features."""
        return int(self.predictions["mean"]["clip_id"].nunique())

    @property
    def audits(self) -> dict[str, pd.DataFrame]:
        return {file.stem.removeprefix("audit_"): read_csv(file) for file in self.files.audits}

    @property
    def checks(self) -> dict[str, dict[str, Any]]:
        return {file.stem: read_json(file) for file in self.files.checks}

    @property
    def explained(self) -> Run:
        return self.runs[self.params.explain.experiment]

    @cached_property
    def shap(self) -> pd.DataFrame:
        return read_csv(self.files.shap)

    @property
    def more_shap(self) -> dict[str, pd.DataFrame]:
        return dict(zip(self.params.explain.also, map(read_csv, self.files.more_shap), strict=True))

    @property
    def handcrafted_names(self) -> list[str]:
        return [name for name in pq.read_schema(self.files.handcrafted).names if name not in KEYS]

    @property
    def mood(self) -> dict[str, Any]:
        return read_json(self.files.mood)

    def table(self, name: str) -> pd.DataFrame:
        """A finished table, for the figures and the page."""
        file = next(one for one in self.files.tables if one.name == f"{name}.csv")
        return read_csv(file, text=("clip_id", "method", "feature", "target"))
