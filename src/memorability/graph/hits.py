"""The stages of the Hit Song Science experiment.

Describing audio and fitting are slow and need files that a fresh clone lacks, so they are tracked.
The report is quick, and reads only what they leave.
"""

from pathlib import Path
from typing import Any

from memorability.graph.stage import Stage, figure_files, table_files
from memorability.hits import names
from memorability.hits.sheet import audio_files, viewed_clips
from memorability.params.hits import Dataset, HitsParams
from memorability.params.study import Params


def results_folder(name: str) -> Path:
    return Path("results/hits") / name


def hits_stages(params: Params) -> list[Stage]:
    hits = params.hits
    stages = [stage for name in hits.datasets for stage in _tracked_stages(hits, name)]
    return [*stages, _report_stage(hits)] if stages else []


def downloads_clips(params: Params, stage: Stage) -> bool:
    sources = [params.hits.datasets[name].source for name in stage.arguments]
    return stage.module == "stages.hits_audio" and sources == ["ytmm"]


def _tracked_stages(hits: HitsParams, name: str) -> list[Stage]:
    dataset = hits.datasets[name]

    def stage(step: str, outputs: tuple[str, ...], settings: Any, inputs: list[str]) -> Stage:
        return Stage(
            name=f"hits/{step}_{name}",
            module=f"stages.hits_{step}",
            arguments=(name,),
            outputs=outputs,
            settings=[dataset.model_dump(exclude={"table", "trials"}), settings],
            inputs=tuple(inputs),
            modules=(dataset.module,),
            assets=dataset.assets,
            tracked_receipt=_inside(name, f"{step}.receipt.json")[0],
            parallel=True,
        )

    own = dataset.source == "catalogue"
    table, files = ([str(dataset.table)], audio_files(dataset)) if own else ([], [])
    clips = viewed_clips(dataset) if dataset.source == "ytmm" else []
    features = _inside(name, names.AUDIO_FEATURES) if files or clips else ()
    audio = stage("audio", features, [(clip.id, clip.sha256) for clip in clips], table + files)
    protocol = [hits.model_dump(exclude={"datasets"}), [clip.views for clip in clips]]
    fit = stage("fit", _scores(name), protocol, [*table, *features])
    return [audio, fit] if features else [fit]


def _report_stage(hits: HitsParams) -> Stage:
    outputs: list[str] = []
    inputs: list[str] = []
    for name, dataset in hits.datasets.items():
        outputs += _report_files(name, dataset)
        inputs += _scores(name)
        if dataset.trials:
            inputs += [str(dataset.table), dataset.trials]
    return Stage(
        name="hits/report",
        module="stages.hits_report",
        outputs=tuple(outputs),
        settings=hits.model_dump(),
        inputs=tuple(dict.fromkeys(inputs)),
    )


def _report_files(name: str, dataset: Dataset) -> tuple[str, ...]:
    return _inside(
        name,
        "README.md",
        *table_files("table10_1", "table10_2", *(["memorability"] if dataset.trials else [])),
        *figure_files("figure10_3", "figure10_4", "figure10_5"),
    )


def _scores(name: str) -> tuple[str, ...]:
    return _inside(name, names.LABEL_SCORES, names.CLAIM_SCORES, names.SUMMARY)


def _inside(name: str, *files: str) -> tuple[str, ...]:
    return tuple((results_folder(name) / file).as_posix() for file in files)
