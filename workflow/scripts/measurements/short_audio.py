"""What a sound's length does to its prediction. The model corrects its bias and widens by this.

The study's clips are made shorter or longer, prepared, and scored by models fitted on the other
folds' whole clips. No listener heard these versions, so each keeps its clip's labels. That favours
whatever restores the clip, so long audio is made in two opposite ways: stretched back to its
excerpt's real length, which favours stretching, and repeated, which favours cutting.

- `chosen`: Whether it is prepared as `predict` does. If not, it is stretched as in the study.
- `agreement`: Pearson's correlation with the whole clips' predictions.
- `bias`, `mean_move`, `largest_move`: Of the predictions, less the whole clips'.
- `widening`: The errors' 90th percentile, over that of the whole clips.
"""

import hashlib
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import soundfile

from memorability.audio import clip
from memorability.audio.decode import decode
from memorability.audio.format import CLIP_SECONDS, RATE, Audio, Fit
from memorability.core.downloads.assets import cache_folder, fetch, released_clip
from memorability.core.tables import read_csv, write_csv
from memorability.features.extraction.cache import Sound, extracted
from memorability.features.extraction.table import FeatureTable
from memorability.models.base import build_model, fit_pipeline
from memorability.models.evaluation.crossval import splits
from memorability.models.evaluation.dataset import Dataset, load_dataset
from memorability.models.evaluation.folds import read_clips
from memorability.models.evaluation.metrics import mean_scores
from memorability.models.gp import COVERAGE
from memorability.study.manifest import read_manifest
from memorability.study.params.runs import resolve
from memorability.study.params.study import Params

LAYERS = 6  # an encoder's deeper layers get next to no weight
# How each version is made, its seconds (None for each excerpt's own), and how it is fitted.
VERSIONS: list[tuple[str, float | None, Fit]] = [
    ("cut", 0.5, "natural"),
    *(("cut", seconds, fit) for seconds in (1, 2, 3, 4) for fit in ("natural", "stretch")),
    ("cut", CLIP_SECONDS, "natural"),
    *(("real length", None, fit) for fit in ("natural", "stretch")),
    *(("repeated", seconds, fit) for seconds in (8, 12) for fit in ("natural", "stretch")),
]


def short_audio(
    *,
    labels: Path,
    folds: Path,
    features: list[Path],
    table: Path,
    params: Params,
) -> None:
    """`features` holds the tables of the recommended models. Each version encodes every clip."""
    clips, files = read_clips(labels, folds), {file.stem: file for file in features}
    entries = read_manifest(Path(params.data.clips))
    released = [released_clip(one.clip_id, str(one.clip_sha256)) for one in entries]
    wholes = [decode(fetch(one), rate=RATE) for one in released]
    keys: list[tuple[float, str, bool]] = [(CLIP_SECONDS, "whole", False)]
    versions: list[Mapping[str, Path | FeatureTable]] = [files]
    for made, seconds, fit in VERSIONS:
        lengths = [seconds or (one.end_s or 0) - (one.start_s or 0) for one in entries]
        keys.append((statistics.fmean(lengths), made, fit == "natural"))
        changed = {
            one.clip_id: _version(whole, made, length, fit)
            for one, whole, length in zip(entries, wholes, lengths, strict=True)
        }
        versions.append(_described(changed, list(files), params))
    rows = []
    for run in (resolve(params, name) for name in params.recommended):
        data, *others = (
            load_dataset([tables[name] for name in run.tables], clips, target=run.target)
            for tables in versions
        )
        data = _cut_to(data, others[0].blocks)
        found = _held_out(data, others, read_csv(folds), run.model, params.seed)
        for key, predictions in zip(keys, found, strict=True):
            about = dict(zip(["length_s", "made", "chosen"], key, strict=True))
            rows.append(about | {"target": run.target} | _measures(predictions, whole=found[0]))
    write_csv(table, pd.DataFrame(rows).round(4))


def _version(whole: Audio, made: str, seconds: float, fit: Fit) -> Audio:
    """Both ways of fitting start from the sound that `predict` keeps."""
    length = round(seconds * RATE)
    excerpt = clip.stretched(whole, length) if made == "real length" else np.resize(whole, length)
    sound = excerpt[slice(*clip.kept_span(excerpt, "natural"))]
    sound = clip.centred(sound) if fit == "stretch" else sound
    return clip.fitted(sound, engine="pedalboard", fit=fit)


def _described(
    clips: dict[str, Audio], tables: list[str], params: Params
) -> dict[str, FeatureTable]:
    described = {}
    with TemporaryDirectory() as scratch:
        sounds: list[Sound] = []
        for name, samples in clips.items():
            file = Path(scratch, f"{len(sounds)}.wav")
            soundfile.write(file, samples, RATE, subtype="FLOAT")
            sounds.append(Sound(name, file, hashlib.sha256(samples.data).hexdigest()))
        for name in tables:
            options = params.features[name]
            less = {"max_shift": 0} | ({"layers": LAYERS} if hasattr(options, "layers") else {})
            cache = extracted(options.model_copy(update=less), cache_folder() / "lengths" / name)
            described[name] = cache.table(sounds)
    return described


def _cut_to(data: Dataset, blocks: Sequence[Sequence[int]]) -> Dataset:
    """With only the first blocks of each table."""
    pairs = zip(data.blocks, blocks, strict=True)
    kept = np.concatenate([np.arange(sum(all_)) < sum(first) for all_, first in pairs])
    return replace(data, x=data.x[:, kept], blocks=blocks)


def _held_out(
    data: Dataset, others: list[Dataset], folds: pd.DataFrame, model: dict, seed: int
) -> list[pd.DataFrame]:
    """For the study's clips and each other version, predictions by models that never saw it."""
    versions = [one.x[np.argsort(one.clip)] for one in (data, *others)]
    rows: list[list[pd.DataFrame]] = [[] for _ in versions]
    for split in splits(data, folds, seed):
        fitted = fit_pipeline(build_model(model), data.training(split.train, split.seed))
        keys = {"repeat": split.repeat, "fold": split.fold, "y_true": data.y[split.test]}
        for found, x in zip(rows, versions, strict=True):
            found.append(pd.DataFrame(keys | {"y_pred": fitted.predict(x[split.test])}))
    return [pd.concat(found, ignore_index=True) for found in rows]


def _measures(predictions: pd.DataFrame, whole: pd.DataFrame) -> dict[str, float]:
    def reach(one: pd.DataFrame) -> float:
        return (one["y_pred"] - one["y_true"]).abs().quantile(COVERAGE)

    spearman, mse = mean_scores(predictions)
    moves = predictions["y_pred"] - whole["y_pred"]
    return {
        "spearman": spearman,
        "mse": mse,
        "agreement": predictions["y_pred"].corr(whole["y_pred"]),
        "bias": moves.mean(),
        "mean_move": moves.abs().mean(),
        "largest_move": moves.abs().max(),
        "widening": reach(predictions) / reach(whole),
    }
