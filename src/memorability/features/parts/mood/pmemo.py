"""Valence and arousal from a linear SVR on PMEmo 2019 (Zhang et al., ICMR 2018).

PMEmo ships the 6,373 functionals of openSMILE's IS13 ComParE set for each song's chorus. The
same set is computed here for each segment.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from memorability.audio.format import Audio
from memorability.errors import AssetError
from memorability.features.extraction.base import resample
from memorability.features.parts.mood.regression import fit_mood
from memorability.features.parts.optional import require
from memorability.study.params.features import HandcraftedOptions

RATE = 44_100
ID, TARGETS = "musicId", ["Valence(mean)", "Arousal(mean)"]
FEATURES_FILE = "features/static_features.csv"
ANNOTATIONS_FILE = "annotations/static_annotations.csv"
FEWEST_SONGS = 10
SOURCE = "https://drive.google.com/drive/folders/1qDk6hZDGVlVXgckjLq9LvXLZ9EgK9gw0"
_FULL_SCALE = 32_767 / 32_768
_NAMES_THAT_MUST_AGREE = 0.9


def load(options: HandcraftedOptions) -> Callable[[Audio], NDArray]:
    model, smile = fit_mood(*training_data(options)), open_smile()
    return lambda segments: model.predict(np.stack([describe(smile, one) for one in segments]))


def open_smile() -> Any:
    require("opensmile")
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet.IS13, opensmile.FeatureLevel.Functionals)


def describe(smile: Any, segment: Audio) -> NDArray:
    """One segment's functionals."""
    audio = resample(segment, RATE)
    # openSMILE casts to 16 bits, where a peak above full scale would wrap around.
    audio /= max(1, np.abs(audio).max() / _FULL_SCALE)
    return smile(audio, RATE).ravel()


def training_data(options: HandcraftedOptions) -> tuple[NDArray, NDArray]:
    """Functionals (songs, 6373) and valence and arousal (songs, 2) of the annotated songs."""
    folder = Path(str(options.pmemo_folder))
    annotations = _read(folder / ANNOTATIONS_FILE, TARGETS)
    features = _read(folder / FEATURES_FILE)
    _check_names(folder / FEATURES_FILE, list(features.columns))
    if len(lacking := annotations.index.difference(features.index)):
        raise _refusal(folder / FEATURES_FILE, f"it lacks the annotated song {lacking[0]}")
    if len(annotations) < FEWEST_SONGS:
        raise _refusal(folder / ANNOTATIONS_FILE, f"it has fewer than {FEWEST_SONGS} songs")
    return features.loc[annotations.index].to_numpy(float), annotations.to_numpy(float)


def _read(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """A table of finite numbers, by song."""
    try:
        table = pd.read_csv(path, low_memory=False).set_index(ID)
        table = table[columns] if columns else table
    except (OSError, ValueError, KeyError) as error:
        raise _refusal(path, f"it is missing or unreadable ({error})") from error
    text = table.select_dtypes(exclude="number").columns
    table[text] = table[text].apply(pd.to_numeric, errors="coerce")
    for row, column in np.argwhere(~np.isfinite(table.to_numpy(float)))[:1]:
        raise _refusal(f"{path}, row {row + 2}", f"{table.columns[column]} is not a number")
    for row in np.flatnonzero(table.index.duplicated())[:1]:
        raise _refusal(f"{path}, row {row + 2}", f"the song {table.index[row]} is there twice")
    return table


def _check_names(path: Path, names: list[str]) -> None:
    """Columns pair up by position: openSMILE has renamed some since PMEmo was made."""
    ours = open_smile().feature_names
    # Its version 2 wrote pcm_fftMag_mfcc where version 3 writes mfcc.
    agreeing = sum(theirs.endswith(name) for theirs, name in zip(names, ours, strict=False))
    if len(names) != len(ours) or agreeing < _NAMES_THAT_MUST_AGREE * len(ours):
        raise _refusal(path, f"its columns are not the {len(ours):,} of IS13 ComParE, in order")


def _refusal(place: Path | str, cause: str) -> AssetError:
    return AssetError(
        f"{place}: {cause}. Get PMEmo 2019 from {SOURCE}, unpack it, and name its folder as "
        "features.handcrafted.pmemo_folder."
    )
