"""MUSIFEAST-17: 356 instrumental clips of 30 s, each with six mean ratings from 1 to 5.

Van der Walle, Wu, Margulis and Jakubowski, Behavior Research Methods 57(7), 2025. The ratings are
their participants', under CC0. The clips are commercial music, shared for non-commercial research.
"""

from pathlib import Path

import pandas as pd

from memorability.core.downloads.assets import Asset, fetch, registry
from memorability.core.tables import read_csv, write_csv
from memorability.features.extraction.cache import Sound
from memorability.resources import project_file
from memorability.study.params.study import Data

RATINGS = ["valence", "arousal", "style_familiarity", "clip_familiarity", "enjoyment", "contrast"]
_TABLE = "musifeast/MUSIFEAST17_all.csv"
_CLIPS = "data/musifeast/clips.csv"


def as_study(folder: Path) -> Data:
    """Write the published table there, as a manifest like any user's."""
    names = {"CLIP_NAME": "clip_id", "ARTIST": "artist"}
    names |= {f"{name}_M": name for name in RATINGS} | {f"{x}_SD": f"{x}_sd" for x in RATINGS}
    published = pd.read_csv(fetch(_TABLE), usecols=list(names)).rename(columns=names)
    counts = read_csv(project_file(_CLIPS))[["clip_id", "n_raters"]]
    write_csv(folder / "clips.csv", published.merge(counts, on="clip_id"))
    return Data(name="MUSIFEAST-17", clips=str(folder / "clips.csv"), ratings=RATINGS)


def sounds() -> list[Sound]:
    """Each is downloaded only when an extractor has to hear it."""
    root = registry()[_TABLE].url.rpartition("/data/")[0]
    return [
        Sound(name, Asset(f"musifeast/stimuli/{name}.mp3", f"{root}/stimuli/{name}.mp3", sha), sha)
        for name, sha in read_csv(project_file(_CLIPS))[["clip_id", "sha256"]].to_numpy()
    ]
