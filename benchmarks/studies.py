"""Whole runs of the workflow."""

import numpy as np
import pandas as pd

from benchmarks import harness, music
from benchmarks.harness import RELEASE, ROOT, Row

TARGETS = [f"rating_{letter}" for letter in "abcdef"]


def _to_the_end(project, code=ROOT):
    times = harness.run(project, code=code)
    if not (project / "results/model/model.safetensors").exists():
        raise harness.BenchmarkError("the run made no model")
    return times


def fresh_clone():
    with harness.release() as old, harness.ytmm_project(old) as folder:
        baseline = _to_the_end(folder, old)
    with harness.ytmm_project() as folder:
        yield Row("a fresh clone to all tables", _to_the_end(folder), f"commit {RELEASE}", baseline)
        yield Row("a run with nothing to do", harness.run(folder))


def _study(tracks, *options, code=ROOT):
    """Some of MUSIFEAST's tracks of 30 s, with six random ratings each."""
    with harness.scratch() as folder:
        table = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (tracks, len(TARGETS))))
        table = table.set_axis(TARGETS, axis=1).assign(file=music.musifeast(tracks))
        table.to_csv(folder / "clips.csv", index=False)
        words = ["--manifest", "clips.csv", *(f"--target={name}" for name in TARGETS), *options]
        harness.command(folder, "init", "study", *words, code=code)
        return _to_the_end(folder / "study", code)


def rated_tracks(tracks=35):
    """Each side makes what it makes by default. The release's default had the paper's recipe."""
    for count in (tracks, 10 * tracks):
        work, against = f"a study of {count} tracks of 30 s with six targets", f"commit {RELEASE}"
        with harness.release() as old:
            baseline = _study(count, code=old)
        yield Row(work, _study(count), against, baseline)
        yield Row(f"{work}, light", _study(count, "--preset=light"), against, baseline)
