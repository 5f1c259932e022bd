"""Sounds made from nothing, for measurements and pictures."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import fftconvolve

from memorability.audio.format import RATE

SCALE = np.array([0, 2, 4, 7, 9, 12, 14, 16])
# The strength of each harmonic, and the seconds in which a note dies away.
VOICES: dict[str, tuple[Sequence[float] | NDArray, float]] = {
    "sine": ([1], 1.0),
    "bell": ([1, 0.1, 0.4, 0, 0.2], 0.6),
    "pluck": ([1, 0.5, 0.3, 0.2, 0.1], 0.25),
    "saw": (1 / np.arange(1, 16), 0.8),
    "square": (np.arange(1, 16) % 2 / np.arange(1, 16), 0.5),
}


def note(pitch: float, seconds: float, voice: str, *, vibrato: float = 0.0) -> NDArray:
    """`pitch` is a MIDI number, and `vibrato` its swing in semitones."""
    harmonics, decay_s = VOICES[voice]
    time = np.arange(round(seconds * RATE)) / RATE
    hertz = 440 * 2 ** ((pitch - 69 + vibrato * np.sin(2 * np.pi * 5.5 * time)) / 12)
    phase = 2 * np.pi * hertz.cumsum() / RATE
    partials = [
        peak * np.sin(n * phase) for n, peak in enumerate(harmonics, 1) if n * hertz[0] < 1e4
    ]
    edges = np.minimum(1, np.minimum(time, time[::-1]) / 0.005)
    return 0.2 * sum(partials) * np.exp(-time / decay_s) * edges


def melody(pitches: NDArray | list, note_s: float, voice: str, *, vibrato: float = 0.0) -> NDArray:
    return np.concatenate([note(pitch, note_s, voice, vibrato=vibrato) for pitch in pitches])


def marimba(pitches: NDArray) -> NDArray:
    """A struck bar: its overtone lies two octaves up, and dies away sooner."""
    time = np.arange(round(0.35 * RATE)) / RATE
    overtone = (
        0.3 * np.exp(-time / 0.06) * melody(pitches + 24, 0.35, "sine").reshape(-1, len(time))
    )
    bar = np.exp(-time / 0.3) * melody(pitches, 0.35, "sine").reshape(-1, len(time))
    return (bar + overtone).ravel()


def noise(rng: Generator, seconds: float, slope: float = 0.0) -> NDArray:
    """Its amplitude falls with frequency to the power of `slope`: 0.5 is pink."""
    count = round(seconds * RATE)
    hertz = np.maximum(np.fft.rfftfreq(count, 1 / RATE), 20)
    samples = np.fft.irfft(np.fft.rfft(rng.normal(size=count)) / hertz**slope, count)
    return 0.1 * samples / samples.std()


def arranged(
    rng: Generator,
    pitches: NDArray,
    note_s: float,
    voice: str,
    *,
    bass: float = 1.0,
    drums: float = 1.0,
) -> NDArray:
    """A melody over a bass, chords and drums, in a room."""
    lead, root = melody(pitches, note_s, voice), 36 + pitches[0] % 12
    time = np.arange(len(lead)) / RATE
    low = np.resize(melody([root, root + 7], 2 * note_s, "saw"), len(lead))
    chord = sum(note(root + 24 + step, 4 * note_s, "saw", vibrato=0.1) for step in (0, 4, 7))
    since = time % (2 * note_s)
    kick = np.sin(2 * np.pi * 55 * since) * np.exp(-since / 0.07)
    hat = noise(rng, len(lead) / RATE, 0.25) * np.exp(-(time % note_s) / 0.04)
    dry = lead + bass * (low + 0.3 * np.resize(chord, len(lead))) + drums * (0.4 * kick + hat)
    room = noise(rng, 1, 0.3) * np.exp(-np.arange(RATE) / RATE / 0.2)
    return 0.5 * (dry + 0.1 * fftconvolve(dry, room)[: len(dry)])
