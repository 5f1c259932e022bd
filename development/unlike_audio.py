"""How often `predict` marks audio as unlike the training clips, and whether the mark is right.

- `marked`: The share that gets no rank.
- `extrapolated`: The share that lies further out than every training clip.
- `mean_error`: Of recognition. Only the study's clips have labels. Each is judged, and predicted,
  without its own fold.

`python development/unlike_audio.py MUSIC...` writes results/unlike_audio.csv, in a minute of one
core. It needs the clips and espeak-ng. The tracked table used the five recordings that
docs/scoring.md names. The rule's limits were set after looking at these kinds of audio.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from synthesised import SCALE, VOICES, arranged, melody, noise

from memorability.audio.clip import prepare
from memorability.audio.decode import decode
from memorability.audio.format import CLIP_SECONDS, RATE
from memorability.audio.windows import Piece, pieces
from memorability.core.progress import progress
from memorability.core.tables import read_csv, write_csv
from memorability.models.evaluation.dataset import load_dataset, read_clips
from memorability.scoring.loading import load_model
from memorability.scoring.scorer import Scorer
from memorability.scoring.unlike import Surroundings, is_tuneless

SENTENCES = [
    "Our offices are closed today. Please call again tomorrow.",
    "The next train leaves from platform four at half past nine.",
    "Add the flour, stir well, and leave it for an hour.",
]


def tunes(rng, make, count, **options):
    for index in range(count):
        pitches = rng.integers(50, 78) + rng.choice(SCALE, rng.integers(4, 10))
        yield make(pitches, rng.uniform(0.25, 0.45), list(VOICES)[index % len(VOICES)], **options)


def hums(rng):
    time = np.arange(3 * RATE) / RATE
    for hertz, count in [(50, 20), (60, 5), (100, 10), (120, 30), (220, 1), (440, 1), (1000, 1)]:
        hum = 0.1 * sum(np.sin(2 * np.pi * hertz * n * time) / n for n in range(1, count + 1))
        yield from (hum, hum + 0.03 * noise(rng, 3))


def speech():
    with tempfile.TemporaryDirectory() as folder:
        for voice in ("en", "en+f3", "en-us+m3", "de+f2", "fr"):
            for sentence in SENTENCES:
                subprocess.run(
                    ["espeak-ng", "-v", voice, "-w", f"{folder}/a.wav", sentence], check=True
                )
                yield decode(Path(folder, "a.wav"), rate=RATE)


def kinds(music):
    rng = np.random.default_rng(0)
    windows = [one.clip for file in music for one in pieces(file, hop_s=5, engine="pedalboard")]
    yield "music, 5 s windows", windows
    for seconds in (2, 0.5):
        yield f"music, cut to {seconds} s", [one[: round(seconds * RATE)] for one in windows[::2]]
    yield "synthesised melodies, dry", tunes(rng, melody, 30)
    yield "synthesised melodies with vibrato", tunes(rng, melody, 15, vibrato=0.3)
    yield "synthesised arrangements", tunes(rng, lambda *tune: arranged(rng, *tune), 15)
    yield "sines and hums", hums(rng)
    yield "noise", [noise(rng, s, slope) for s in (1, 3, 5) for slope in (0, 0.5, 1)]
    yield "synthesised speech", speech()


def judged(scorer, excerpt):
    clip = prepare(excerpt.astype(np.float32), name="", fit="natural")
    heard = scorer.hear(Piece(0, CLIP_SECONDS, clip))
    return heard.window.unusual, heard.distance > scorer.surroundings.furthest


def study(whole):
    """The study's clips on the first repeat's folds: all, and then the far and the marked ones."""
    clips = read_clips(Path("results/labels.csv"), Path("results/folds.csv"))
    data = load_dataset(Path(f"results/features/{whole.table}.parquet"), clips)
    by_clip = {"index": data.clips["clip_id"]}
    held_out = read_csv(Path("results/predictions/best_recognition.csv")).query("repeat == 0")
    held_out = held_out.set_index("clip_id").reindex(**by_clip)
    described = pd.read_parquet("results/features/melody.parquet").set_index("clip_id")
    tuneless = described.reindex(**by_clip).apply(is_tuneless, axis=1).to_numpy()
    far, beyond = np.zeros((2, len(held_out)), bool)
    for test in held_out.groupby("fold").indices.values():
        others = Surroundings.of(whole.table, np.delete(data.x, test, axis=0), whole.spans)
        distances = np.array([others.distance(data.x[[index]]) for index in test])
        far[test], beyond[test] = distances > others.far, distances > others.furthest
    errors, marked = (held_out["y_true"] - held_out["y_pred"]).abs().to_numpy(), far & tuneless
    for name, rows in {"all": ~np.zeros_like(far), "far out": far, "marked": marked}.items():
        if rows.any():
            means = (one[rows].mean() for one in (marked, beyond, errors))
            yield f"the study's clips, {name}", rows.sum(), *means


def main(music):
    scorer = Scorer(load_model())
    rows = list(study(scorer.surroundings))
    for name, excerpts in kinds(music):
        marks = [judged(scorer, one) for one in progress(list(excerpts), name)]
        rows.append((name, len(marks), *np.mean(marks, axis=0), np.nan))
    table = pd.DataFrame(rows, columns=["audio", "n", "marked", "extrapolated", "mean_error"])
    write_csv(Path("results/unlike_audio.csv"), table.round(3))


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
