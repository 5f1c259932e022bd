"""Turn an excerpt into a clip as the study did: 5 s long, pitch kept, -20 dBFS RMS."""

import numpy as np

from memorability.audio.format import CLIP_SECONDS, LEVEL_DBFS, LONGEST_S, RATE, SHORTEST_S
from memorability.audio.rubberband import Engine, stretch
from memorability.audio.samples import Audio
from memorability.errors import AudioError

SILENCE_DBFS = -80
_DITHER = 10 ** (-66 / 20)


def is_silent(samples: Audio) -> bool:
    """Whether the audio, less any constant offset, is too quiet to be more than dither."""
    return bool(samples.std(dtype=np.float64) < 10 ** (SILENCE_DBFS / 20))


def cut(samples: Audio, start_s: float, end_s: float, *, name: str, rate: int = RATE) -> Audio:
    """The excerpt between two times. `name` is what an error calls the audio."""
    seconds = len(samples) / rate
    if end_s > seconds + 0.05:
        raise AudioError(f"{name}: the excerpt ends at {end_s:g} s, the audio at {seconds:.2f} s")
    return samples[round(start_s * rate) : round(end_s * rate)]


def prepare(excerpt: Audio, *, name: str, rate: int = RATE, engine: Engine = "pedalboard") -> Audio:
    """Stretch and level an excerpt. The result is float and may peak above 1: nothing clips."""
    seconds = len(excerpt) / rate
    if not SHORTEST_S - 0.01 <= seconds <= LONGEST_S + 0.01:
        raise AudioError(
            f"{name}: it is {seconds:.2f} s long; a clip needs {SHORTEST_S:g} to {LONGEST_S:g} s"
        )
    if is_silent(excerpt):
        raise AudioError(f"{name}: it is silent")
    if len(excerpt) != CLIP_SECONDS * rate:
        # Rubber Band hears onsets in a noiseless synthetic tone, and detunes it. Dither stops that.
        noise = np.random.default_rng(0).standard_normal(len(excerpt), np.float32)
        excerpt = excerpt + noise * (_DITHER * excerpt.std())
    clip = stretch(excerpt, CLIP_SECONDS * rate, rate=rate, engine=engine)
    rms = np.sqrt(np.mean(np.square(clip, dtype=np.float64)))
    return clip * np.float32(10 ** (LEVEL_DBFS / 20) / rms)
