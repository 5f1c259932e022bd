"""What users wait for, each from a cold process. These have a target and no baseline."""

import statistics

import numpy as np
import soundfile

from benchmarks import harness


def _median(folder, *words):
    return statistics.median(harness.command(folder, *words) for _ in range(3))


def measure():
    """Yield the work, its seconds and its target."""
    with harness.ytmm_project() as folder:
        yield "fresh clone to all tables", harness.command(folder, "run", "--cores", "8"), 180
        yield "run with nothing to do", _median(folder, "run"), 5
        yield "--help", _median(folder, "--help"), 0.3
        # The encoder's work does not depend on what it hears.
        noise = np.random.default_rng(0).uniform(-0.5, 0.5, (240 * 44_100, 2))
        soundfile.write(folder / "clip.flac", noise[: 5 * 44_100], 44_100)
        soundfile.write(folder / "song.flac", noise, 44_100)
        yield "predict, one clip", _median(folder, "predict", "clip.flac"), 4
        yield "predict, a 4-minute song", _median(folder, "predict", "song.flac"), 15
