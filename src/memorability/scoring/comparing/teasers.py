"""Find a track's best 5 s that start on a beat, and save them.

A window's score moves when its start does, so the starts are tied to the sound itself and to no
grid: each is the very sample at which the level rises most around a tracked beat.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from memorability.audio import clip
from memorability.audio.format import CLIP_SECONDS, RATE, Audio, Origin
from memorability.audio.windows import Piece
from memorability.core.files import replacing
from memorability.core.progress import progress
from memorability.errors import InputError
from memorability.models.evaluation.chances import chance_above
from memorability.scoring.api import OnError
from memorability.scoring.comparing.recording import Recording
from memorability.scoring.results import best_apart
from memorability.scoring.scorer import Scorer

# A lead is clear if listeners would agree with it at least this often.
CLEAR = 0.7
# A teaser starts this much before its beat, so that the fade leaves the attack whole.
LEAD_S = 0.015
_LENGTH = CLIP_SECONDS * RATE
_HOP, _HALF_RISE, _REACH = 256, round(0.015 * RATE), round(0.08 * RATE)
# librosa's own frame, and the 8 s over which it looks for a tempo.
_FRAME, _LAGS = 2048, 8 * RATE // _HOP
# To save time, a beat is tried only if none within a second is clearly more accented.
_NEAR, _AS_STRONG = RATE, 0.9
# Of windows that score this much alike, as a share of the interval, the earliest is taken.
_TIE = 0.015


@dataclass
class Teaser:
    """`as_good` marks a runner-up over which the first teaser has no clear lead."""

    start_s: float
    end_s: float
    value: float
    as_good: bool
    saved_as: str | None = None


def find_teasers(path: Path, samples: Audio, scorer: Scorer, shift: float) -> list[Teaser]:
    """Best first, by the scorer's first target. They do not overlap, and none is unusual."""
    about, predictor = scorer.model.about, scorer.model.predictor()

    def candidates() -> Iterator[tuple[Piece, Origin]]:
        for start in progress(starts(samples), "teasers"):
            excerpt = samples[start : start + _LENGTH]
            first, last = clip.kept_span(excerpt, "natural")
            if last - first > 0.9 * _LENGTH and not clip.is_silent(excerpt):
                fitted = clip.prepare(excerpt, name="", engine=about.rubberband, fit=about.fit)
                times = round(start / RATE, 3), round(start / RATE + CLIP_SECONDS, 3)
                yield Piece(*times, fitted), Origin(path, *times, about.fit, about.rubberband)

    windows = [one.window for one in scorer.hear(candidates())]
    judged, accuracy = [one for one in windows if not one.unusual], predictor.accuracy
    chosen = best_apart(judged, predictor.target.name, _TIE * accuracy.half_width)
    values = np.array([predictor.bounded(one.score + shift) for one in chosen])
    leads = chance_above(values[:1] - values, accuracy.sharpness, doubt=accuracy.doubt)
    return [
        Teaser(one.start_s, one.end_s, float(values[index]), bool(index and leads[index] < CLEAR))
        for index, one in enumerate(chosen)
    ]


def save_teasers(teasers: list[Teaser], path: Path, stem: Path, report: OnError) -> None:
    """A file that is there already stays as it is."""
    recording = Recording.read(path)
    for number, teaser in enumerate(teasers, 1):
        file = stem.with_name(f"{stem.name} teaser {number} at {teaser.start_s:.1f} s.wav")
        content = recording.faded(teaser.start_s, teaser.end_s).wav()
        try:
            if file.exists() and file.read_bytes() != content:
                raise FileExistsError(0, "another file has that name")
            with replacing(file) as scratch:
                scratch.write_bytes(content)
            teaser.saved_as = str(file)
        except OSError as error:
            report(InputError(f"{file}: the teaser could not be saved ({error.strerror})"))


def starts(samples: Audio) -> list[int]:
    """The samples at which a teaser may start, in order."""
    # The padding lets the tracker find a beat at the file's very start.
    padded = np.pad(clip.centred(samples), RATE)
    # Its frames are counted from the sharpest attack, so they move with the sound.
    first = int(_rises(padded).argmax()) % _HOP
    beats = first + _beat_frames(padded[first:]) * _HOP
    rises = _rises(padded)  # again, so that they do not add to the tracker's memory
    inside = beats[(beats > RATE - _REACH) & (beats + _LENGTH < RATE + len(samples))]
    attacks = np.array(
        [one + rises[one : one + 2 * _REACH].argmax() for one in inside - _REACH], int
    )
    near = (attacks[np.abs(attacks - one) < _NEAR] for one in attacks)
    rivals = np.array([rises[some].max(initial=0) for some in near])
    found = attacks[rises[attacks] >= _AS_STRONG * rivals] - RATE - round(LEAD_S * RATE)
    return sorted({int(one) for one in found.clip(0, len(samples) - _LENGTH)})


def _beat_frames(samples: Audio) -> np.ndarray:
    """librosa's tracker. Its two large arrays are made in parts: whole, they take gigabytes."""
    from memorability.jit import librosa

    timing: dict[str, Any] = {"sr": RATE, "hop_length": _HOP}
    bands = (
        librosa.feature.melspectrogram(y=part, n_fft=_FRAME, center=False, **timing)
        for part in _parts(np.pad(samples, _FRAME // 2), _FRAME, _HOP)
    )
    decibels = librosa.power_to_db(np.hstack([*bands]))
    onsets = librosa.onset.onset_strength(S=decibels, aggregate=np.median, **timing)
    # The tracker scales by the onsets' spread, which one abrupt cut would change everywhere.
    onsets = np.minimum(onsets, np.percentile(onsets, 99) or np.inf)
    pulses = sum(
        librosa.feature.tempogram(onset_envelope=part, win_length=_LAGS, center=False).sum(axis=1)
        for part in _parts(np.pad(onsets, _LAGS // 2, "linear_ramp"), _LAGS, 1)
    )
    bpm = librosa.feature.tempo(tg=np.c_[pulses] / len(onsets), **timing)
    return librosa.beat.beat_track(onset_envelope=onsets, bpm=bpm, trim=False, **timing)[1]


def _parts(values: Audio, window: int, hop: int, windows: int = 2048) -> Iterator[Audio]:
    """Stretches that between them hold each window once."""
    for start in range(0, len(values) - window + 1, windows * hop):
        yield values[start : start + (windows - 1) * hop + window]


def _rises(samples: Audio) -> Audio:
    """At each sample, the level of the 30 ms after it, less that of the 30 ms before."""
    span, rises = 2 * _HALF_RISE, np.zeros_like(samples)
    read, written = (_parts(one, 2 * span, 1, 2**19) for one in (samples, rises))
    for part, own in zip(read, written, strict=True):
        energy = np.r_[0, np.square(part, dtype=float).cumsum()]
        levels = np.sqrt((energy[span:] - energy[:-span]) / span).astype(np.float32)
        own[span : 1 - span] = levels[span:] - levels[:-span]
    return rises
