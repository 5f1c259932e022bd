"""The cross-validation runs that Tables 3 and 4 need, each with all that decides its result."""

from memorability.params.base import Section
from memorability.params.study import WINDOWS_TABLE, Params


class Run(Section):
    """An experiment with its references resolved. `table` names a feature table."""

    method: str
    model: dict
    table: str | None
    k: int | None
    pitch_shift: bool
    pool: str
    components: str


def resolve(params: Params, name: str, *, k: int | None = None) -> Run:
    experiment = params.experiments[name]
    windows = experiment.features == "handcrafted" and params.rows.unit == "windows"
    components = []
    if experiment.features:
        components = [f"audio: {params.audio.source}"]
        if params.audio.source != "released":
            components.append(f"vocal removal: {params.audio.vocal_removal}")
        components += params.features[experiment.features].components()
        if experiment.features == "handcrafted":
            components.append(
                f"rows: nine windows, {params.rows.pool}" if windows else "rows: clip"
            )
        if experiment.pitch_shift or params.audio.source != "released":
            components.append(f"Rubber Band: {params.audio.rubberband}")
    return Run(
        method=experiment.method,
        model=params.models[experiment.model].model_dump(),
        table=WINDOWS_TABLE if windows else experiment.features,
        k=k or (params.selection.k if experiment.select else None),
        pitch_shift=experiment.pitch_shift,
        pool=params.rows.pool if windows else "mean",
        components="; ".join(components),
    )


def sweep(params: Params, names: list[str] | None = None) -> dict[str, Run]:
    """The rows of Table 4: all of them, or those of some experiments."""
    return {
        f"{name}_k{k}": resolve(params, name, k=k)
        for name in names or params.selection.experiments
        for k in params.selection.sweep
    }


def all_runs(params: Params) -> dict[str, Run]:
    return {name: resolve(params, name) for name in params.experiments} | sweep(params)
