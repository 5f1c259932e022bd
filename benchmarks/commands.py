"""Commands that users wait for, each from a cold process."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import harness, music
from benchmarks.harness import Row, against_release, command

SPOTIFY = (
    "--id uri --title track --popularity target --features danceability,energy,key,loudness,mode,"
    "speechiness,acousticness,instrumentalness,liveness,valence,tempo,duration_ms,time_signature,"
    "chorus_hit,sections"
)


def _in_both(work, *words):
    """Each side has a folder of its own to write in."""

    def measure(code):
        with harness.scratch() as folder:
            return command(folder, *words, code=code)

    return against_release(work, measure)


def predict():
    with harness.scratch() as folder:
        yield Row("--help", command(folder, "--help"))
        for work, seconds in (("one clip", 5), ("a 4-minute song", 240)):
            [file] = music.excerpts(folder, 1, seconds)
            yield _in_both(f"predict, {work}", "predict", file)


def compare(counts=(6, 60)):
    for count in counts:
        with harness.scratch() as folder:
            files = music.excerpts(folder, count, 3)
            times = command(folder, "compare", *files, "--out", "page.html")
            yield Row(f"compare, {count} excerpts of 3 s, with the page", times)
    with harness.scratch() as folder:
        track = music.medley(folder, minutes=15)
        yield Row(
            "compare, a track of 15 minutes", command(folder, "compare", track, "--out=a.html")
        )


def select(counts=(24, 240)):
    for count in counts:
        with harness.scratch() as folder:
            music.excerpts(folder, count, 5)
            times = command(folder, "select", ".", f"--high={count // 4}", f"--low={count // 4}")
            yield Row(f"select, half of {count} clips", times)


def _noise(rows, width):
    return pd.DataFrame(np.random.default_rng(rows).normal(size=(rows, width)).round(4))


def evaluate(widths=(768, 7680)):
    ids = pd.read_csv(harness.ROOT / "results/labels.csv")["clip_id"]
    for width in widths:
        with harness.scratch() as folder:
            table = _noise(len(ids), width).add_prefix("x").set_index(ids)
            table.to_csv(folder / "table.csv")
            times = command(folder, "evaluate", "table.csv", XDG_CACHE_HOME=str(folder))
            yield Row(f"evaluate, a CSV table of {width:,} features, on three targets", times)


def hits(counts=(500, 5000)):
    """One of 15 features carries the popularity, so that there is a model to score with."""
    for count in counts:
        new = count // 10
        table = _noise(count + new, 16).add_prefix("feature_").rename_axis("id")
        popularity = table.pop("feature_15") + table["feature_0"]
        catalogue = table.assign(artist=table.index // 3, popularity=popularity)
        with harness.scratch() as folder:
            catalogue[new:].to_csv(folder / "songs.csv")
            table[:new].to_csv(folder / "new.csv")
            times = command(folder, "hits", "songs.csv", "--score", "new.csv")
            yield Row(f"hits --score, {count:,} made-up titles and {new:,} new ones", times)


def spotify():
    table = Path(os.environ.get("MEMORABILITY_TESTDATA", ""), "spotify-hits-2010s.csv").absolute()
    yield _in_both("hits, 6,398 Spotify titles", "hits", table, *SPOTIFY.split())
