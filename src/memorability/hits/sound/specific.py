"""The musically specific set, over the whole title. It stands in for Sony's, which is private."""

import numpy as np
import soxr
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks
from scipy.special import entr

from memorability.audio.format import Audio
from memorability.audio.median import sustained_and_broadband
from memorability.hits.sound.generic import TINY
from memorability.jit import librosa

RATE = 22_050
# Krumhansl and Kessler's (1982) probe-tone ratings, from the tonic up.
_MAJOR = [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88]
_MINOR = [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17]
_CHROMA_WINDOW, _CHROMA_HOP = 8_192, 2_048
_CHROMAS_A_SECOND = RATE / _CHROMA_HOP
_LOWEST_HZ, _HIGHEST_HZ = 60, 2_100
_SECTION_S = 10
# How much more likely a better-fitting chord is, and how likely a chord is to last a frame more.
_SHARPNESS, _STAY = 20, 0.9
_ONSET_HOP = 256
_LONGEST_LAG_S = 4
# Rises of fewer decibels, averaged over the bands, are the ripple of a steady sound.
_RIPPLE_DB = 0.3
_WINDOW, _HOP = 2_048, 1_024
_MEDIAN_WIDTH = 17
_BANDS_HZ = {"": (0, np.inf), "_low": (0, 250), "_mid": (250, 2_000), "_high": (2_000, np.inf)}
_LEVEL_FRAME_S = 0.1
_LEVEL_FLOOR_DB = 60
_SHORTEST_REPEAT_S = 0.75


def specific_features(samples: Audio, rate: int) -> dict[str, float]:
    samples = soxr.resample(samples, rate, RATE)
    chroma = _pitch_classes(samples)
    mel = librosa.feature.melspectrogram(
        y=samples, sr=RATE, n_fft=1_024, hop_length=_ONSET_HOP, n_mels=40, pad_mode="reflect"
    )
    decibels = librosa.power_to_db(mel.astype(float), ref=mel.max(), amin=1e-20, top_db=60)
    timbre = librosa.feature.mfcc(S=decibels, n_mfcc=13)[1:].T
    features = {
        **_harmony(chroma),
        **_rhythm(decibels),
        **_percussive(samples),
        **_dynamics(samples),
        **_repetition("harmony", _centred_unit(chroma), _CHROMAS_A_SECOND),
        **_repetition("timbre", timbre, RATE / _ONSET_HOP),
    }
    return {name: float(value) for name, value in features.items()}


def _centred_unit(rows: np.ndarray) -> np.ndarray:
    """Rows whose dot products are correlations. A constant row becomes zeros."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + TINY)


def _in_all_keys(major: list[float], minor: list[float]) -> np.ndarray:
    """24 templates: C to B major, then C to B minor."""
    rolled = [np.roll(profile, root) for profile in (major, minor) for root in range(12)]
    return _centred_unit(np.array(rolled, float))


_KEYS = _in_all_keys(_MAJOR, _MINOR)
_TRIADS = _in_all_keys(*([float(step in (0, third, 7)) for step in range(12)] for third in (4, 3)))


def _pitch_classes(samples: Audio) -> np.ndarray:
    """(frames, 12), from C up, relative to the recording's own tuning."""
    hertz = librosa.fft_frequencies(sr=RATE, n_fft=_CHROMA_WINDOW)
    magnitudes = np.abs(librosa.stft(samples, n_fft=_CHROMA_WINDOW, hop_length=_CHROMA_HOP))
    band = (hertz >= _LOWEST_HZ) & (hertz <= _HIGHEST_HZ)
    magnitudes, notes = magnitudes[band], librosa.hz_to_midi(hertz[band])
    tuning = np.angle(np.square(magnitudes).sum(axis=1) @ np.exp(2j * np.pi * notes)) / (2 * np.pi)
    return magnitudes.T @ np.eye(12)[np.round(notes - tuning).astype(int) % 12]


def _harmony(chroma: np.ndarray) -> dict[str, float]:
    profile = chroma.sum(axis=0) / (chroma.sum() + TINY)
    fits = _KEYS @ _centred_unit(profile)
    minor, tonic = divmod(int(fits.argmax()), 12)
    sections = np.array_split(chroma, max(1, round(len(chroma) / _CHROMAS_A_SECOND / _SECTION_S)))
    local_keys = np.array([(_KEYS @ section.sum(axis=0)).argmax() for section in sections])
    on_circle_of_fifths = 2 * np.pi * (7 * tonic % 12) / 12
    return {
        "key_clarity": fits.max(),
        "key_fifths_cos": np.cos(on_circle_of_fifths),
        "key_fifths_sin": np.sin(on_circle_of_fifths),
        "is_major": 1 - minor,
        "major_over_minor": fits[:12].max() - fits[12:].max(),
        "share_in_other_keys": np.mean(local_keys != fits.argmax()),
        "pitch_class_entropy": entr(profile).sum() / np.log(12),
        **{f"degree{step}_share": share for step, share in enumerate(np.roll(profile, -tonic))},
        **_chords(chroma, tonic, bool(minor)),
    }


