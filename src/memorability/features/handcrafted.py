"""The paper's 40 explainable handcrafted (EHC) features, its Table 2."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from memorability.audio.format import RATE, Audio
from memorability.features.extraction.base import Clip, Extractor
from memorability.features.extraction.spectral import (
    FFT_SIZE,
    HOP,
    PITCH_CLASSES,
    chroma,
    mean_and_sd,
)
from memorability.jit import librosa
from memorability.study.params.features import HandcraftedOptions

STEMS = ("vocals", "bass", "drums", "other")
_ONSET_HOP = 256


@dataclass(frozen=True)
class Handcrafted:
    """The features, given the three parts that params.yaml chooses."""

    stems: Callable[[Audio], Audio]
    mood: Callable[[Audio], NDArray]
    tags: Callable[[Clip], dict[str, float]]

    def __call__(self, clip: Clip) -> pd.DataFrame:
        return self.by_segment(clip, length=len(clip.samples)).drop(columns="window")

    def by_segment(self, clip: Clip, *, length: int) -> pd.DataFrame:
        """One row for each shift and half-overlapping segment. Tempo and tags are the clip's."""

        def split(audio: Audio) -> Audio:
            return sliding_window_view(audio, length, axis=-1)[..., :: length // 2, :]

        segments = split(clip.stacked()).reshape(-1, length).copy()
        count = len(segments) // len(clip.shifted)
        levels = np.concatenate(
            [decibels(split(self.stems(copy)).swapaxes(0, 1)) for copy in clip.shifted.values()]
        )
        valence, arousal = self.mood(segments).T
        return pd.DataFrame(
            {
                "shift": np.repeat(list(clip.shifted), count),
                "window": np.tile(np.arange(count), len(clip.shifted)),
                **mean_and_sd(chroma(segments), list(PITCH_CLASSES)),
                "bpm": tempo(clip.samples),
                **mean_and_sd(levels, [f"{stem}_db" for stem in STEMS]),
                **zero_crossings(segments),
                "valence": valence,
                "arousal": arousal,
                **self.tags(clip),
            }
        )


def load_part(options: HandcraftedOptions, part: str) -> Any:
    module = f"memorability.features.parts.{part}.{getattr(options, part)}"
    return importlib.import_module(module).load(options)


def assemble(options: HandcraftedOptions) -> Handcrafted:
    return Handcrafted(*(load_part(options, part) for part in ("stems", "mood", "tags")))


def load(options: HandcraftedOptions) -> Extractor:
    return assemble(options)


def tempo(samples: Audio) -> float:
    """The strongest periodicity of the onsets, in beats a minute, with a prior centred on 120.

    Audio with no beat still gets a plain number, usually near 120. It then means nothing.
    """
    onsets = librosa.onset.onset_strength(y=samples, sr=RATE, hop_length=_ONSET_HOP)
    return float(librosa.feature.tempo(onset_envelope=onsets, sr=RATE, hop_length=_ONSET_HOP)[0])


def decibels(audio: Audio) -> NDArray:
    """Each sample's magnitude in dBFS, floored at -100 and at 80 dB below its signal's peak."""
    magnitude = np.abs(audio)
    floor = np.maximum(1e-4 * magnitude.max(axis=-1, keepdims=True), 1e-5)
    return 20 * np.log10(np.maximum(magnitude, floor))


def zero_crossings(segments: Audio) -> dict[str, NDArray]:
    """librosa's count and frame rates, from one running sum rather than overlapping frames."""
    negative = segments < -1e-10
    crossings = np.pad(negative[:, 1:] != negative[:, :-1], ((0, 0), (1, 0)))
    so_far = np.cumsum(np.pad(crossings, ((0, 0), (FFT_SIZE // 2,) * 2)), axis=1, dtype=np.int32)
    starts = np.arange(0, segments.shape[1] + 1, HOP)
    rates = (so_far[:, starts + FFT_SIZE - 1] - so_far[:, starts]) / FFT_SIZE
    return {
        "zc_count": so_far[:, -1],
        "zc_rate_mean": rates.mean(axis=1),
        "zc_rate_median": np.median(rates, axis=1),
    }
