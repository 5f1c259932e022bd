import socket
import string

import numpy as np
import pandas as pd
import pooch
import pytest
import soundfile


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """No download starts, and no earlier one is found."""

    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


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
    """A working folder with songs.csv and 44 files, whose `high` label is their pitch."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    time = np.arange(3 * 8000) / 8000
    table = pd.DataFrame({"file": [f"-{row}.wav" for row in range(44)], "label_high": [0, 1] * 22})
    for file, high in table.itertuples(index=False):
        tone = np.sin(2 * np.pi * rng.uniform(200, 220) * (1 + 4 * high) * time)
        soundfile.write(f"./{file}", 0.3 * tone + 0.01 * rng.normal(size=len(time)), 8000)
    table.to_csv("songs.csv", index=False)
    return tmp_path
