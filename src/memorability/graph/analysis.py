"""The stages that need no audio: from labels and tracked features to the results page."""

from pathlib import Path

from memorability.data.study import has_intervals
from memorability.graph import paths
from memorability.graph.stage import Stage, figure_files, table_files
from memorability.params.runs import Run, all_runs, resolve, sweep
from memorability.params.study import BEST, WINDOWS_TABLE, Params

_CLIPS = (paths.LABELS, paths.FOLDS)
_HANDCRAFTED = paths.feature_table("handcrafted")


def analysis_stages(params: Params, hits: list[Stage]) -> list[Stage]:
    computed = [_labels(params), *_models(params), *_best(params), *_audits(params), _shap(params)]
    return [*computed, *_report(params, computed, hits)]


def table_names(params: Params) -> list[str]:
    """The tables that a study's data allow."""
    wanted = {
        "table1": params.data.schedule,
        "table2": True,
        "table3": True,
        "table4": params.selection.experiments,
        "consistency": params.data.trials,
        "shap": True,
        "audit": params.audit.experiments,
        "best": BEST in params.experiments,
    }
    return [name for name, possible in wanted.items() if possible]


def figure_names(params: Params) -> list[str]:
    intervals = params.data.trials and has_intervals(Path(params.data.trials))
    wanted = {
        "figure1": params.data.schedule,
        "figure2": True,
        "figure3": intervals,
        "figure4": intervals,
        "figure5": True,
        "shap_dependence": True,
        "comparison": True,
        "learning_curve": BEST in params.experiments,
    }
    return [name for name, possible in wanted.items() if possible]


def _study_files(params: Params) -> tuple[str, ...]:
    return tuple(path for path in (params.data.clips, params.data.trials) if path)


def _labels(params: Params) -> Stage:
    return Stage(
        name="labels",
        module="stages.labels",
        inputs=_study_files(params),
        outputs=(*_CLIPS, paths.CONSISTENCY),
        settings=[params.seed, params.data.group, params.cv.folds, params.cv.repeats],
    )


def _models(params: Params) -> list[Stage]:
    """A job's imports cost more than a small model, so each experiment's sweep is one stage."""
    runs = all_runs(params)
    batches = {name: [name] for name in params.experiments}
    batches |= {f"{one}-sweep": list(sweep(params, [one])) for one in params.selection.experiments}
    return [
        Stage(
            name=f"models/{batch}",
            module="stages.predictions",
            arguments=tuple(names),
            inputs=(*_CLIPS, paths.feature_table(runs[names[0]].table or "handcrafted")),
            outputs=tuple(map(paths.predictions, names)),
            settings=[params.seed, [runs[name].model_dump() for name in names]],
            modules=(f"models.{runs[names[0]].model['kind']}",),
            parallel=_folds_are_slow(runs[names[0]]),
        )
        for batch, names in batches.items()
    ]


def _folds_are_slow(run: Run) -> bool:
    """Shifts multiply the rows. A network on the few handcrafted features trains as one batch."""
    narrow = run.table in ("handcrafted", WINDOWS_TABLE)
    return run.pitch_shift and not (narrow and run.model["kind"] == "mlp")


def _best(params: Params) -> list[Stage]:
    if BEST not in params.experiments:
        return []
    spec = resolve(params, BEST)
    inputs = (*_CLIPS, paths.feature_table("whisper"))
    checks = Stage(
        name="models/best-checks",
        module="stages.checks",
        inputs=inputs,
        outputs=(paths.CHECKS,),
        settings=[params.seed, spec.model, params.best.permutations],
    )
    final = Stage(
        name="models/best-train",
        module="stages.train",
        inputs=(
            *inputs,
            _HANDCRAFTED,
            paths.MOOD,
            paths.CHECKS,
            *map(paths.predictions, [BEST, "mean"]),
        ),
        outputs=(paths.MODEL,),
        settings=[
            [spec.model_dump(), params.data.name, params.audio.rubberband],
            [params.handcrafted.model_dump(), _shap(params).settings],
        ],
        modules=("models.svr",),
    )
    return [checks, final]


def _audits(params: Params) -> list[Stage]:
    return [
        Stage(
            name=f"models/{name}-audit",
            module="stages.audit",
            arguments=(name,),
            inputs=(*_CLIPS, _HANDCRAFTED, paths.feature_table(WINDOWS_TABLE)),
            outputs=(paths.audit(name),),
            settings=[
                [params.seed, params.selection.sweep, params.audit.extra_splits],
                resolve(params, name).model_dump(),
            ],
            modules=(f"models.{resolve(params, name).model['kind']}",),
        )
        for name in params.audit.experiments
    ]


def _shap(params: Params) -> Stage:
    spec = resolve(params, params.explain.experiment)
    return Stage(
        name="models/shap-values",
        module="stages.explain",
        inputs=(*_CLIPS, paths.feature_table(str(spec.table))),
        outputs=(paths.SHAP,),
        settings=[params.seed, spec.model_dump(), params.explain.background],
        modules=("models.svr",),
    )


def _report(params: Params, computed: list[Stage], hits: list[Stage]) -> list[Stage]:
    """These are quick, so each simply depends on everything before it."""
    given = [*_study_files(params), params.data.schedule, params.data.paper]
    made = [path for stage in computed for path in stage.outputs if path != paths.MODEL]
    inputs = (*filter(None, given), *made, _HANDCRAFTED, paths.MOOD)
    settings = params.model_dump(exclude={"hits": True, "audio": {"cookies"}})
    tables = (*table_files(*map(paths.table, table_names(params))), paths.METRICS)
    figures = figure_files(*map(paths.figure, figure_names(params)))
    captions = map(paths.caption, table_names(params) + figure_names(params))
    pages = [path for stage in hits for path in stage.outputs if path.endswith("README.md")]
    return [
        Stage("report/tables", "stages.tables", tables, settings, inputs=inputs),
        Stage("report/figures", "stages.figures", figures, settings, inputs=(*inputs, *tables)),
        Stage(
            "report/page",
            "stages.page",
            (paths.PAGE,),
            settings,
            arguments=tuple(pages),
            inputs=(*tables, *captions, *pages, *filter(None, given)),
        ),
    ]
