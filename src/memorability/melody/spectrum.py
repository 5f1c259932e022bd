"""A clip's partials on a scale of semitones. Pitches are MIDI numbers: middle C is 60."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from memorability.audio.format import RATE, Audio

HOP = 512
FRAMES_A_SECOND = RATE / HOP
# C2 to 7 kHz. What codecs do above that cannot matter.
PITCHES = np.arange(36, 118)
TINY = 1e-9
_STEPS = 3
_FINE_PITCHES = PITCHES[0] + np.arange(-2, _STEPS * len(PITCHES) + 1) / _STEPS
# Each window length, and the pitch at which it takes over wholly: nearly a constant-Q transform.
_WINDOWS = {4096: 54, 2048: 72, 1024: 96}


@dataclass(frozen=True)
class Spectrum:
    """`partials` is (frames, `PITCHES`): square-root amplitudes, less the noise around them."""

    partials: NDArray
    tonal_share: float
    in_tune: float


def hertz(pitch: NDArray) -> NDArray:
    return 440 * 2 ** ((pitch - 69) / 12)


def analyse(samples: Audio) -> Spectrum:
    """Neither the level nor a constant offset changes the result."""
    samples = (samples - samples.mean()) / (samples.std() + TINY)
    roots = np.sqrt(sum(_amplitudes(samples, size) for size in _WINDOWS))
    above = np.maximum(roots - _median_of_octave(roots), 0)
    beside = np.pad(roots, ((0, 0), (1, 1)), mode="edge")
    peaks = above * ((roots > beside[:, :-2]) & (roots >= beside[:, 2:]))
    # The peaks' mean position within a semitone gives the tuning.
    weights = np.square(peaks).sum(axis=0)
    phase = weights @ np.exp(2j * np.pi * _FINE_PITCHES) / (weights.sum() + TINY)
    first = 1 + round(np.angle(phase) / (2 * np.pi) * _STEPS * 0.999)
    semitones = peaks[:, first : first + _STEPS * len(PITCHES)].reshape(len(peaks), -1, _STEPS)
    return Spectrum(semitones.max(axis=2), above.sum() / (roots.sum() + TINY), abs(phase))


def _amplitudes(samples: Audio, size: int) -> NDArray:
    frames = sliding_window_view(np.pad(samples, size // 2), size)[::HOP]
    window = (np.hanning(size) * 4 / size).astype(np.float32)
    filters, share = _filters(size)
    spectra = np.fft.rfft(frames * window, 2 * size)[:, : len(filters)]
    return np.sqrt((spectra.real**2 + spectra.imag**2) @ filters) * share


@cache
def _filters(size: int) -> tuple[NDArray, NDArray]:
    """Triangles from a padded FFT's bins to the fine pitches, and this window's share of each."""
    share = np.interp(_FINE_PITCHES, list(_WINDOWS.values()), [one == size for one in _WINDOWS])
    centres = hertz(_FINE_PITCHES) * 2 * size / RATE
    widths = np.maximum(1, centres * (2 ** (1 / 12 / _STEPS) - 1))
    bins = np.arange(np.ceil((centres + widths)[share > 0].max()))
    triangles = np.maximum(0, 1 - np.abs(bins[:, None] - centres) / widths)
    return triangles.astype(np.float32), share.astype(np.float32)


def _median_of_octave(values: NDArray) -> NDArray:
    """Taken once a semitone, which is three times as fast and as good."""
    half = 6 * _STEPS
    padded = np.pad(values, ((0, 0), (half, half + 1)), mode="reflect")
    octaves = sliding_window_view(padded, 2 * half + 1, axis=1)[:, 1::_STEPS]
    return np.sort(octaves)[..., half].repeat(_STEPS, axis=1)