def _chords(chroma: np.ndarray, tonic: int, minor: bool) -> dict[str, float]:
    """Cadences are shares of all chord changes, and 0 where the chord never changes."""
    shapes = _centred_unit(chroma)
    fits = _TRIADS @ shapes.T
    chords = librosa.sequence.viterbi(
        np.exp(_SHARPNESS * (fits - 1)).clip(max=1), librosa.sequence.transition_loop(24, _STAY)
    ).astype(int)
    degrees = (chords - tonic) % 12
    changes = np.flatnonzero(np.diff(chords))
    before, after = degrees[changes], degrees[changes + 1]
    moves = {
        "perfect_cadences": (before == 7) & (after == 0),
        "plagal_cadences": (before == 5) & (after == 0),
        "deceptive_cadences": (before == 7) & (after == (8 if minor else 9)),
        "half_cadences": (before != 7) & (after == 7),
        "moves_by_fifth": np.isin((after - before) % 12, (5, 7)),
        "moves_by_step": np.isin((after - before) % 12, (1, 2, 10, 11)),
    }
    return {
        "chord_changes_a_second": len(changes) * _CHROMAS_A_SECOND / len(chords),
        "chord_variety": np.exp(entr(np.bincount(chords) / len(chords)).sum()),
        "chord_fit": fits.max(axis=0).mean(),
        "harmonic_flux": np.linalg.norm(np.diff(shapes, axis=0), axis=1).mean(),
        "major_chord_share": np.mean(chords < 12),
        "tonic_chord_share": np.mean(degrees == 0),
        "subdominant_chord_share": np.mean(degrees == 5),
        "dominant_chord_share": np.mean(degrees == 7),
        **{name: found.sum() / max(1, len(changes)) for name, found in moves.items()},
    }


def _rhythm(decibels: np.ndarray) -> dict[str, float]:
    """Tempo and pulse, from a log-mel spectrogram with a frame every `_ONSET_HOP` samples.

    With no beat, `tempo` is the likeliest of equally poor ones, and `pulse_clarity` is near 0.
    """
    frames_a_second = RATE / _ONSET_HOP
    # Smoothing keeps a beat whose period falls between two frames from losing to its double.
    onsets = gaussian_filter1d(np.diff(decibels).clip(min=0).mean(axis=0), 1.5)
    echo = librosa.autocorrelate(
        onsets - onsets.mean(), max_size=round(_LONGEST_LAG_S * frames_a_second)
    )
    echo /= echo[0] + len(onsets) * _RIPPLE_DB**2
    tempo = librosa.feature.tempo(
        tg=echo.clip(min=0)[:, None], sr=RATE, hop_length=_ONSET_HOP
    ).item()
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


def _percussive(samples: Audio) -> dict[str, float]:
    """The share of the energy that median filtering calls percussive, in all and by band."""
    magnitudes = np.abs(librosa.stft(samples, n_fft=_WINDOW, hop_length=_HOP))
    sustained, broadband = sustained_and_broadband(magnitudes, _MEDIAN_WIDTH)
    mask = librosa.util.softmask(broadband, sustained, power=2, split_zeros=True)
    power = np.square(magnitudes, dtype=float)
    percussive, total = (power * mask).sum(axis=1), power.sum(axis=1)
    hertz = librosa.fft_frequencies(sr=RATE, n_fft=_WINDOW)
    bands = {name: (hertz >= low) & (hertz < high) for name, (low, high) in _BANDS_HZ.items()}
    return {
        f"percussive_share{name}": percussive[band].sum() / (total[band].sum() + TINY)
        for name, band in bands.items()
    }


def _dynamics(samples: Audio) -> dict[str, float]:
    """Levels are in dB of full scale, over tenths of a second, floored 60 dB under the loudest."""
    frame = round(_LEVEL_FRAME_S * RATE)
    power = np.square(samples[: len(samples) // frame * frame], dtype=float)
    by_frame = power.reshape(-1, frame).mean(axis=1)
    levels = librosa.power_to_db(by_frame, amin=TINY, top_db=_LEVEL_FLOOR_DB)
    level = 10 * np.log10(power.mean() + TINY)
    quiet, loud = np.percentile(levels, [10, 95])
    return {
        "level": level,
        "crest_factor": 10 * np.log10(power.max() + TINY) - level,
        "dynamic_range": loud - quiet,
        "level_change": np.abs(np.diff(levels)).mean(),
        "quiet_share": np.mean(levels < level - 6),
        "crescendo": np.polyfit(np.linspace(0, 1, len(levels)), levels, 1)[0],
    }


def _repetition(name: str, frames: np.ndarray, frames_a_second: float) -> dict[str, float]:
    """How well (frames, values) match themselves 0.75 s to half their length later, and when.

    The match is a correlation: 1 for an exact loop, and near 0 for sound that never returns.
    """
    centred = frames - frames.mean(axis=0)
    count = len(centred)
    lags = np.arange(int(_SHORTEST_REPEAT_S * frames_a_second), count // 2 + 1)
    products = librosa.autocorrelate(centred, axis=0).sum(axis=1)[lags]
    energy = np.square(centred).sum(axis=1)
    early, late = energy.cumsum()[count - 1 - lags], energy[::-1].cumsum()[count - 1 - lags]
    matches = products / (np.sqrt(early * late) + TINY)
    # Only peaks are returns: a slowly changing sound is most like itself at the shortest lag.
    peaks, _ = find_peaks(matches)
    if not len(peaks):
        return {f"{name}_repetition": 0.0, f"{name}_repetition_s": 0.0}
    best = matches[peaks].max()
    # A loop matches at every multiple of its length, and the shortest is wanted.
    first = peaks[np.argmax(matches[peaks] >= best - 0.1)]
    return {f"{name}_repetition": best, f"{name}_repetition_s": lags[first] / frames_a_second}
