"""Give an extractor a prepared clip, with its pitch-shifted copies. Each copy is made once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from memorability.audio import rubberband
from memorability.audio.format import RATE
from memorability.core.code_digest import code_digest
from memorability.core.files import digest, replacing
from memorability.features.extraction.base import Clip


def load_clip(
    clip_id: str, file: Path, shifts: Sequence[int], *, engine: rubberband.Engine, copies: Path
) -> Clip:
    """`copies` is a folder for this clip's samples alone."""
    samples, _ = soundfile.read(file, dtype="float32")
    folder = copies / digest(code_digest(["audio.rubberband"]), engine)
    shifted = {}
    for step in shifts:
        path = folder / f"{step:+d}.npy"
        if step and not path.is_file():
            with replacing(path) as scratch:
                np.save(scratch, rubberband.shift(samples, step, rate=RATE, engine=engine))
        shifted[step] = np.load(path) if step else samples
    return Clip(clip_id, shifted)
