"""The generic, bag-of-frames set: the mean and variance of 49 descriptors of each frame.

Frames hold 2,048 samples at 44.1 kHz and overlap by half, over the title's middle two minutes.
Frequencies are in Hz. A silent frame has 0 for every measure of spectral shape.
"""

import numpy as np
from scipy import fft
from scipy.signal import get_window
from scipy.special import entr
from scipy.stats import gmean

from memorability.audio.format import Audio
from memorability.jit import librosa

RATE = 44_100
FRAME = 2_048
MIDDLE_S = 120
MFCCS = 20
TINY = 1e-12
_HERTZ = fft.rfftfreq(FRAME, 1 / RATE)
_SHORTEST_PERIOD = RATE // 2_000
# Codecs and low sample rates empty the top of the spectrum, which would make all flatness 0.
_FLATNESS_BAND = (_HERTZ >= 250) & (_HERTZ <= 8_000)


def generic_features(samples: Audio) -> dict[str, float]:
    """The 98 values of audio at `RATE`."""
    start = max(0, (len(samples) - MIDDLE_S * RATE) // 2)
    middle = samples[start : start + MIDDLE_S * RATE].astype(float)
    frames = librosa.util.frame(middle, frame_length=FRAME, hop_length=FRAME // 2, axis=0)
    magnitudes = np.abs(fft.rfft(frames * get_window("hann", FRAME))) / (FRAME / 4)
    descriptors = _waveform(frames) | _spectral_shape(magnitudes) | _coefficients(magnitudes**2)
    return {
        f"{name}_{summary.__name__}": float(summary(values))
        for name, values in descriptors.items()
        for summary in (np.mean, np.var)
    }


def _waveform(frames: np.ndarray) -> dict[str, np.ndarray]:
    rms = np.sqrt(np.square(frames).mean(axis=1))
    lower, upper = np.percentile(frames, [25, 75], axis=1)
    correlation = librosa.autocorrelate(frames, max_size=FRAME // 2)
    return {
        "rms": rms,
        "peak_to_rms": np.abs(frames).max(axis=1) / (rms + TINY),
        "zero_crossing_rate": np.diff(frames < 0).mean(axis=1),
        "interquartile_range": upper - lower,
        "harmonicity": correlation[:, _SHORTEST_PERIOD:].max(axis=1) / (correlation[:, 0] + TINY),
    }


def _spectral_shape(magnitudes: np.ndarray) -> dict[str, np.ndarray]:
    power = magnitudes**2
    shares = magnitudes / (magnitudes.sum(axis=1, keepdims=True) + TINY)
    centroid = shares @ _HERTZ
    offsets = _HERTZ - centroid[:, None]
    weighted_squares = shares * offsets**2
    spread = np.sqrt(weighted_squares.sum(axis=1))
    centred = _HERTZ - _HERTZ.mean()
    band = shares[:, _FLATNESS_BAND]
    return {
        "centroid": centroid,
        "spread": spread,
        "skewness": (weighted_squares * offsets).sum(axis=1) / (spread**3 + TINY),
        "kurtosis": (weighted_squares * offsets**2).sum(axis=1) / (spread**4 + TINY),
        "rolloff": _HERTZ[(shares.cumsum(axis=1) >= 0.85).argmax(axis=1)],
        "flatness": gmean(band + TINY**2, axis=1) / (band.mean(axis=1) + TINY),
        "crest": shares.max(axis=1) * len(_HERTZ),
        "entropy": entr(shares).sum(axis=1) / np.log(len(_HERTZ)),
        "slope": shares @ centred / (centred @ centred) * RATE,
        "decrease": (shares[:, 1:] - shares[:, :1]) @ (1 / np.arange(1, len(_HERTZ))),
        "flux": np.linalg.norm(np.diff(shares, axis=0), axis=1),
        "high_frequency_content": power @ np.arange(len(_HERTZ)),
    }


def _coefficients(power: np.ndarray) -> dict[str, np.ndarray]:
    mel = librosa.feature.melspectrogram(S=power.T, sr=RATE, n_fft=FRAME, n_mels=40)
    mfccs = librosa.feature.mfcc(S=librosa.power_to_db(mel, amin=TINY, top_db=None), n_mfcc=MFCCS)
    chroma = librosa.feature.chroma_stft(S=power.T, sr=RATE, n_fft=FRAME, tuning=0.0)
    return {f"mfcc{index}": row for index, row in enumerate(mfccs)} | {
        f"chroma{index}": row for index, row in enumerate(chroma)
    }
