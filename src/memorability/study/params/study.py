"""The whole of params.yaml. docs/parameters.md describes each key."""

from collections.abc import Collection
from functools import partial
from importlib.util import find_spec
from itertools import chain, product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PositiveInt,
    SerializeAsAny,
    TypeAdapter,
    field_validator,
    model_validator,
)

from memorability.core.names import column_name
from memorability.study.params import features, models
from memorability.study.params.base import Name, Section, UserPath
from memorability.study.params.features import HandcraftedOptions, Options, TableOptions
from memorability.study.params.hits import HitsParams
from memorability.study.params.models import Experiment, ModelOptions
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION, SCORE, Target, target_of

FORMAT = 2
BEST = "best"
WINDOWS_TABLE = "handcrafted_windows"
_NO_RATINGS = ("clip_id", "file", "url", "youtube_id", "start_s", "end_s", "n_trials", "group")
# A column of the manifest, however its header is spelt.
Column = Annotated[str, AfterValidator(column_name)]
Relation = Literal["group", "artist", "album", "song", "file", "tags"]


class Data(Section):
    name: str
    clips: UserPath
    trials: UserPath | None = None
    first_hearings: UserPath | None = None
    schedule: UserPath | None = None
    paper: UserPath | None = None
    group: Column = "group"
    unrelated: list[Relation] = Field(default_factory=list)
    rater: Column | None = None
    ratings: list[Column] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_ratings(self) -> Self:
        taken = [*_NO_RATINGS, self.group, self.rater, *self.measured]
        for name in self.ratings:
            if name in taken:
                raise ValueError(f"the column {name} has another use, so it cannot be a rating")
            taken.append(name)
        return self

    def tables(self) -> list[str]:
        given = self.clips, self.trials, self.first_hearings, self.schedule, self.paper
        return [path for path in given if path]

    @property
    def measured(self) -> list[str]:
        """The targets that a memory game gave."""
        played = self.trials or self.first_hearings or not self.ratings
        return [SCORE] * bool(played) + [RECOGNITION, FALSE_ALARMS] * bool(self.first_hearings)

    @property
    def targets(self) -> dict[str, Target]:
        """The columns of the labels. An experiment that names none takes the first."""
        names = [*self.ratings, *self.measured]
        return {name: target_of(name, rated=name in self.ratings) for name in names}


class AudioParams(Section):
    source: Literal["released", "youtube", "manifest"] = "manifest"
    unit: Literal["clip", "track"] = "clip"
    fit: Literal["stretch", "natural"] = "stretch"
    rubberband: Literal["pedalboard", "pyrubberband"] = "pedalboard"
    vocal_removal: Literal["none", "spleeter"] = "none"
    allow_missing: bool = False
    cookies: UserPath | None = None


class Rows(Section):
    unit: Literal["clip", "windows"] = "clip"
    pool: Literal["mean", "max"] = "mean"


class Selection(Section):
    k: PositiveInt = 25
    sweep: list[PositiveInt] = Field([40, 35, 25, 20], min_length=1)
    experiments: list[Name] = Field(default_factory=list)


class CrossValidation(Section):
    folds: int = Field(10, ge=2, le=100)
    repeats: int = Field(3, ge=1, le=100)
    # Intervals once drew resamples, so older projects state their number.
    bootstrap: int | None = Field(None, exclude=True)


class Explain(Section):
    experiment: Name | None = "ehc_svr"
    also: list[Name] = Field(default_factory=list)
    background: PositiveInt = 50


class Audit(Section):
    extra_splits: PositiveInt = 7
    experiments: list[Name] = Field(default_factory=list)


class Best(Section):
    rival: Name | None = "ehc_svr"
    permutations: int = Field(199, ge=19)


