"""The cross-validation runs that the tables need, each with all that decides its result."""

from memorability.study.params.base import Section
from memorability.study.params.study import WINDOWS_TABLE, Params


class Run(Section):
    """An experiment with its references resolved. `tables` names feature tables."""

    method: str
    model: dict
    tables: list[str]
    target: str
    is_rate: bool
    k: int | None
    pitch_shift: bool
    pool: str
    components: str


def resolve(params: Params, name: str, *, k: int | None = None) -> Run:
    experiment = params.experiments[name]
    windows = experiment.features == ["handcrafted"] and params.rows.unit == "windows"
    components = []
    if experiment.features:
        components = [f"audio: {params.audio.source}"]
        if params.audio.source != "released":
            components.append(f"vocal removal: {params.audio.vocal_removal}")
        for table in experiment.features:
            components += params.features[table].components()
        if params.audio.unit == "track":
            components.append("whole tracks")
        if windows or ("handcrafted" in experiment.features and params.audio.unit == "clip"):
            components.append(
                f"rows: nine windows, {params.rows.pool}" if windows else "rows: clip"
            )
        stretches = params.audio.source != "released" and params.audio.fit == "stretch"
        if experiment.pitch_shift or stretches:
            components.append(f"Rubber Band: {params.audio.rubberband}")
    target = params.target_of(name)
    return Run(
        method=experiment.method,
        model=params.models[experiment.model].model_dump(),
        tables=[WINDOWS_TABLE] if windows else experiment.features,
        target=target.name,
        is_rate=target.is_rate,
        k=k or (params.selection.k if experiment.select else None),
        pitch_shift=experiment.pitch_shift,
        pool=params.rows.pool if windows else "mean",
        components="; ".join(components),
    )


def sweep(params: Params) -> dict[str, Run]:
    """The rows of Table 4."""
    return {
        f"{name}_k{k}": resolve(params, name, k=k)
        for name in params.selection.experiments
        for k in params.selection.sweep
    }


def baseline(params: Params, target: str) -> str:
    """The run that predicts a target's training mean."""
    return "mean" if target == params.target_of("mean").name else f"mean_{target}"


def all_runs(params: Params) -> dict[str, Run]:
    runs = {name: resolve(params, name) for name in params.experiments}
    baselines = {
        baseline(params, run.target): runs["mean"].model_copy(
            update={"target": run.target, "is_rate": run.is_rate}
        )
        for run in runs.values()
    }
    return baselines | runs | sweep(params)
