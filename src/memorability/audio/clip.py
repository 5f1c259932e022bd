"""Turn an excerpt into a clip: 5 s long, pitch kept, -20 dBFS RMS.

`fit="stretch"` does as the study did. `fit="natural"` drops what surrounds the sound and keeps its
tempo: a short one is looped and a long one abridged. Stretching did worse at most lengths.
`fit="none"` only sets the level.
"""

import numpy as np

from memorability.audio.format import (
    CLIP_SECONDS,
    LEVEL_DBFS,
    LONGEST_S,
    RATE,
    SHORTEST_S,
    SHORTEST_STRETCHED_S,
    Audio,
    Fit,
)
from memorability.audio.rubberband import Engine, stretch
from memorability.audio.trim import sound_span
from memorability.errors import AudioError

SILENCE_DBFS = -80
# Anything briefer is a click. Trimming may leave less than `SHORTEST_S` of a sting that dies away.
SHORTEST_SOUND_S = 0.1
# A codec can smear a clip's ends by this much, which is simply cut off.
_SPARE_S = 0.1
_FADE_S = 0.005
_LONGEST_LEAD_S = 0.2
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


def kept_span(excerpt: Audio, fit: Fit, *, rate: int = RATE) -> tuple[int, int]:
    """Where the samples that become the clip start and end."""
    return sound_span(excerpt, rate=rate) if fit == "natural" else (0, len(excerpt))


def prepare(
    excerpt: Audio,
    *,
    name: str,
    rate: int = RATE,
    engine: Engine = "pedalboard",
    fit: Fit = "stretch",
) -> Audio:
    """Fit and level an excerpt. The result is float and may peak above 1: nothing clips."""
    sound = excerpt[slice(*kept_span(excerpt, fit, rate=rate))]
    check(sound, len(excerpt), name=name, rate=rate, fit=fit)
    return fitted(sound, rate=rate, engine=engine, fit=fit)


def check(sound: Audio, whole: int, *, name: str, rate: int = RATE, fit: Fit) -> None:
    """Refuse what was kept of an excerpt of `whole` samples, if it cannot become a clip."""
    seconds, shortest = len(sound) / rate, SHORTEST_STRETCHED_S if fit == "stretch" else SHORTEST_S
    if whole / rate < shortest - 0.01 or seconds > LONGEST_S + 0.01:
        raise AudioError(
            f"{name}: it is {whole / rate:.2f} s long; a clip needs {shortest:g} to {LONGEST_S:g} s"
        )
    if not has_sound(sound, rate=rate, fit=fit):
        raise AudioError(f"{name}: it is silent{'' if is_silent(sound) else ', but for a click'}")


def has_sound(sound: Audio, *, rate: int = RATE, fit: Fit) -> bool:
    # A constant signal rings at both ends once it is resampled or coded.
    edge = round(SHORTEST_SOUND_S / 2 * rate) if fit == "natural" else 0
    return len(sound) > 2 * edge and not is_silent(sound[edge : len(sound) - edge])


def fitted(sound: Audio, *, rate: int = RATE, engine: Engine, fit: Fit) -> Audio:
    length = CLIP_SECONDS * rate
    if fit == "stretch":
        sound = stretched(sound, length, rate=rate, engine=engine)
    elif fit == "natural":
        change = abridged if is_long(sound, rate=rate) else looped
        sound = change(centred(sound), length, rate=rate)
    return levelled(sound)


def is_long(sound: Audio, *, rate: int = RATE) -> bool:
    return len(sound) > (CLIP_SECONDS + _SPARE_S) * rate


def centred(sound: Audio) -> Audio:
    return sound - np.float32(sound.mean(dtype=np.float64))


def looped(sound: Audio, length: int, *, rate: int = RATE) -> Audio:
    """Played again and again, at most twice a second."""
    rest = max(0, round(SHORTEST_S * rate) - len(sound))
    # Many of the study's clips open with a moment of silence, and get it back here. The lead
    # tapers off for shorter sounds, so that no length lies at a jump.
    missing = length - len(sound)
    lead = max(0, min(missing, round(2 * _LONGEST_LEAD_S * rate) - missing))
    return np.resize(np.pad(_faded(sound, rate), (lead, rest)), length)


def abridged(sound: Audio, length: int, *, parts: int = 3, rate: int = RATE) -> Audio:
    """Evenly spaced parts at their own tempo, from the sound's opening to its end."""
    each = -(-length // parts)
    starts = np.linspace(0, len(sound) - each, parts).astype(int)
    return np.concatenate([_faded(sound[start : start + each], rate) for start in starts])[:length]


def _faded(sound: Audio, rate: int) -> Audio:
    """So that a seam does not click."""
    steps = np.arange(len(sound), dtype=np.float32)
    return sound * np.minimum(1, np.minimum(steps, steps[::-1]) / (_FADE_S * rate))


def stretched(
    sound: Audio, length: int, *, rate: int = RATE, engine: Engine = "pedalboard"
) -> Audio:
    if len(sound) != length:
        # Rubber Band hears onsets in a noiseless synthetic tone, and detunes it. Dither stops that.
        noise = np.random.default_rng(0).standard_normal(len(sound), np.float32)
        sound = sound + noise * (_DITHER * sound.std())
    return stretch(sound, length, rate=rate, engine=engine)


def levelled(samples: Audio) -> Audio:
    rms = np.sqrt(np.mean(np.square(samples, dtype=np.float64)))
    return samples * np.float32(10 ** (LEVEL_DBFS / 20) / rms)
