"""A study's labels, folds and recommended model, against which a feature table is scored."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.core.code_digest import code_digest
from memorability.core.files import digest, replacing
from memorability.core.tables import read_csv
from memorability.core.workers import in_processes
from memorability.errors import InputError
from memorability.features.extraction.table import FeatureTable
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.dataset import Dataset, load_dataset
from memorability.models.evaluation.folds import assign_folds
from memorability.models.evaluation.metrics import mean_scores
from memorability.models.gp import LayerGp
from memorability.resources import project_file
from memorability.scoring.evaluating import musifeast
from memorability.scoring.evaluating.output import Yardstick
from memorability.scoring.evaluating.tables import Tables
from memorability.study.inputs import StudyTables, why_unlearnable
from memorability.study.measures.ceilings import study_ceilings
from memorability.study.params.load import PARAMS, load_params
from memorability.study.params.study import AudioParams

YTMM, MUSIFEAST, SHIPPED = "ytmm", "musifeast", "shipped recipe"
_MOST_WORKERS = 8
_KEYS = ["clip_id", "repeat", "fold"]


class Study:
    """Labels and folds are made as the workflow makes them. A project is only read."""

    def __init__(self, name: str | os.PathLike[str] = YTMM) -> None:
        self.name, named = name, name in (YTMM, MUSIFEAST)
        self.root = root = project_file("") if named else Path(name).expanduser().absolute()
        if not (root / PARAMS).is_file():
            raise InputError(f"{name}: a study is {YTMM}, {MUSIFEAST} or a project's folder")
        params = load_params(root / PARAMS)
        paths = {key: str(root / one) for key, one in params.data if one in params.data.tables()}
        changes: dict[str, Any] = {"data": params.data.model_copy(update=paths)}
        with TemporaryDirectory() as scratch:
            if name == MUSIFEAST:
                audio = AudioParams(unit="track", fit="natural")
                changes = {"data": musifeast.as_study(Path(scratch)), "audio": audio}
            self.params = params = params.model_copy(update=changes)
            read = StudyTables(params.data)
            entries, labels = sorted(read.entries, key=lambda entry: entry.clip_id), read.labels
            ceilings = study_ceilings(read, params.seed).set_index("target")
        self.ceilings: dict[str, float] = ceilings["noise_ceiling"].to_dict()
        self.tables = Tables(
            params, entries, root, musifeast.sounds() if name == MUSIFEAST else None
        )
        names = list(read.group_names(self.tables.listed(), params.cv.folds).sort_index())
        self.clips = labels.assign(group=pd.factorize(pd.Series(names), sort=True)[0])
        draws = params.cv.model_dump(include={"folds", "repeats"})
        self.folds = assign_folds(list(labels["clip_id"]), names, **draws, seed=params.seed)

    def chosen(self, targets: list[str]) -> list[str]:
        known = [name for name in self.params.data.targets if not why_unlearnable(self.clips, name)]
        for target in targets:
            if target not in known:
                raise InputError(f"there is no target {target!r} among {', '.join(known)}")
        return list(dict.fromkeys(targets or known))

    @cached_property
    def yardstick(self) -> Yardstick:
        """A project's model counts only if it was last run on today's labels and folds."""
        found = {}
        with suppress(FileNotFoundError):
            if self.name == MUSIFEAST:
                rows = read_csv(self.root / "results/leaderboard/musifeast/predictions.csv")
                found = dict(list(rows[rows["features"] == SHIPPED].groupby("target")))
            else:
                for name in self.params.recommended:
                    rows = read_csv(self.root / f"results/predictions/{name}.csv")
                    found[self.params.target_of(name).name] = rows
        labelled, shipped = self.folds[_KEYS].merge(self.clips, on="clip_id"), {}
        for target, rows in found.items():
            today = rows[[*_KEYS, "y_true"]].merge(labelled[[*_KEYS, target]], "left", on=_KEYS)
            if np.allclose(today["y_true"], today[target]):
                shipped[target] = rows
        return Yardstick(self.clips.set_index("clip_id")["group"], self.ceilings, shipped)

    def predict(
        self, name: str, tables: list[FeatureTable], target: str, model: Any = None
    ) -> tuple[pd.DataFrame, dict[str, float]]:
        """Held-out predictions, and for one table of several blocks each block's own Spearman."""
        is_rate, model = self.params.data.targets[target].is_rate, model or LayerGp()
        data = load_dataset(tables, self.clips, target=target, is_rate=is_rate)
        content = [hashlib.sha256(data.x.tobytes()).hexdigest(), data.clip.tolist(), data.blocks]
        content += [data.clips.to_csv(), self.folds.to_csv(), target, is_rate, model.get_params()]
        recipe = digest(content, code_digest(["scoring.evaluating.study._held_out", "models.gp"]))
        file = self.tables.folder / "predictions" / f"{recipe}.parquet"
        if file.is_file():
            stored = pd.read_parquet(file).groupby(level=0)
            together, *alone = (rows.reset_index(drop=True) for _, rows in stored)
        else:
            together, *alone = _held_out(data, self.folds, model, f"{name}, {target}")
            # Ready-made features need nothing else of the cache, so they work in a read-only home.
            with suppress(OSError), replacing(file) as scratch:
                pd.concat(dict(enumerate([together, *alone]))).to_parquet(scratch)
        layers = zip(tables[0].blocks, alone, strict=False)
        return together, {layer: mean_scores(rows)[0] for layer, rows in layers}


def _held_out(data: Dataset, folds: pd.DataFrame, model: Any, label: str) -> list[pd.DataFrame]:
    """From all blocks together and then, where one table has several, from each alone."""
    validate = partial(cross_validate, folds=folds, model=model, seed=0)
    widths, workers = data.blocks[0], min(joblib.cpu_count(), _MOST_WORKERS)
    with threadpool_limits(1):
        if len(widths) == 1:
            return [validate(data, label=label)]
        parts = np.split(data.x, np.cumsum(widths)[:-1], axis=1) if len(data.blocks) == 1 else []
        layers = [replace(data, x=part, names=[], blocks=()) for part in parts]
        together = validate(data, label=label, workers=workers)
        alone = layers and in_processes(validate, layers, f"{label}, layers", at_most=workers)
        return [together, *alone]
