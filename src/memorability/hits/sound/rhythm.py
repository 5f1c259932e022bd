"""Tempo and pulse, from the strength of onsets over time."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from memorability.jit import librosa

HOP = 256
_LONGEST_LAG_S = 4
# Rises of fewer decibels, averaged over the bands, are the ripple of a steady sound.
_RIPPLE_DB = 0.3


def rhythm_features(decibels: np.ndarray, rate: int) -> dict[str, float]:
    """From a log-mel spectrogram with a frame every `HOP` samples.

    With no beat, `tempo` is the likeliest of equally poor ones, and `pulse_clarity` is near 0.
    """
    frames_a_second = rate / HOP
    # Smoothing keeps a beat whose period falls between two frames from losing to its double.
    onsets = gaussian_filter1d(np.diff(decibels).clip(min=0).mean(axis=0), 1.5)
    echo = librosa.autocorrelate(
        onsets - onsets.mean(), max_size=round(_LONGEST_LAG_S * frames_a_second)
    )
    echo /= echo[0] + len(onsets) * _RIPPLE_DB**2
    tempo = librosa.feature.tempo(tg=echo.clip(min=0)[:, None], sr=rate, hop_length=HOP).item()
    period = 60 * frames_a_second / tempo

    def strength(beats: float) -> float:
        return np.interp(beats * period, np.arange(len(echo)), echo, right=0).item()

    peaks, _ = find_peaks(onsets, prominence=max(onsets.std(), _RIPPLE_DB))
    gaps = np.diff(peaks)
    return {
        "tempo": tempo,
        "pulse_clarity": strength(1),
        "duple_subdivision": strength(1 / 2),
        "triple_subdivision": strength(1 / 3),
        "triple_over_duple_metre": strength(3) - (strength(2) + strength(4)) / 2,
        "onsets_a_second": len(peaks) * frames_a_second / len(onsets),
        "onset_irregularity": gaps.std() / gaps.mean() if len(gaps) else 0.0,
        "onset_strength": onsets[peaks].mean() if len(peaks) else 0.0,
    }
