"""How audio that is not 5 s long should be prepared: the test behind `fit="natural"`.

The study's clips are made shorter or longer, prepared in each way, and scored by a model fitted on
the other folds' whole clips. No listener heard these versions, so each keeps its clip's labels.
That favours whatever restores the clip, and so long audio is made in two opposite ways: stretched
back to its excerpt's real length, which favours stretching, and repeated, which favours cutting.

- `chosen`: Whether `fit="natural"` gives these very samples.
- `choosing_spearman`: On the folds that the choice was made on. All else is on the tracked folds.
- `agreement`: Pearson's correlation with the whole clips' predictions.
- `bias`, `mean_move`, `largest_move`: Of the predictions, less the whole clips'.
- `widening`: The errors' 90th percentile, over that of the whole clips.
- `unsteadiness`: The most that a prediction moves when 0.3 ms of the audio is dropped.

Needs the clips. `python development/short_audio.py` writes results/short_audio.csv in about 15
minutes of one core, or three once its embeddings are in the cache.
"""

import hashlib
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.audio import clip
from memorability.audio.decode import decode
from memorability.audio.format import CLIP_SECONDS, RATE
from memorability.core.downloads.assets import cache_folder, fetch, released_clip
from memorability.core.files import digest, replacing
from memorability.core.progress import progress
from memorability.core.tables import read_csv, write_csv
from memorability.features.extraction.base import Clip
from memorability.models.base import fit_pipeline
from memorability.models.evaluation.crossval import splits
from memorability.models.evaluation.dataset import load_dataset, read_clips
from memorability.models.evaluation.folds import assign_folds
from memorability.models.evaluation.metrics import mean_scores
from memorability.models.gp import COVERAGE, LayerGp
from memorability.study.manifest import read_manifest
from memorability.study.params.features import Options, WhisperOptions

TARGETS = ("score", "recognition", "false_alarm_rate")
CHOOSING_SEED = 1  # the tracked folds use 0
LAYERS = 6  # deeper layers get next to no weight
LENGTH = CLIP_SECONDS * RATE
STUDYS_SLOWEST = 1.32
# A preparation's steadiness: every 16th clip again, without its first third of a millisecond.
NUDGED, NUDGE = slice(None, None, 16), 7


def slowed_and_looped(sound):
    return clip.looped(clip.stretched(sound, round(len(sound) * STUDYS_SLOWEST)), LENGTH)


def abridged(sound, parts):
    change = partial(clip.abridged, parts=parts) if clip.is_long(sound) else clip.looped
    return change(sound, LENGTH)


PREPARATIONS = {
    "loop": partial(clip.looped, length=LENGTH),
    "stretch": partial(clip.stretched, length=LENGTH),
    "stretch by 1.32, then loop": slowed_and_looped,
    "opening and end": partial(abridged, parts=2),
    "opening, middle and end": partial(abridged, parts=3),
}
LOOP, STRETCH, LIMITED, TWO_PARTS, THREE_PARTS = PREPARATIONS
# How the audio is made, its length in seconds (None: each excerpt's own), and what is tried on it.
VERSIONS = [
    ("cut", 0.5, [LOOP, LIMITED]),
    *(("cut", seconds, [LOOP, LIMITED, STRETCH]) for seconds in (1, 2, 3)),
    ("cut", 4, [LOOP, STRETCH]),
    ("cut", 5, [LOOP]),
    ("real length", None, [STRETCH, TWO_PARTS, THREE_PARTS]),
    *(("repeated", seconds, [STRETCH, TWO_PARTS, THREE_PARTS]) for seconds in (8, 12)),
]


def version(samples, made, seconds):
    change = clip.stretched if made == "real length" else np.resize
    return change(samples, round(seconds * RATE))


@cache
def extractors():
    return WhisperOptions(layers=LAYERS).load(), Options(kind="melody").load()


def embed(samples):
    """The recommended model's features. Delete the cache after a change to an extractor."""
    audio, parts = hashlib.sha256(samples).hexdigest(), []
    whisper, melody = extractors()
    for extractor, about in [(whisper, (whisper.about["weights"], LAYERS)), (melody, ["melody"])]:
        file = cache_folder() / "short_audio" / f"{digest(audio, *about)}.npy"
        if not file.is_file():
            with replacing(file) as scratch:
                np.save(
                    scratch, extractor(Clip("", {0: samples})).drop(columns="shift").to_numpy()[0]
                )
        parts.append(np.load(file))
    return np.concatenate(parts, dtype=np.float32)


