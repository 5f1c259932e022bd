"""How often `predict` marks audio as beyond the training clips, by kind of audio.

- `marked`: The share that gets no percentile and no chance.
- `mean_error`: Of the predictions. Only the study's clips have labels. Each is judged, and
  predicted, without its own fold.

It needs espeak-ng. The tracked table used the five recordings that docs/scoring.md names.
"""

import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from measurements.synthesised import SCALE, VOICES, arranged, marimba, melody, noise, note
from memorability.audio.clip import prepare
from memorability.audio.decode import audio_files, decode
from memorability.audio.format import CLIP_SECONDS, RATE
from memorability.audio.windows import Piece, pieces
from memorability.core.progress import progress
from memorability.core.tables import read_csv, write_csv
from memorability.models.evaluation.dataset import load_dataset
from memorability.models.evaluation.folds import read_clips
from memorability.scoring.model import Surroundings
from memorability.scoring.model_file import load_model
from memorability.scoring.scorer import Scorer

SENTENCES = [
    "Our offices are closed today. Please call again tomorrow.",
    "The next train leaves from platform four at half past nine.",
    "Add the flour, stir well, and leave it for an hour.",
]


def unlike_audio(
    *,
    model: Path,
    labels: Path,
    folds: Path,
    features: list[Path],
    predictions: Path,
    music: Path,
    table: Path,
) -> None:
    """`features` holds the model's tables, and `music` is a folder of other recordings."""
    scorer = Scorer(load_model(model))
    for options in scorer.options.values():
        options.pop("bfloat16", None)  # a tracked table must not depend on the processor
    [used] = [file for file in features if file.stem == scorer.surroundings.table]
    held_out = read_csv(predictions).query("repeat == 0").set_index("clip_id")
    rows = list(study(scorer.surroundings, used, read_clips(labels, folds), held_out))
    for name, excerpts in kinds(music):
        clips = [prepare(one.astype(np.float32), name=name, fit="natural") for one in excerpts]
        heard = scorer.hear((Piece(0, CLIP_SECONDS, one), None) for one in progress(clips, name))
        rows.append((name, len(clips), np.mean([one.window.unusual for one in heard]), np.nan))
    write_csv(table, pd.DataFrame(rows, columns=["audio", "n", "marked", "mean_error"]).round(3))


def study(
    whole: Surroundings, features: Path, clips: pd.DataFrame, held_out: pd.DataFrame
) -> Iterator[tuple]:
    data = load_dataset(features, clips)
    clips = data.clips.iloc[data.clip]
    held_out, marked = held_out.loc[clips["clip_id"]], np.zeros(len(clips), bool)
    for test in held_out.groupby("fold").indices.values():
        x, groups = np.delete(data.x, test, axis=0), np.delete(clips["group"], test)
        others = Surroundings.of(whole.table, x, whole.spans, groups)
        marked[test] = others.distances(data.x[test]) > others.limit
    errors = (held_out["y_true"] - held_out["y_pred"]).abs()
    yield "the study's clips, all", len(clips), marked.mean(), errors.mean()
    yield "the study's clips, marked", marked.sum(), 1, errors[marked].mean()


def tunes(rng: Generator, make: Callable[..., NDArray], count: int) -> Iterator[NDArray]:
    for index in range(count):
        pitches = rng.integers(50, 78) + rng.choice(SCALE, rng.integers(4, 10))
        yield make(pitches, rng.uniform(0.25, 0.45), list(VOICES)[index % len(VOICES)])


def hums(rng: Generator) -> Iterator[NDArray]:
    time = np.arange(3 * RATE) / RATE
    for hertz, count in [(50, 20), (60, 5), (100, 10), (120, 30), (220, 1), (440, 1), (1000, 1)]:
        hum = 0.1 * np.sum(
            [np.sin(2 * np.pi * hertz * n * time) / n for n in range(1, count + 1)], 0
        )
        yield from (hum, hum + 0.03 * noise(rng, 3))


def speech() -> Iterator[NDArray]:
    with tempfile.TemporaryDirectory() as folder:
        for voice in ("en", "en+f3", "en-us+m3", "de+f2", "fr"):
            for sentence in SENTENCES:
                subprocess.run(
                    ["espeak-ng", "-v", voice, "-w", f"{folder}/a.wav", sentence], check=True
                )
                yield decode(Path(folder, "a.wav"), rate=RATE)


def kinds(music: Path) -> Iterator[tuple[str, Iterable[NDArray]]]:
    rng = np.random.default_rng(0)
    files = audio_files(music)
    windows = [one.clip for file in files for one in pieces(file, hop_s=5, engine="pedalboard")]
    yield "music, 5 s windows", windows
    for seconds in (2, 0.5):
        yield f"music, cut to {seconds} s", [one[: round(seconds * RATE)] for one in windows[::2]]
    yield "synthesised melodies, dry", tunes(rng, melody, 30)
    yield "synthesised melodies with vibrato", tunes(rng, partial(melody, vibrato=0.3), 15)
    yield "synthesised arrangements", tunes(rng, partial(arranged, rng), 15)
    yield "sines and hums", hums(rng)
    yield "noise", [noise(rng, s, slope) for s in (1, 3, 5) for slope in (0, 0.5, 1)]
    yield "synthesised speech", speech()
    yield "eleven random marimba notes", [marimba(rng.integers(55, 85, 11)) for _ in range(5)]
    yield "one beep", [note(pitch, 0.6, "sine") for pitch in (57, 69, 81)]
