"""Fit the recommended models on all clips, and save them for `predict` and `compare`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from memorability.audio.format import CLIP_SECONDS, RATE
from memorability.core.checksums import checksums
from memorability.core.files import read_json
from memorability.core.own_code import source_files
from memorability.core.tables import read_csv
from memorability.features.extraction.table import FeatureTable
from memorability.models.base import build_model, fit_pipeline
from memorability.models.evaluation.chances import fit_chances
from memorability.models.evaluation.dataset import Dataset, load_dataset
from memorability.models.evaluation.metrics import judge, mean_scores
from memorability.models.layer_kernels import KernelSum
from memorability.scoring.model import About, Accuracy, Model, Predictor, Refit, Surroundings, Table
from memorability.scoring.model_file import save_model, settings_of
from memorability.scoring.reasons import Surrogate
from memorability.stages.models import dataset_of
from memorability.study.params.features import Options, TableOptions
from memorability.study.params.runs import Run, baseline, resolve
from memorability.study.params.study import Params
from memorability.study.params.targets import RECOGNITION


def train(
    *,
    labels: Path,
    folds: Path,
    features: list[Path],
    melody: list[Path],
    checks: list[Path],
    predictions: list[Path],
    lengths: list[Path],
    sources: list[Path],
    model: Path,
    params: Params,
) -> None:
    """`melody` and `lengths` hold one table, or none. `sources` are the user's own files."""
    runs = {name: resolve(params, name) for name in params.recommended}
    entries = params.features | params.extractors
    used = {name: entries[name] for run in runs.values() for name in run.tables}
    # The paper's study was stretched, but its model prepares new audio as `lengths` found best.
    fit = "natural" if lengths else params.audio.fit
    read = checksums(map(str, [*sources, labels, folds, *features]))
    audio, places = params.audio, _places(used, runs)
    about = About(
        params.data.name, audio.rubberband, fit, audio.unit, places, settings_of(params), read
    )
    if obstacle := _obstacle(used, runs):
        return save_model(Model(about, {}, [], None, obstacle), model)

    files, checked = {file.stem: file for file in features}, {file.stem: file for file in checks}
    predicted = {file.stem: read_csv(file) for file in predictions}
    predictors, tables, datasets = [], {}, []
    for name, run in runs.items():
        data = dataset_of(run, [files[table] for table in run.tables], labels, folds)
        held_out, check = predicted[name], read_json(checked[name])
        regressor, reference, half_width = _fitted(data, run.model, held_out, params.seed)
        groups = data.clips.set_index("clip_id")["group"]
        spearman, (sharpness, doubt) = judge(held_out, groups), fit_chances(held_out, groups)
        accuracy = Accuracy(
            n_clips=len(data.y),
            spearman=spearman.value if spearman.is_told else None,
            mse=mean_scores(held_out)[1],
            mean_mse=mean_scores(predicted[baseline(params, run.target)])[1],
            coverage=check["coverage"],
            half_width=half_width or check["interval_half_width"],
            sharpness=sharpness,
            doubt=doubt,
        )
        lowest = -1.0 if run.target == RECOGNITION else 0.0
        predictors.append(
            Predictor(
                target=params.target_of(name),
                tables=dict(zip(run.tables, _depths(data, regressor), strict=True)),
                regressor=regressor,
                pool=run.pool,
                bounds=[lowest, 1.0] if run.is_rate else [data.y.min(), data.y.max()],
                accuracy=accuracy,
                reference=np.sort(reference),
                lengths=_by_length(read_csv(lengths[0]), run.target) if lengths else None,
                surrogate=_surrogate(melody[0], data, reference) if melody else None,
            )
        )
        datasets.append(data)
        for table, blocks in zip(run.tables, data.blocks, strict=True):
            tables[table] = _table(files[table], used[table], sum(blocks))
    save_model(Model(about, tables, predictors, _surroundings(datasets[0], predictors)), model)


