import socket
import string

import numpy as np
import pandas as pd
import pooch
import pytest
import soundfile
import typer
from typer.testing import CliRunner

from memorability.cli.hits import hits
from memorability.hits.report import page


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """No download starts, and no earlier one is found."""

    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run `memorability hits` in a working folder, with two halvings, and give what it prints."""
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(hits)

    def command(*arguments, figures=False):
        with monkeypatch.context() as patch:
            if not figures:  # drawing takes most of a small run's time
                patch.setattr(page, "save_figure", blank_figure)
            words = ["--splits", "2", *map(str, arguments)]
            return CliRunner().invoke(app, words, catch_exceptions=False).output

    return command


def blank_figure(_, stem):
    for suffix in (".png", ".pdf"):
        stem.with_suffix(suffix).touch()


@pytest.fixture
def songs():
    """A generated catalogue in which popularity and `loud` follow the features, and `odd` not."""
    rng = np.random.default_rng(0)
    count = 240
    features = rng.normal(size=(count, 3)).round(3)
    return pd.DataFrame(
        {
            "id": [f"{row:05d}" for row in range(count)],
            "title": ["".join(rng.choice(list(string.ascii_lowercase), 9)) for _ in range(count)],
            "popularity": np.exp(8 + features[:, 0] + 0.2 * rng.normal(size=count)).astype(int),
            "label_loud": (features[:, 1] > 0.3).astype(int),
            "label_odd": rng.integers(2, size=count),
            **{f"feature_{name}": column for name, column in zip("abc", features.T, strict=True)},
        }
    )


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """A working folder with songs.csv and 44 tunes, whose `high` label is their register.

    It gives the function that makes a tune.
    """
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    time = np.arange(1500) / 8000

    def tune(high):
        pitches = rng.uniform(200, 400, (16, 1)) * (1 + 4 * high)
        notes = np.sin(2 * np.pi * pitches * time) * np.exp(-12 * time)
        return 0.3 * notes.ravel() + 0.0005 * rng.normal(size=notes.size)

    table = pd.DataFrame({"file": [f"-{row}.wav" for row in range(44)], "label_high": [0, 1] * 22})
    for file, high in table.itertuples(index=False):
        soundfile.write(f"./{file}", tune(high), 8000)
    table.to_csv("songs.csv", index=False)
    return tune
