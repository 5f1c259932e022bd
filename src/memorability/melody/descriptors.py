"""The descriptors that `glossary` defines. Each is finite for any audio, silence included."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from memorability.audio.format import Audio
from memorability.melody.spectrum import FRAMES_A_SECOND, PITCHES, TINY, analyse
from memorability.melody.voices import (
    AUDIBILITY,
    Notes,
    presence,
    rises,
    skyline,
    sounding_notes,
    upper_voice,
)

MIDDLE_C, HIGH_C = 60, 72
_MAJOR_SCALES = np.array([np.roll([1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1], key) for key in range(12)])


def describe(samples: Audio) -> dict[str, float]:
    spectrum = analyse(samples)
    strengths = sounding_notes(spectrum.partials)
    notes = upper_voice(strengths, spectrum.partials)
    heard, present = spectrum.partials * AUDIBILITY, presence(strengths)
    top, onsets = skyline(present), rises(heard)
    values = {
        **_register(notes, heard, present, onsets),
        **_variety(notes, present, top),
        **_activity(notes, heard, onsets),
        **_repetition(notes, heard, top, onsets),
        "tonalness": spectrum.tonal_share,
        "intonation": spectrum.in_tune,
        "melody_prominence": _ratio(notes.strength @ notes.length_s * FRAMES_A_SECOND, strengths),
        "melody_presence": notes.length_s.sum() * FRAMES_A_SECOND / len(heard),
        "voices": _mean(present.sum(axis=1), present.max(axis=1)),
        "key_fit": _ratio((_MAJOR_SCALES @ _classes(present.sum(axis=0))).max(), present),
    }
    return {name: float(value) for name, value in values.items()}


def _register(notes: Notes, heard: NDArray, present: NDArray, onsets: NDArray) -> dict[str, float]:
    lowest = skyline(present[:, ::-1])[:, ::-1]
    return {
        "melody_height": _mean(notes.pitch, notes.length_s, MIDDLE_C),
        "melody_top": _quantile(notes, 0.9),
        "melody_bottom": _quantile(notes, 0.1),
        "high_note_share": _mean(notes.pitch >= HIGH_C, notes.length_s),
        "bass_height": _mean(PITCHES, lowest.sum(axis=0), MIDDLE_C),
        "onset_height": _mean(PITCHES, np.square(onsets).sum(axis=0), MIDDLE_C),
        "overtone_height": _mean(PITCHES, heard.sum(axis=0), MIDDLE_C),
    }


def _variety(notes: Notes, present: NDArray, top: NDArray) -> dict[str, float]:
    intervals = np.diff(notes.pitch)
    moves = intervals[intervals != 0]
    held = np.bincount(notes.pitch - PITCHES[0], notes.length_s, len(PITCHES))
    return {
        "melody_range": np.log1p(_quantile(notes, 0.9) - _quantile(notes, 0.1)),
        "pitch_variety": _entropy(held),
        "pitch_class_variety": _entropy(_classes(top.sum(axis=0))),
        "interval_variety": _entropy(np.bincount(np.minimum(np.abs(intervals), 12))),
        "pattern_variety": np.log1p(len(set(_patterns(notes.pitch, 3)))),
        "step_share": _share(np.abs(moves) <= 2),
        "harmony_variety": _entropy(_classes(present.sum(axis=0))),
    }


def _activity(notes: Notes, heard: NDArray, onsets: NDArray) -> dict[str, float]:
    seconds = len(heard) / FRAMES_A_SECOND
    middle = (PITCHES >= MIDDLE_C) & (PITCHES < HIGH_C + 12)
    level = heard.sum(axis=1)
    return {
        "note_rate": np.log1p(len(notes.pitch) / seconds),
        "high_note_rate": np.log1p((notes.pitch >= HIGH_C).sum() / seconds),
        "longest_note": np.log1p(notes.length_s.max(initial=0)),
        "low_onsets": np.sqrt(_ratio(onsets[:, PITCHES < MIDDLE_C].sum(), heard)),
        "middle_onsets": np.sqrt(_ratio(onsets[:, middle].sum(), heard)),
        "high_onsets": np.sqrt(_ratio(onsets[:, PITCHES >= HIGH_C + 12].sum(), heard)),
        "attack": _ratio(np.square(onsets).sum(), np.square(heard)) ** 0.5,
        "level_contrast": np.log1p(level.std() / (level.mean() + TINY)),
    }


def _repetition(notes: Notes, heard: NDArray, top: NDArray, onsets: NDArray) -> dict[str, float]:
    pairs = Counter(_patterns(notes.pitch, 2))
    return {
        "repeated_note_share": _share(np.diff(notes.pitch) == 0),
        "motif_repetition": _mean(np.array([n > 1 for n in pairs.values()]), [*pairs.values()]),
        "melody_repetition": _best_lag(top, 0.5, 3),
        "texture_repetition": _best_lag(heard, 0.5, 3),
        "pulse": _best_lag(onsets.sum(axis=1, keepdims=True), 0.2, 1.5),
        "sameness": _ratio(len(heard) * np.square(heard.mean(axis=0)).sum(), np.square(heard)),
    }


def _best_lag(tracks: NDArray, shortest_s: float, longest_s: float) -> float:
    """The highest correlation of (frames, tracks) with its own past, each track less its mean."""
    centred = tracks - tracks.mean(axis=0)
    products = centred @ centred.T
    energy = products.diagonal()
    longest = min(round(longest_s * FRAMES_A_SECOND), len(tracks) * 2 // 3)
    correlations = [
        products.trace(lag) / (np.sqrt(energy[lag:].sum() * energy[:-lag].sum()) + TINY)
        for lag in range(round(shortest_s * FRAMES_A_SECOND), longest + 1)
    ]
    return max([0.0, *correlations])


def _patterns(pitches: NDArray, length: int) -> list[tuple[int, ...]]:
    return list(zip(*(pitches[start:] for start in range(length)), strict=False))


def _quantile(notes: Notes, share: float) -> float:
    if not len(notes.pitch):
        return MIDDLE_C
    return np.quantile(notes.pitch, share, weights=notes.length_s, method="inverted_cdf")


def _classes(amounts: NDArray) -> NDArray:
    return np.bincount(PITCHES % 12, amounts)


def _entropy(amounts: NDArray) -> float:
    shares = amounts[amounts > 0] / amounts.sum()
    return float(shares @ -np.log2(shares))


def _mean(values: NDArray, weights: NDArray | list | None = None, empty: float = 0) -> float:
    weights = np.ones(len(values)) if weights is None else weights
    return np.average(values, weights=weights) if np.sum(weights) > 0 else empty


def _share(marks: NDArray) -> float:
    """Counted with one more case, so that a single interval cannot give an extreme."""
    return marks.sum() / (len(marks) + 1)


def _ratio(part: float, whole: NDArray) -> float:
    return part / (whole.sum() + TINY)
