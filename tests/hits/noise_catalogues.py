"""Catalogues in which popularity has nothing to do with the features, but a leak would say so."""

import string

import numpy as np
import pandas as pd

VERSIONS = ["", " - Single Version", " (2011 Remaster)", " [Live]"]
KINDS = ["credits", "lists and no titles", "titles alone", "features alone"]


def noise(seed, songs=300, width=12):
    """Each song has one to four copies, with nearly its features and popularity.

    Where artists are named, each has a sound and a following of its own, and a third of the songs
    are duets that mix both.
    """
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    named = kind in KINDS[:2]
    bands = rng.normal(size=(songs // 5, 1 + width)) * named
    rows = []
    for _ in range(songs):
        cast = rng.choice(len(bands), 1 + (rng.random() < 1 / 3), replace=False)
        song = bands[cast].mean(axis=0) + 0.6 * rng.normal(size=1 + width)
        names = [f"Band {number}" for number in cast]
        artist = " Featuring ".join(names) if kind == "credits" else str(names)
        title = "".join(rng.choice(list(string.ascii_lowercase), 10))
        # Where titles alone give copies away, the features do not.
        blur = 0.4 if kind == "titles alone" else 0.05
        for version in VERSIONS[: rng.integers(1, 5)]:
            popularity, *features = (song + blur * rng.normal(size=1 + width)).round(4)
            row = {"title": title + version, "artist": artist, "popularity": popularity}
            rows.append(row | {f"feature_{at}": value for at, value in enumerate(features)})
    dropped = ["artist"] * (not named) + ["title"] * (kind in KINDS[1::2])
    return pd.DataFrame(rows).drop(columns=dropped).sample(frac=1, random_state=seed)
