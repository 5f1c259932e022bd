"""The interface of an extractor.

An extractor is a module of this package, named under `features` in params.yaml, with a function
`load(options) -> Extractor`. `load` does the slow set-up once. The extractor then turns one
`Clip` into rows: `shift`, perhaps `window` or `augmented`, and the features.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import soxr

from memorability.audio.format import RATE, Audio

KEYS = ("clip_id", "shift", "window", "augmented")


@dataclass(frozen=True)
class Clip:
    """A prepared clip. `shifted` maps semitones to audio, and always holds 0."""

    id: str
    shifted: Mapping[int, Audio]
    rate: int = RATE

    @property
    def samples(self) -> Audio:
        return self.shifted[0]

    def stacked(self) -> Audio:
        """All shifts, in the order of `shifted`: (shifts, samples)."""
        return np.stack(list(self.shifted.values()))


Extractor = Callable[[Clip], pd.DataFrame]


def resample(audio: Audio, rate: int, native: int = RATE) -> Audio:
    """Audio of shape (samples,) or (rows, samples), from its `native` rate to `rate`."""
    if audio.ndim > 1:
        return np.stack([resample(row, rate, native) for row in audio])
    return soxr.resample(audio, native, rate)
