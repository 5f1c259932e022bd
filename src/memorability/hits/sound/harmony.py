"""Key, mode, chords and cadences, from pitch-class profiles. Pitch class 0 is C."""

import numpy as np
from scipy.special import entr

from memorability.audio.samples import Audio
from memorability.hits.sound.generic import TINY
from memorability.jit import librosa

# Krumhansl and Kessler's (1982) probe-tone ratings, from the tonic up.
_MAJOR = [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88]
_MINOR = [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17]
_WINDOW, HOP = 8_192, 2_048
_LOWEST_HZ, _HIGHEST_HZ = 60, 2_100
_SECTION_S = 10
# How much more likely a better-fitting chord is, and how likely a chord is to last a frame more.
_SHARPNESS, _STAY = 20, 0.9


def centred_unit(rows: np.ndarray) -> np.ndarray:
    """Rows whose dot products are correlations. A constant row becomes zeros."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + TINY)


def _in_all_keys(major: list[float], minor: list[float]) -> np.ndarray:
    """24 templates: C to B major, then C to B minor."""
    rolled = [np.roll(profile, root) for profile in (major, minor) for root in range(12)]
    return centred_unit(np.array(rolled, float))


_KEYS = _in_all_keys(_MAJOR, _MINOR)
_TRIADS = _in_all_keys(*([float(step in (0, third, 7)) for step in range(12)] for third in (4, 3)))


def pitch_classes(samples: Audio, rate: int) -> np.ndarray:
    """(frames, 12), a frame every `HOP` samples, relative to the recording's own tuning."""
    hertz = librosa.fft_frequencies(sr=rate, n_fft=_WINDOW)
    magnitudes = np.abs(librosa.stft(samples, n_fft=_WINDOW, hop_length=HOP))
    band = (hertz >= _LOWEST_HZ) & (hertz <= _HIGHEST_HZ)
    magnitudes, notes = magnitudes[band], librosa.hz_to_midi(hertz[band])
    tuning = np.angle(np.square(magnitudes).sum(axis=1) @ np.exp(2j * np.pi * notes)) / (2 * np.pi)
    return magnitudes.T @ np.eye(12)[np.round(notes - tuning).astype(int) % 12]


def harmony_features(chroma: np.ndarray, frames_a_second: float) -> dict[str, float]:
    profile = chroma.sum(axis=0) / (chroma.sum() + TINY)
    fits = _KEYS @ centred_unit(profile)
    minor, tonic = divmod(int(fits.argmax()), 12)
    sections = np.array_split(chroma, max(1, round(len(chroma) / frames_a_second / _SECTION_S)))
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
        **_chord_features(chroma, tonic, bool(minor), frames_a_second),
    }


def _chord_features(
    chroma: np.ndarray, tonic: int, minor: bool, frames_a_second: float
) -> dict[str, float]:
    """Cadences are shares of all chord changes, and 0 where the chord never changes."""
    shapes = centred_unit(chroma)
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
        "chord_changes_a_second": len(changes) * frames_a_second / len(chords),
        "chord_variety": np.exp(entr(np.bincount(chords) / len(chords)).sum()),
        "chord_fit": fits.max(axis=0).mean(),
        "harmonic_flux": np.linalg.norm(np.diff(shapes, axis=0), axis=1).mean(),
        "major_chord_share": np.mean(chords < 12),
        "tonic_chord_share": np.mean(degrees == 0),
        "subdominant_chord_share": np.mean(degrees == 5),
        "dominant_chord_share": np.mean(degrees == 7),
        **{name: found.sum() / max(1, len(changes)) for name, found in moves.items()},
    }