def prepared(excerpt, preparation):
    sound = clip.centred(excerpt[slice(*clip.kept_span(excerpt, "natural"))])
    return clip.levelled(PREPARATIONS[preparation](sound))


def variants(clip_ids):
    """Each one's columns of the table, its embeddings, and those of its nudged clips."""
    by_id = {one.clip_id: one for one in read_manifest(Path("data/ytmm/clips.csv"))}
    entries = [by_id[name] for name in clip_ids]
    whole = [decode(fetch(released_clip(e.clip_id, e.clip_sha256)), rate=RATE) for e in entries]
    for made, seconds, preparations in progress(VERSIONS, "encoding"):
        lengths = [seconds or one.end_s - one.start_s for one in entries]
        excerpts = [version(one, made, length) for one, length in zip(whole, lengths, strict=True)]
        natural = [clip.prepare(one, name=made, fit="natural") for one in excerpts]
        for name in preparations:
            clips = [prepared(one, name) for one in excerpts]
            nudged = [prepared(one[NUDGE:], name) for one in excerpts[NUDGED]]
            keys = {"length_s": np.mean(lengths), "made": made, "preparation": name}
            keys["chosen"] = np.array_equal(clips, natural)
            yield keys, np.stack([embed(one) for one in clips]), [embed(one) for one in nudged]


def held_out(data, folds, seed, tables):
    """For each table of embeddings, predictions by the models that never saw the clip."""
    rows = [[] for _ in tables]
    for split in splits(data, folds, seed):
        model = fit_pipeline(LayerGp(), data.training(split.train, split.seed))[-1]
        keys = {"repeat": split.repeat, "fold": split.fold, "y_true": data.y[split.test]}
        for found, x in zip(rows, tables, strict=True):
            found.append(pd.DataFrame(keys | {"y_pred": model.predict(x[split.test])}))
    return [pd.concat(found, ignore_index=True) for found in rows]


def measures(predictions, nudged, choosing, whole):
    def reach(one):
        return (one["y_pred"] - one["y_true"]).abs().quantile(COVERAGE)

    spearman, mse = mean_scores(predictions)
    moves = predictions["y_pred"] - whole["y_pred"]
    return {
        "choosing_spearman": mean_scores(choosing)[0],
        "spearman": spearman,
        "mse": mse,
        "agreement": predictions["y_pred"].corr(whole["y_pred"]),
        "bias": moves.mean(),
        "mean_move": moves.abs().mean(),
        "largest_move": moves.abs().max(),
        "widening": reach(predictions) / reach(whole),
        "unsteadiness": (nudged["y_pred"] - predictions["y_pred"]).abs().max(),
    }


def main():
    folds = read_csv(Path("results/folds.csv"))
    labels = read_clips(Path("results/labels.csv"), Path("results/folds.csv"))
    tables = [Path(f"results/features/{name}.parquet") for name in ("whisper", "melody")]
    data = load_dataset(tables, labels)
    layers, melody = data.blocks
    deeper = np.s_[sum(layers[:LAYERS]) : sum(layers)]
    data = replace(data, x=np.delete(data.x, deeper, axis=1), blocks=[layers[:LAYERS], melody])
    ids = data.clips["clip_id"]
    others = assign_folds(ids, data.clips["group"], folds=10, repeats=3, seed=CHOOSING_SEED)

    keys = [{"length_s": 5, "made": "whole", "preparation": "as in the study", "chosen": False}]
    tables, nudged_tables = [data.x], [data.x]
    for key, x, nudged in variants(ids):
        keys.append(key)
        tables.append(x)
        nudged_tables.append(x.copy())
        nudged_tables[-1][NUDGED] = nudged

    rows = []
    for target in TARGETS:
        aimed = replace(data, target=target)
        tracked = held_out(aimed, folds, 0, tables + nudged_tables)
        choosing = held_out(aimed, others, CHOOSING_SEED, tables)
        for key, *results in zip(
            keys, tracked[: len(keys)], tracked[len(keys) :], choosing, strict=True
        ):
            rows.append(key | {"target": target} | measures(*results, whole=tracked[0]))
        rows[-len(keys)]["unsteadiness"] = np.nan
    write_csv(Path("results/short_audio.csv"), pd.DataFrame(rows).round(4))


if __name__ == "__main__":
    main()
