"""A project's whole graph: its parameters, clips and stages, and which of them are stale."""

from functools import cached_property

from memorability.data.study import check_study, study_entries
from memorability.graph.analysis import analysis_stages
from memorability.graph.features import feature_stages, mood_stage
from memorability.graph.hits import hits_stages
from memorability.graph.stage import Stage
from memorability.params.load import load_params


class Plan:
    """The project in the current folder. `stages` lists each stage after those that it reads."""

    def __init__(self) -> None:
        self.params = load_params()
        self.entries = study_entries(self.params)
        hits = hits_stages(self.params)
        stages = [
            *feature_stages(self.params, self.entries),
            mood_stage(self.params),
            *hits,
            *analysis_stages(self.params, hits),
        ]
        self.stages = {stage.name: stage for stage in stages}
        self.outputs = {path for stage in stages for path in stage.outputs}

    def check(self) -> None:
        """Read all the user's tables, so that a bad one stops the run before it starts."""
        check_study(self.params, self.entries)

    def group(self, name: str) -> list[Stage]:
        return [stage for stage in self.stages.values() if stage.group == name]

    @cached_property
    def stale(self) -> dict[str, str]:
        """The stages that must run, each with the reason."""
        reasons: dict[str, str] = {}
        changing: set[str] = set()
        for stage in self.stages.values():
            upstream = None if changing.isdisjoint(stage.inputs) else "an earlier stage must run"
            if reason := upstream or stage.why_stale():
                reasons[stage.name] = reason
                changing.update(stage.outputs)
        return reasons

    @property
    def stale_extractors(self) -> list[str]:
        return [name for name in self.params.extractors if f"features/{name}" in self.stale]
