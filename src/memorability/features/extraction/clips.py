"""What an extractor hears: a prepared clip with its pitch-shifted copies, or a track's windows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.audio.format import Audio
from memorability.audio.rubberband import Engine, shift
from memorability.core.files import replacing
from memorability.features.extraction.base import KEYS, Clip


def with_shifts(
    clip_id: str,
    samples: Audio,
    rate: int,
    shifts: Sequence[int],
    engine: Engine,
    kept: Path | None,
) -> Clip:
    """`kept` is a folder for these samples' copies alone, so that each is made once."""

    def copy(step: int) -> Audio:
        if kept and (file := kept / f"{step:+d}.npy").is_file():
            return np.load(file)
        shifted = shift(samples, step, rate=rate, engine=engine)
        if kept:
            with replacing(file) as scratch:
                np.save(scratch, shifted)
        return shifted

    return Clip(clip_id, {step: copy(step) if step else samples for step in shifts}, rate)


class TrackMean:
    """A whole track's rows: the mean of its windows' rows, which are added one at a time."""

    def __init__(self) -> None:
        self.total: np.ndarray | float = 0.0
        self.count = 0

    def add(self, rows: pd.DataFrame) -> None:
        self.keys = [name for name in KEYS if name in rows]
        self.last, self.values = rows, rows.drop(columns=self.keys).to_numpy()
        self.total, self.count = self.total + self.values.astype(float), self.count + 1

    def rows(self) -> pd.DataFrame:
        mean = np.asarray(self.total / self.count, self.values.dtype)
        names = self.last.columns.drop(self.keys)
        pooled = self.last[self.keys].join(pd.DataFrame(mean, self.last.index, names))
        pooled.attrs = self.last.attrs
        return pooled
