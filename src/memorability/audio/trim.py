"""Find the sound between the silence, or the faint noise, that a file has around it.

Levels are variances relative to the loudest moment, so neither gain nor a constant offset matters.
"""

import numpy as np
from numpy.typing import NDArray

from memorability.audio.format import Audio

# Under the loudest tenth of a second: anything this weak is silence, and steady hiss from here on.
SILENCE_DB = -40
HISS_DB = -25
_LOUDEST_S, _WINDOW_S, _HISS_S = 0.1, 0.01, 0.08
# Resamplers and codecs ring this long where an offset meets the end of a file.
_RINGING_S = 0.02
# Noise has a flatness of 0.2 or more, and pitched sound far less.
_FLATNESS = 0.1


def sound_span(samples: Audio, *, rate: int) -> tuple[int, int]:
    """The first sample of the sound, and the one after its last. Rests within it stay."""
    loudest = _variances(samples, round(_LOUDEST_S * rate)).max(initial=0)
    start = _lead(samples, loudest, rate)
    return start, len(samples) - _lead(samples[start:][::-1], loudest, rate)


def _lead(samples: Audio, loudest: float, rate: int) -> int:
    """Hiss may have a codec's silence before it, and the sound's own silence after it."""
    start = _silent_lead(samples, loudest, rate)
    if hiss := _hissing_lead(samples[start:], loudest, rate):
        start += hiss + _silent_lead(samples[start + hiss :], loudest, rate)
    return start


def _silent_lead(samples: Audio, loudest: float, rate: int) -> int:
    skipped, window = round(_RINGING_S * rate), round(_WINDOW_S * rate)
    # One level a sample, of the window that ends with it.
    levels = _variances(np.concatenate([samples[:1].repeat(window - 1), samples]), window)
    audible = levels > loudest * 10 ** (SILENCE_DB / 10)
    # Only a large offset rings audibly, and that dies away as soon as the file has begun.
    if np.square(samples[skipped:][:window].sum() / window) > loudest / 10:
        audible[: np.flatnonzero(~audible[: skipped + window]).max(initial=0)] = False
    return int(audible.argmax()) if audible.any() else 0


def _hissing_lead(samples: Audio, loudest: float, rate: int) -> int:
    skipped, window, opening = (round(one * rate) for one in (_RINGING_S, _WINDOW_S, _HISS_S))
    samples = samples[skipped:]
    if len(samples) <= opening or not _is_noise(np.diff(samples[:opening]), rate):
        return 0
    # Differences steady the level of noise that is strongest in the bass.
    levels = _variances(np.diff(samples, prepend=samples[0]), window)
    floor = np.median(levels[: opening - window])
    loud = _variances(samples, window) > loudest * 10 ** (HISS_DB / 10)
    falls = levels < floor / 3
    first = int((loud | (levels > 3 * floor) | falls).argmax())
    if first < opening - window:
        return 0
    # A rise shows with the sound's first samples, and a fall once they fill most of the window.
    return skipped + first + (window // 3 if falls[first] else window)


def _is_noise(samples: Audio, rate: int) -> bool:
    hertz = np.fft.rfftfreq(len(samples), 1 / rate)
    spectrum = np.fft.rfft(samples * np.hanning(len(samples)))[(hertz > 100) & (hertz < 3500)]
    power = np.abs(spectrum) ** 2 + 1e-30
    return bool(np.exp(np.log(power).mean()) > _FLATNESS * power.mean())


def _variances(samples: Audio, window: int) -> NDArray:
    """Of each run of `window` samples."""
    values = np.concatenate([[0], samples], dtype=np.float64)
    sums, squares = values.cumsum(), np.square(values).cumsum()
    mean = (sums[window:] - sums[:-window]) / window
    return (squares[window:] - squares[:-window]) / window - mean**2
