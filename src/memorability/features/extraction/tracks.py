"""Describe a whole track: the mean of an extractor's rows over its 5 s windows."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from memorability.audio.format import CLIP_SECONDS, RATE, Fit
from memorability.audio.rubberband import Engine, shift
from memorability.audio.windows import pieces
from memorability.errors import AudioError
from memorability.features.extraction.base import KEYS, Clip, Extractor


def describe_track(
    extractor: Extractor,
    clip_id: str,
    path: Path,
    *,
    engine: Engine = "pedalboard",
    fit: Fit = "stretch",
    shifts: Sequence[int] = (0,),
) -> pd.DataFrame:
    described = []
    for piece in pieces(path, hop_s=CLIP_SECONDS, engine=engine, fit=fit):
        shifted = {step: shift(piece.clip, step, rate=RATE, engine=engine) for step in shifts}
        described.append(extractor(Clip(clip_id, shifted)))
    if not described:
        raise AudioError(f"{path}: it is silent")
    first = described[0]
    keys = [name for name in KEYS if name in first]
    values = [rows.drop(columns=keys).to_numpy() for rows in described]
    mean = sum(one.astype(float) for one in values) / len(values)
    pooled = first[keys].join(
        pd.DataFrame(mean, first.index, first.columns.drop(keys), dtype=values[0].dtype)
    )
    pooled.attrs = first.attrs
    return pooled
