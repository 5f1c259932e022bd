"""Tunes with ratings that follow a rule, and a study's first stages run in this process."""

from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import soundfile
from signals import tune
from typer.testing import CliRunner

from memorability.audio.format import RATE
from memorability.cli import app
from memorability.core.tables import read_csv
from memorability.features.extraction import recipes
from memorability.stages import clips, labels
from memorability.study.inputs import study_entries
from memorability.study.notes import listed_relations
from memorability.study.params.load import load_params


def melody(seed, seconds, *, note_s=0.25, lowest=57):
    pitches = lowest + np.random.default_rng(seed).integers(0, 13, int(seconds / note_s) + 1)
    return tune(pitches, note_s)[: round(seconds * RATE)]


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE)


def rated_tracks(folder, count, seconds, *, seed=0):
    """Each track is a 5 s opening that says nothing, and then a random tune.

    The rule: calmness runs from 1 to 5 as the tune's notes last 0.12 to 0.6 s, and brightness as
    its lowest note rises from MIDI 45 to 81.
    """
    rng, rows = np.random.default_rng(seed), []
    for index in range(count):
        calm, bright, name = *rng.uniform(0, 1, 2), f"audio/track{index:02}.flac"
        opening = melody([seed, index, 0], 5)
        options = {"note_s": 0.12 + 0.48 * calm, "lowest": 45 + round(36 * bright)}
        rest = melody([seed, index, 1], rng.uniform(*seconds) - 5, **options)
        write(folder / name, np.concatenate([opening, rest]))
        rows.append((name, round(1 + 4 * calm, 1), round(1 + 4 * bright, 1)))
    table = pd.DataFrame(rows, columns=["file", "Calmness", "Brightness"])
    table.to_csv(folder / "clips.csv", index=False)
    return table


def scored(count=12, **columns):
    """A manifest's rows, whose audio need not exist."""
    rows = {"file": [f"{index}.wav" for index in range(count)], "score": np.arange(count) / count}
    return pd.DataFrame(rows | columns)


def init(folder, options="", table=None, manifest="clips.csv"):
    """The parameters of the new project `study`, and what `init` printed. DVC is left out."""
    if table is not None:
        table.to_csv(folder / manifest, index=False)
    with chdir(folder), patch("memorability.projects.create._start_dvc"):
        command = f"init study --manifest {manifest} {options}"
        printed = CliRunner().invoke(app, command, catch_exceptions=False).output
    return load_params(folder / "study/params.yaml"), printed


def prepare(folder):
    with chdir(folder / "study"):
        params = load_params()
        entries = [recipes.as_sourced(one, params.audio) for one in study_entries(params.data)]
        shared = {"audio": params.audio, "spleeter": params.handcrafted}
        manifest, sources, part = Path(params.data.clips), Path("sources.json"), Path("part.json")
        clips.acquire(
            manifest=manifest,
            sources=sources,
            entries=entries,
            recipe=recipes.clips_recipe(params, entries),
            needed_for=[],
            afresh=False,
            **shared,
        )
        clips.cut(sources=sources, records=part, part="0of1", **shared)
        clips.list_clips(
            manifest=manifest,
            sources=sources,
            parts=[part],
            clips=Path("results/features/clips.json"),
            receipt=Path("receipt.json"),
            allow_missing=False,
        )


def label(folder):
    """The labels by id, with each clip's folds as a tuple, and its group."""
    with chdir(folder / "study"):
        params = load_params()
        names = "labels", "folds", "consistency", "ceilings"
        files = {name: Path(f"results/{name}.csv") for name in names}
        labels.label(
            **files, data=params.data, targets=[], listed=listed_relations(), cv=params.cv, seed=0
        )
        by_clip = read_csv(files["folds"]).groupby("clip_id")
        table = read_csv(files["labels"]).set_index("clip_id")
    return table.assign(folds=by_clip["fold"].agg(tuple), group=by_clip["group"].first())
