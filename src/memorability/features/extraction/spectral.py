"""librosa's frame-level features, for a batch of signals at once.

Each function gives every row what it would get alone.
"""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import scipy.fft
from numpy.typing import NDArray

from memorability.audio.format import Audio
from memorability.features.extraction.base import resample
from memorability.jit import librosa

PITCH_CLASSES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
FFT_SIZE, HOP = 2048, 512
CHROMA_RATE = 16_000


def chroma(segments: Audio) -> NDArray:
    """Constant-Q chroma, tuned to A 440: (rows, samples) to (rows, 12, frames)."""
    with warnings.catch_warnings():
        # The lowest octaves' filters outlast a 1 s window, and are padded.
        warnings.filterwarnings("ignore", "n_fft=.* is too large")
        return librosa.feature.chroma_cqt(
            y=resample(segments, CHROMA_RATE), sr=CHROMA_RATE, hop_length=HOP, tuning=0.0
        )


def mfcc(segments: Audio, *, rate: int) -> NDArray:
    """(rows, samples) to (rows, 20, frames)."""
    power = np.abs(librosa.stft(segments, n_fft=FFT_SIZE, hop_length=HOP)) ** 2
    # librosa would floor every row 80 dB below the loudest row's peak.
    decibels = np.stack([librosa.power_to_db(_mel_filters(rate) @ row) for row in power])
    return scipy.fft.dct(decibels, axis=1, norm="ortho")[:, :20]


def with_derivatives(tracks: NDArray, names: list[str]) -> pd.DataFrame:
    """Mean and SD over time of (rows, names, frames) and of its first two derivatives."""
    columns: dict[str, NDArray] = {}
    for order, prefix in enumerate(["", "d_", "dd_"]):
        values = librosa.feature.delta(tracks, width=9, order=order) if order else tracks
        columns |= mean_and_sd(values, [prefix + name for name in names])
    return pd.DataFrame(columns)


def mean_and_sd(tracks: NDArray, names: list[str]) -> dict[str, NDArray]:
    """Columns `<name>_mean` and `<name>_sd` from (rows, names, frames)."""
    statistics = {"mean": tracks.mean(axis=-1), "sd": tracks.std(axis=-1)}
    return {
        f"{name}_{kind}": values[:, index]
        for kind, values in statistics.items()
        for index, name in enumerate(names)
    }


@cache
def _mel_filters(rate: int) -> NDArray:
    return librosa.filters.mel(sr=rate, n_fft=FFT_SIZE, n_mels=128)
