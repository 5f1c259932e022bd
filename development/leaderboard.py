"""Rebuild results/leaderboard: `python development/leaderboard.py`, from the repository's root.

It downloads 7 GB of weights. Their features take about 15 minutes of one core, once.
"""

import shutil
import statistics
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

import memorability
from memorability.core.files import write_text
from memorability.core.tables import to_markdown, write_csv
from memorability.features.extraction.base import Clip
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.dataset import Dataset
from memorability.models.evaluation.metrics import bootstrap, interval, mean_scores
from memorability.models.gp import LayerGp
from memorability.scoring.evaluating.output import ranged
from memorability.scoring.evaluating.sources import parse_source
from memorability.scoring.evaluating.study import Study
from memorability.study.prepare import read_samples

FOLDER = Path("results/leaderboard")
ENCODERS = [
    *(f"openai/whisper-{size}" for size in ("tiny", "base", "small", "medium", "large-v3-turbo")),
    "facebook/wav2vec2-base-960h",
]
OURS = {
    "melody": "melody descriptors",
    "handcrafted": "handcrafted features (with stand-ins)",
    "convnet": "convnet",
    "transformer": "ImageNet ViT (stand-in for SSAST)",
    "mfcc": "MFCCs",
    "chroma": "chroma",
}
TIMED_CLIPS = 5
NOISE_TABLES, NOISE_WIDTH = 100, 100
PAGE = """# Encoder leaderboard

Each row is one set of features under the same Gaussian process, on the tracked folds of the 235
YTMM clips. [Evaluating an encoder](../../docs/encoders.md) gives the method, and the command that
scores your own. `python development/leaderboard.py` rebuilds this folder.

## Spearman, with its 95% interval

{scores}
The cost is the CPU time for one 5 s clip, with all layers and without loading: the median of
{timed} clips, on one thread of an AMD EPYC. Scores on different targets cannot be compared.

## What noise scores

The intervals leave out the luck of the training, so they are too narrow to show that weak features
beat chance. Of {tables} tables of Gaussian noise, each with {width} columns, the central 95% scored
{low:.2f} to {high:.2f} on `score`, and {excluded} had an interval without 0.

## Less the shipped model

The shipped model joins Whisper-small's layers with the melody descriptors. It scores
{shipped}.
It was chosen on these clips, which favours it a little. The differences are paired: an interval
that holds 0 does not tell the two apart.

{differences}
## Score by layer

![Spearman of each layer alone](layers.png)

## Limits

- No encoder that was trained on music is here, apart from the small convnet. `m-a-p/MERT-v1-95M`,
  `laion/clap-htsat-unfused` and `MIT/ast-finetuned-audioset-10-10-0.4593` could not be downloaded.
- `facebook/wav2vec2-base-960h` is fine-tuned for speech recognition. It stands in for
  `facebook/wav2vec2-base`, which could not be downloaded either.
- The handcrafted features use {components}.
- The ViT's cost is that of two passes, since its extractor also makes an augmented row.
- Our own extractors score differently on [the results page](../README.md), where most have the
  paper's models.

[scores.csv](scores.csv) has the numbers in full, with each encoder's weights and revision.
[predictions.csv](predictions.csv) has every held-out prediction, [layers.csv](layers.csv) the
plot's values, and [costs.csv](costs.csv) the costs.
"""


def cpu_seconds(options, clips):
    """The first clip warms the extractor up, and does not count."""
    extractor, seconds = options.load(), []
    with threadpool_limits(1):
        for clip_id, file in islice(clips.items(), TIMED_CLIPS + 1):
            clip, started = Clip(clip_id, {0: read_samples(file)}), time.process_time()
            extractor(clip)
            seconds.append(time.process_time() - started)
    return statistics.median(seconds[1:])


def noise(study):
    """The page's figures for features that hold nothing."""
    rows, groups = np.arange(len(study.clips)), study.clips.set_index("clip_id")["group"]
    scores, excluded, seed = [], 0, study.params.seed
    for table in range(NOISE_TABLES):
        x = np.random.default_rng(table).standard_normal((len(rows), NOISE_WIDTH))
        data = Dataset(study.clips, x, rows, np.ones(len(rows), bool), [])
        predicted = cross_validate(data, study.folds, LayerGp(), seed=seed)
        draws = bootstrap(predicted, groups, draws=study.params.cv.bootstrap, seed=seed)
        low, high = interval(draws[0])
        scores.append(mean_scores(predicted)[0])
        excluded += not low <= 0 <= high
    low, high = interval(np.array(scores))
    return {"low": low, "high": high, "excluded": excluded}


def by_target(results, labels, cell):
    rows = {source: {"features": label} for source, label in labels.items()}
    for one in results:
        rows[one.features][one.target] = cell(one)
    return pd.DataFrame(rows.values())


def main():
    torch.set_num_threads(1)
    study = Study()
    tables = {f"results/features/{name}.parquet": name for name in OURS}
    labels = {name: name for name in ENCODERS} | {file: OURS[name] for file, name in tables.items()}
    with TemporaryDirectory() as scratch:
        results = memorability.evaluate(labels, out=scratch)
        FOLDER.mkdir(exist_ok=True)
        for name in ("scores.csv", "predictions.csv", "layers.csv", "layers.png"):
            shutil.copyfile(Path(scratch, name), FOLDER / name)
    options = [*map(parse_source, ENCODERS), *(study.params.features[name] for name in OURS)]
    costs = [round(cpu_seconds(one, study.tables.clips), 3) for one in options]
    write_csv(FOLDER / "costs.csv", pd.DataFrame({"features": list(labels), "cpu_s": costs}))

    scores = by_target(results, labels, lambda one: ranged(one.spearman, one.ci_low, one.ci_high))
    differences = by_target(
        results,
        labels,
        lambda one: ranged(one.difference, one.difference_low, one.difference_high, sign="+"),
    )
    shipped = {one.target: one.shipped_spearman for one in results}
    page = PAGE.format(
        scores=to_markdown(scores.assign(**{"CPU s a clip": costs}), decimals=3),
        differences=to_markdown(differences),
        timed=TIMED_CLIPS,
        tables=NOISE_TABLES,
        width=NOISE_WIDTH,
        **noise(study),
        shipped=", ".join(f"{value:.3f} on `{target}`" for target, value in shipped.items()),
        components="; ".join(study.params.handcrafted.components()),
    )
    write_text(FOLDER / "README.md", page)


if __name__ == "__main__":
    main()
