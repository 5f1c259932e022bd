"""The game's own sounds, and the bytes that the browser gets for any sound."""

import io
import wave

import numpy as np

from memorability.audio.format import CLIP_SECONDS, LEVEL_DBFS
from memorability.audio.samples import Audio
from memorability.game.design import LISTENING_RATE

CLIP_SAMPLES = CLIP_SECONDS * LISTENING_RATE
MOST_BEEPS, NOISES = 6, 3
NOISES_S = 2 * NOISES - 1
_BEEP_HZ, _BEEP_S, _BEEP_EVERY_S, _BEEP_PEAK = 660, 0.15, 0.4, 0.1
_HUGGINS_HZ, _HUGGINS_HALF_WIDTH, _RAMP_S = 600, 0.06, 0.01
_NOISE_BELOW_CLIPS_DB, _HUGGINS_BELOW_CLIPS_DB = 10, 6
_LOWEST_NOISE_HZ = 20
# 0.09 dB either way, well under the smallest change of level that anyone hears.
_GAIN_JITTER = 0.01
_CEILING = 0.98
# Made-up tunes: semitones above middle C, and the weights of their partials.
_TUNES = (
    ((0, 4, 7, 12, 7, 4, 0, 0), (1, 0.3)),
    ((-12, -12, -9, -12, -7, -12, -5, -6, -12, -12, -9, -12, -2, -5, -7, -9), (1, 0.8, 0.6, 0.5)),
    ((19, 17, 14, 12), (1, 0, 0.3, 0, 0.1)),
    ((9, 16, 11, 18, 13, 20, 11, 18, 9, 16, 4, 9), (1, 0, 0, 0.4)),
)


def tune(number: int) -> Audio:
    """A synthetic tune as long and loud as a clip, so that practice uses none of the study's."""
    notes, partials = _TUNES[number]
    time = np.arange(CLIP_SAMPLES // len(notes)) / LISTENING_RATE
    envelope = np.exp(-1.5 * time / time[-1]) * np.minimum(1, 100 * np.minimum(time, time[::-1]))
    phases = 2 * np.pi * 261.63 * 2 ** (np.array(notes)[:, None] / 12) * time
    tones = sum(weight * np.sin(order * phases) for order, weight in enumerate(partials, 1))
    samples = (tones * envelope).ravel()
    return at_level(np.pad(samples, (0, CLIP_SAMPLES - len(samples))), LEVEL_DBFS)


def pink_noise() -> Audio:
    """Noise with equal power in every octave. It loops without a seam."""
    hertz = np.fft.rfftfreq(CLIP_SAMPLES, 1 / LISTENING_RATE)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(hertz)))
    spectrum = phases * (hertz >= _LOWEST_NOISE_HZ) / np.sqrt(np.maximum(hertz, 1))
    return at_level(np.fft.irfft(spectrum), LEVEL_DBFS - _NOISE_BELOW_CLIPS_DB)


def beeps(count: int) -> Audio:
    """Any count lasts as long, so that a page without sound gives nothing away."""
    time = np.arange(round(MOST_BEEPS * _BEEP_EVERY_S * LISTENING_RATE)) / LISTENING_RATE
    number, since = np.divmod(time, _BEEP_EVERY_S)
    envelope = np.sin(np.pi * since / _BEEP_S) * (since < _BEEP_S) * (number < count)
    return np.asarray(_BEEP_PEAK * envelope * np.sin(2 * np.pi * _BEEP_HZ * since), np.float32)


def noises(target: int) -> Audio:
    """Three white noises of a second, a second apart, in stereo. The target has a Huggins pitch.

    Its phase is inverted in a narrow band, in one ear. Each ear alone gets plain noise, so the
    faint tone is heard only while the two channels stay apart.
    """
    left = np.random.default_rng().standard_normal((NOISES, LISTENING_RATE))
    spectra = np.fft.rfft(left)  # with a bin for each hertz
    band = np.abs(np.arange(spectra.shape[1]) - _HUGGINS_HZ) <= _HUGGINS_HALF_WIDTH * _HUGGINS_HZ
    spectra[target - 1, band] *= -1
    time = np.arange(LISTENING_RATE) / LISTENING_RATE
    ramp = np.minimum(1, np.minimum(time, time[::-1]) / _RAMP_S)
    both = np.stack([left, np.fft.irfft(spectra)], axis=-1) * ramp[:, None]
    spaced = np.pad(
        at_level(both, LEVEL_DBFS - _HUGGINS_BELOW_CLIPS_DB), ((0, 0), (0, LISTENING_RATE), (0, 0))
    )
    return spaced.reshape(-1, 2)[: NOISES_S * LISTENING_RATE]


def common_gain(highest_peak: float) -> float:
    """One gain for a whole game: its clips stay equally loud, and the highest peak still fits."""
    return min(1, _CEILING / highest_peak)


def fresh_wav(samples: Audio, gain: float) -> bytes:
    """16-bit WAV with its own dither and gain: two hearings have one size, and unlike bytes.

    Stereo has the shape (samples, 2).
    """
    rng = np.random.default_rng()
    scale = np.float32(2**15 * gain * (1 + rng.uniform(-_GAIN_JITTER, _GAIN_JITTER)))
    dither = np.diff(rng.random((len(samples) + 1, *samples.shape[1:]), np.float32), axis=0)
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setnchannels(samples.ndim)
        file.setsampwidth(2)
        file.setframerate(LISTENING_RATE)
        file.writeframes(np.rint(samples * scale + dither).astype(np.int16).tobytes())
    return buffer.getvalue()


def at_level(samples: np.ndarray, dbfs: float) -> Audio:
    return (samples * 10 ** (dbfs / 20) / samples.std()).astype(np.float32)
