"""The game's own sounds, and the bytes that the browser gets for any sound."""

import io
from functools import cache

import numpy as np
import scipy
import soundfile

from memorability.audio.format import CLIP_SECONDS, LEVEL_DBFS, Audio

LISTENING_RATE = 44_100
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
VOLUME_TUNE = 3
_SCALES = ((0, 2, 4, 7, 9), (0, 3, 5, 7, 10), (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10))
_PARTIALS = np.arange(1, 9)


@cache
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
    echo = scipy.signal.fftconvolve(sound, room / np.linalg.norm(room))[:length]
    sound += rng.uniform(0, 0.6) * echo
    return (0.9 * sound / np.abs(sound).max() * np.minimum(1, 10 * time[::-1])).astype(np.float32)


def fresh_wav(samples: Audio, highest_peak: float) -> bytes:
    """16-bit WAV with its own dither and gain: two hearings have one size, and unlike bytes.

    A whole game is turned down alike, until its highest peak fits. Stereo is (samples, 2).
    """
    rng, buffer = np.random.default_rng(), io.BytesIO()
    gain = min(1, _CEILING / highest_peak) * (1 + rng.uniform(-_GAIN_JITTER, _GAIN_JITTER))
    dither = np.diff(rng.random((len(samples) + 1, *samples.shape[1:]), np.float32), axis=0)
    whole = np.rint(samples * np.float32(2**15 * gain) + dither).astype(np.int16)
    soundfile.write(buffer, whole, LISTENING_RATE, format="WAV")
    return buffer.getvalue()


def at_level(samples: np.ndarray, dbfs: float) -> Audio:
    return (samples * 10 ** (dbfs / 20) / samples.std()).astype(np.float32)
