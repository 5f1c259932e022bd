"""Mood from MFCC statistics, learnt on emoMusic (Soleymani et al., 2013). A stand-in for PMEmo.

The training descriptors are those that Choi et al. (2017) published for 29 s of each song.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from memorability.audio.format import Audio
from memorability.core.downloads.assets import fetch
from memorability.features.extraction.base import resample
from memorability.features.extraction.spectral import mfcc
from memorability.features.parts.mood.regression import LinearMood, fit_mood
from memorability.study.params.features import HandcraftedOptions

RATE = 12_000
# Of the 120 published values, two kinds do not carry over to short, levelled clips: the mean of
# MFCC 0 is loudness, and the mean of a difference shrinks with the audio's length.
_KEPT = np.r_[1:40, 60:80, 100:120]


def describe(segments: Audio) -> NDArray:
    """(segments, samples) to (segments, 79)."""
    coefficients = mfcc(resample(segments, RATE), rate=RATE)
    tracks = [np.diff(coefficients, order) for order in range(3)]
    statistics = [measure(track, axis=-1) for track in tracks for measure in (np.mean, np.std)]
    return np.concatenate(statistics, axis=1)[:, _KEPT]


def training_data(options: HandcraftedOptions) -> tuple[NDArray, NDArray]:
    labels = pd.read_csv(fetch("emomusic/emoMusic.csv"))
    features = np.load(fetch("emomusic/emoMusic_mfcc.npy"), allow_pickle=False)
    return features[:, _KEPT], labels[["label_valence", "label_arousal"]].to_numpy()


def estimator(model: LinearMood) -> Callable[[Audio], NDArray]:
    return lambda segments: model.predict(describe(segments))


def load(options: HandcraftedOptions) -> Callable[[Audio], NDArray]:
    return estimator(fit_mood(*training_data(options)))