class Params(Section):
    format: int = Field(1, ge=1, le=FORMAT)
    seed: int = Field(ge=0, lt=2**32)
    data: Data
    audio: AudioParams = AudioParams()
    features: dict[Name, SerializeAsAny[Options]]
    rows: Rows = Rows()
    selection: Selection = Selection()
    cv: CrossValidation = CrossValidation()
    models: dict[Name, SerializeAsAny[ModelOptions]]
    experiments: dict[Name, Experiment]
    explain: Explain = Explain()
    audit: Audit = Audit()
    best: Best = Best()
    pairs: list[tuple[Name, Name]] = Field(default_factory=list)
    hits: HitsParams = HitsParams()

    @field_validator("features", "models", mode="before")
    @classmethod
    def _apply_schemas(cls, entries: Any, info: Any) -> Any:
        if not isinstance(entries, dict):
            return entries
        return {name: _typed(info.field_name, name, entry) for name, entry in entries.items()}

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for name, one in self.experiments.items():
            _check_among(self.models, f"experiments.{name}.model", one.model)
            _check_among(self.data.targets, f"experiments.{name}.target", one.target)
            _check_among(self.features, f"experiments.{name}.features", *one.features)
        among_experiments = partial(_check_among, self.experiments)
        among_experiments("experiments", "mean")
        among_experiments("selection.experiments", *self.selection.experiments)
        among_experiments("explain.experiment", self.explain.experiment)
        among_experiments("explain.also", *self.explain.also)
        among_experiments("pairs", *chain(*self.pairs))
        among_experiments("audit.experiments", *self.audit.experiments)
        among_experiments("best.rival", self.best.rival)
        return self

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        for name, experiment in self.experiments.items():
            if not experiment.features and self.models[experiment.model].kind != "mean":
                raise ValueError(f"experiments.{name}.features is missing")
            shifts = [self.features[table].max_shift for table in experiment.features]
            if experiment.pitch_shift and not min(shifts, default=0):
                raise ValueError(f"experiments.{name}.pitch_shift needs features with max_shift")
        for name, k in product(self.selection.experiments, self.selection.sweep):
            if f"{name}_k{k}" in self.experiments:
                raise ValueError(f"experiments.{name}_k{k}: a row of Table 4 has that name")
        for name in filter(None, [self.explain.experiment, *self.audit.experiments]):
            if self.experiments[name].features != ["handcrafted"]:
                raise ValueError(f"explain and audit need handcrafted features, unlike {name}")
        for name in filter(None, [self.explain.experiment, *self.explain.also]):
            if self.models[self.experiments[name].model].kind != "svr":
                raise ValueError(f"explain needs experiments that use an SVR, unlike {name}")
        for name in self.recommended:
            if self.experiments[name].select or self.experiments[name].pitch_shift:
                raise ValueError(
                    f"experiments.{name} is what `predict` runs, and takes no select or pitch_shift"
                )
        for first, second in self.pairs:
            if self.target_of(first) != self.target_of(second):
                raise ValueError(f"pairs: {first} and {second} predict different targets")
        if self.handcrafted.tags == "recorded" and not self.handcrafted.recorded_tags:
            raise ValueError("features.handcrafted.recorded_tags must name the scores' file")
        if self.handcrafted.mood == "pmemo" and not self.handcrafted.pmemo_folder:
            raise ValueError("features.handcrafted.pmemo_folder must name your copy of PMEmo")
        return self

    def target_of(self, experiment: str) -> Target:
        targets = self.data.targets
        return targets[self.experiments[experiment].target or next(iter(targets))]

    @property
    def recommended(self) -> list[str]:
        """The experiments that `predict` runs: `best`, and a `best_...` for each other target."""
        by_target: dict[str, str] = {}
        for name in [BEST, *self.experiments] if BEST in self.experiments else []:
            if name == BEST or name.startswith(f"{BEST}_"):
                by_target.setdefault(self.target_of(name).name, name)
        return list(by_target.values())

    def rival_of(self, name: str) -> str | None:
        """`best_x` is paired with the rival's namesake, such as `ehc_svr_x`."""
        rival = f"{self.best.rival}{name.removeprefix(BEST)}"
        same = rival in self.experiments and self.target_of(rival) == self.target_of(name)
        return rival if same else None

    @property
    def handcrafted(self) -> Any:
        """The defaults in a study that has none: removing vocals needs Spleeter's settings."""
        return self.features.get("handcrafted") or HandcraftedOptions(tags="none")

    @property
    def ready_made(self) -> dict[str, TableOptions]:
        """The `features` entries that the user computed, which need no audio."""
        entries = self.features.items()
        return {name: one for name, one in entries if isinstance(one, TableOptions)}

    @property
    def extractors(self) -> dict[str, Any]:
        """The other entries, and the handcrafted features by window where those are used."""
        chosen = {name: one for name, one in self.features.items() if name not in self.ready_made}
        windows = self.handcrafted.model_copy(update={"kind": WINDOWS_TABLE})
        if self.rows.unit == "windows" and "handcrafted" in chosen:
            return chosen | {WINDOWS_TABLE: windows}
        if self.audit.experiments:
            return chosen | {WINDOWS_TABLE: windows.model_copy(update={"max_shift": 0})}
        return chosen


def _typed(section: str, name: str, entry: Any) -> Section:
    if not isinstance(entry := {} if entry is None else entry, dict):
        raise ValueError(f"{name} must hold keys and values")
    entry = {"kind": name} | entry if section == "features" else entry
    module = str(entry.get("kind"))
    if not module.isidentifier() or not find_spec(f"memorability.{section}.{module}"):
        raise ValueError(f"{name}: there is no module memorability.{section}.{module}")
    schema: Any = models.SCHEMAS.get(module, models.OpenModelOptions)
    if section == "features":
        schema = features.SCHEMAS.get(module, features.OpenOptions)
    # A one-entry mapping keeps the entry's name in any error's path.
    return TypeAdapter(dict[str, schema]).validate_python({name: entry})[name]


def _check_among(known: Collection[str], key: str, *names: str | None) -> None:
    if unknown := [name for name in names if name is not None and name not in known]:
        raise ValueError(f"{key}: there is no {unknown[0]!r} among {', '.join(known)}")