def _obstacle(used: dict[str, Options], runs: dict[str, Run]) -> str | None:
    if not all(run.tables for run in runs.values()):
        return "one of its experiments uses no features"
    for name, options in used.items():
        if isinstance(options, TableOptions):
            source = f"the ready-made table {options.file}"
        elif getattr(options, "tags", None) == "recorded":
            source = "recorded tags"
        else:
            continue
        return (
            f"its features {name} come from {source}, with no row for other audio. In params.yaml, "
            "give the experiments `best...` features that are computed from audio, and run again"
        )
    return None


def _fitted(
    data: Dataset, options: dict[str, Any], held_out: pd.DataFrame, seed: int
) -> tuple[KernelSum | Refit, NDArray, float | None]:
    """The regressor, each clip's prediction without it, and any interval of the model's own."""
    everything = np.ones(len(data.y), bool)
    training = data.training(everything, seed)
    if options["kind"] == "gp":
        fitted = fit_pipeline(build_model(options), training)[-1]
        rows = pd.Series(fitted.left_out_predictions_[data.clean])
        return (
            fitted.sum_,
            rows.groupby(data.clip[data.clean]).mean().to_numpy(),
            fitted.half_width_,
        )
    stored = vars(training) | {"groups": np.unique(training.groups, return_inverse=True)[1]}
    reference = held_out.groupby("clip_id")["y_pred"].mean()[data.clips["clip_id"]].to_numpy()
    return Refit(options, stored, data.unit(everything)), reference, None


def _depths(data: Dataset, regressor: KernelSum | Refit) -> list[int]:
    """For each table, the number of blocks up to the last that the regressor reads."""
    depths, start = [], 0
    for widths in data.blocks:
        ends = start + np.cumsum(widths)
        read = ends if isinstance(regressor, Refit) else regressor.spans[:, 1]
        depths.append(int(np.flatnonzero(np.isin(ends, read)).max(initial=0)) + 1)
        start = ends[-1]
    return depths


def _surroundings(data: Dataset, predictors: list[Predictor]) -> Surroundings:
    """In the main target's first table, and no deeper than any target has to go."""
    table = next(iter(predictors[0].tables))
    depth = min(one.tables[table] for one in predictors if table in one.tables)
    edges = np.cumsum([0, *data.blocks[0][:depth]])
    spans, groups = np.column_stack([edges[:-1], edges[1:]]), data.clips["group"].to_numpy()
    return Surroundings.of(table, data.x[data.clean], spans, groups[data.clip[data.clean]])


def _table(file: Path, options: Options, width: int) -> Table:
    about = FeatureTable.read(file).origin
    revision, weights, rate = about.get("revision"), about.get("weights"), about.get("rate", RATE)
    return Table(options.model_dump(), width, revision, weights, int(rate))


def _places(used: dict[str, Options], runs: dict[str, Run]) -> dict[str, str]:
    """The values among the runs' options that are relative paths, each with its absolute form."""
    modules = [run.model.get("regressor", "").rpartition(":")[0] for run in runs.values()]
    paths = [module for module in modules if module and source_files(module)]
    for options in used.values():
        files = [Path(one) for one in options.paths() + options.hub_models()]
        texts = [value for value in options.model_dump().values() if isinstance(value, str)]
        paths += [text for text in texts if any(_leads_to(text, one) for one in files)]
    return {path: str(Path(path).resolve()) for path in paths if not Path(path).is_absolute()}


def _leads_to(value: str, file: Path) -> bool:
    return file.exists() and (file.is_relative_to(value) or file == Path(f"{value}.py"))


def _by_length(table: pd.DataFrame, target: str) -> NDArray:
    """A target that the table lacks is widened as much as any, and taken to have no bias."""
    chosen = table[table["chosen"]]
    own = chosen[chosen["target"] == target]
    rows = (own if len(own) else chosen.assign(bias=0.0)).groupby("length_s").max(numeric_only=True)
    bias = rows["bias"] - rows["bias"][CLIP_SECONDS]
    return np.column_stack([rows.index, bias, rows["widening"]])


def _surrogate(melody: Path, data: Dataset, reference: NDArray) -> Surrogate:
    described = load_dataset(melody, data.clips.assign(predicted=reference), target="predicted")
    return Surrogate.fit(described.names, described.x, described.y[described.clip])
