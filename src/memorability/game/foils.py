"""Made-up sounds to play between the candidates of a listener test."""

import numpy as np
from scipy.signal import fftconvolve

from memorability.audio.samples import Audio
from memorability.game.design import LISTENING_RATE

_SCALES = ((0, 2, 4, 7, 9), (0, 3, 5, 7, 10), (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10))
_PARTIALS = np.arange(1, 9)


def foil(seconds: float, rng: np.random.Generator) -> Audio:
    """A motif in a key, register, rhythm and timbre of its own, perhaps over a chord or drums."""
    length = round(seconds * LISTENING_RATE)
    time, sound = np.arange(length) / LISTENING_RATE, np.zeros(length)
    steps = rng.choice([1, 1, 2, 3], rng.integers(2, round(4 + 2 * seconds)))
    starts = (np.cumsum([0, *steps]) / steps.sum() * rng.uniform(0.5, 0.8) * length).astype(int)
    scale, key = _SCALES[rng.integers(len(_SCALES))], rng.uniform(50, 76)
    degrees = np.cumsum(rng.choice([-3, -2, -1, 0, 1, 2, 3], len(starts)))
    pitches = key + np.take(scale, degrees % len(scale)) + 12 * (degrees // len(scale)).clip(-1, 1)
    # From a plain tone to a buzz, and from a string to a bell.
    timbre = rng.uniform(0.1, 1, len(_PARTIALS)) / _PARTIALS ** rng.uniform(0.7, 3)
    ratios = _PARTIALS ** rng.choice([1, 1, rng.uniform(1.05, 1.25)])
    attack_s, decay_s = rng.choice([0.003, 0.01, 0.06]), rng.uniform(0.08, 0.5)
    drum = rng.choice([0, 0, 0.3, 0.8]) * np.exp(-time / rng.uniform(0.01, 0.06))

    def tone(pitch: float, times: np.ndarray) -> np.ndarray:
        hertz = 440 * 2 ** ((pitch - 69) / 12) * ratios
        weights = timbre / np.linalg.norm(timbre) * (hertz < LISTENING_RATE / 3)
        return weights @ np.sin(2 * np.pi * np.outer(hertz, times))

    for start, pitch in zip(starts, pitches, strict=True):
        ringing_s = max(decay_s, seconds / 10) if start == starts[-1] else decay_s
        times = time[: min(length - start, round(6 * ringing_s * LISTENING_RATE))]
        note = tone(pitch, times) * np.minimum(1, times / attack_s) * np.exp(-times / ringing_s)
        sound[start : start + len(note)] += note + drum[: len(note)] * rng.normal(size=len(note))
    if level := rng.choice([0, 0.1, 0.2]):
        chord = sum(tone(key - 12 + step, time) for step in (0, scale[2], 7))
        sound += level * chord * np.sin(np.pi * (time / seconds) ** 0.4)
    room = rng.normal(size=length) * np.exp(-time / rng.uniform(0.05, 0.4))
    sound += rng.uniform(0, 0.6) * fftconvolve(sound, room / np.linalg.norm(room))[:length]
    return (0.9 * sound / np.abs(sound).max() * np.minimum(1, 10 * time[::-1])).astype(np.float32)
