"""From audio files to features."""

from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import harness, music
from benchmarks import plain_features as plain
from benchmarks.harness import Row
from memorability.audio import rubberband
from memorability.audio.clip import prepare
from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.core.downloads.assets import fetch, released_clip
from memorability.features.extraction.base import KEYS, Clip
from memorability.melody.descriptors import describe
from memorability.scoring.api import load_model
from memorability.study.manifest import read_manifest
from memorability.study.params.load import load_params

PARAMS = load_params()
SAMPLE = 3


def _prepared(file):
    return prepare(decode(file, rate=RATE), name=file.name)


def _ours(extractor, shifts, file):
    samples = _prepared(file)
    copies = {step: rubberband.shift(samples, step, rate=RATE) for step in shifts}
    return extractor(Clip(file.stem, copies)).drop(columns=list(KEYS), errors="ignore").to_numpy()


@threadpool_limits.wrap(limits=1)
def _warm(work):
    """The times for one of the study's clips, and the rows of all that were timed."""
    entries = read_manifest(harness.ROOT / PARAMS.data.clips)[: SAMPLE + 1]
    first, *files = (fetch(released_clip(one.clip_id, one.clip_sha256)) for one in entries)
    work(first)
    times, rows = harness.timed(list, map(work, files))
    return times / SAMPLE, np.vstack(rows).astype(float)


def handcrafted():
    options = PARAMS.features["handcrafted"].model_copy(update={"tags": "none"})
    baseline, expected = _warm(plain.Handcrafted(options))
    times, ours = _warm(partial(_ours, options.load(), options.shifts))
    spread = pd.read_parquet(harness.ROOT / "results/features/handcrafted.parquet").iloc[:, 2:40]
    harness.check("handcrafted", np.max(np.abs(ours - expected) / spread.std().to_numpy()), 0.05)
    yield Row("handcrafted features of a clip and ten shifts", times, "plain librosa", baseline)


def embedding():
    options = PARAMS.features["whisper"]
    layers = load_model().depths()["whisper"]
    library = plain.Whisper(options.encoder)
    times, ours = _warm(partial(_ours, options.model_copy(update={"layers": layers}).load(), [0]))
    alike, expected = _warm(partial(library.unpadded, layers=layers))
    harness.check("embedding", np.max(np.abs(ours - expected) / (np.abs(ours) + 1)), 0.002)
    work = f"Whisper embedding of a clip for predict: {layers} layers on 5 s"
    yield Row(work, times, "the library's same layers on 5 s", alike)
    yield Row(work, times, "the library's usual call: 12 layers on 30 s", _warm(library.padded)[0])


@threadpool_limits.wrap(limits=1)
def melody(counts=(25, 250)):
    with harness.scratch() as folder:
        files = music.excerpts(folder, max(counts), 5)
        for count in counts:
            with threadpool_limits(1):
                described = (describe(_prepared(file)) for file in files[:count])
                times, _ = harness.timed(list, described)
            yield Row(f"melody descriptors of {count} files of 5 s, on one core", times)
