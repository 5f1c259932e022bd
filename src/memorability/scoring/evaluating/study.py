"""The shipped study: its labels, folds and model, against which a feature table is scored."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import partial

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.core.checksums import checksum
from memorability.core.code_digest import code_digest
from memorability.core.downloads.assets import cache_folder
from memorability.core.files import digest, replacing
from memorability.core.tables import read_csv
from memorability.core.workers import in_processes
from memorability.errors import InputError
from memorability.features.extraction.table import FeatureTable
from memorability.models.evaluation.comparison import Comparison
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.dataset import Dataset, load_dataset, read_clips
from memorability.models.evaluation.metrics import interval, mean_scores
from memorability.models.gp import LayerGp
from memorability.resources import project_file
from memorability.scoring.evaluating.results import Result
from memorability.scoring.evaluating.tables import Tables
from memorability.study.manifest import read_manifest
from memorability.study.params.load import load_params

_MOST_WORKERS = 8


class Study:
    def __init__(self) -> None:
        self.params = params = load_params(project_file("params.yaml"))
        self.shipped = {params.target_of(name).name: name for name in params.recommended}
        self.files = [project_file(f"results/{name}.csv") for name in ("labels", "folds")]
        self.clips, self.folds = read_clips(*self.files), read_csv(self.files[1])
        self.folder = cache_folder() / "evaluate"
        self.tables = Tables(params, read_manifest(project_file(params.data.clips)), self.folder)

    def chosen(self, targets: list[str]) -> list[str]:
        for target in targets:
            if target not in self.shipped:
                raise InputError(f"there is no target {target!r} among {', '.join(self.shipped)}")
        return list(dict.fromkeys(targets or self.shipped))

    def score(self, name: str, table: FeatureTable, target: str) -> Result:
        about = table.origin
        ours, *layers = self._cached_predictions(f"{name}, {target}", table, target)
        shipped = read_csv(project_file(f"results/predictions/{self.shipped[target]}.csv"))
        compared = Comparison(
            {"ours": ours, "shipped": shipped},
            self.clips.set_index("clip_id")["group"],
            draws=self.params.cv.bootstrap,
            seed=self.params.seed,
        )
        (spearman, mse), (shipped_spearman, _) = (one.tolist() for one in compared.scores.values())
        by_layer = zip(table.blocks, layers, strict=False)
        return Result(
            name,
            target,
            spearman,
            *interval(compared.draws["ours"][0]),
            mse,
            shipped_spearman,
            *compared.difference("ours", "shipped", 0),
            weights=about.get("weights"),
            revision=about.get("revision"),
            layers={layer: mean_scores(predictions)[0] for layer, predictions in by_layer},
            predictions=ours,
        )

    def _cached_predictions(
        self, label: str, table: FeatureTable, target: str
    ) -> list[pd.DataFrame]:
        values = hashlib.sha256(table.values.tobytes()).hexdigest()
        content = [values, table.keys.to_csv(), table.blocks, *map(checksum, self.files)]
        recipe = digest(content, target, code_digest(["scoring.evaluating.study"]))
        file = self.folder / "predictions" / f"{recipe}.parquet"
        if file.is_file():
            stored = pd.read_parquet(file)
            return [rows.reset_index(drop=True) for _, rows in stored.groupby(level=0)]
        with threadpool_limits(1):
            predictions = self._predictions(label, load_dataset(table, self.clips, target=target))
        # Ready-made features need nothing else of the cache, so they work in a read-only home.
        with suppress(OSError), replacing(file) as scratch:
            pd.concat(dict(enumerate(predictions))).to_parquet(scratch)
        return predictions

    def _predictions(self, label: str, data: Dataset) -> list[pd.DataFrame]:
        """From all blocks together and then, where there are several, from each alone."""
        validate = partial(cross_validate, folds=self.folds, model=LayerGp(), seed=self.params.seed)
        [widths] = data.blocks
        if len(widths) == 1:
            return [validate(data, label=label)]
        workers = min(joblib.cpu_count(), _MOST_WORKERS)
        parts = np.split(data.x, np.cumsum(widths)[:-1], axis=1)
        layers = [replace(data, x=part, names=[], blocks=()) for part in parts]
        return [
            validate(data, label=label, workers=workers),
            *in_processes(validate, layers, f"{label}, layers", at_most=workers),
        ]
