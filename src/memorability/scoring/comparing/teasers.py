"""Find a track's best 5 s that start on a beat.

A window's score moves when its start does, so the starts are tied to the sound itself and to no
grid: each is the very sample at which the level rises most around a tracked beat.
"""

import numpy as np

from memorability.audio import clip
from memorability.audio.format import CLIP_SECONDS, RATE
from memorability.audio.samples import Audio
from memorability.audio.windows import Piece
from memorability.core.progress import progress
from memorability.models.evaluation.chances import chance_above
from memorability.scoring.comparing.results import CLEAR, Teaser
from memorability.scoring.results import Window
from memorability.scoring.scorer import Scorer

COUNT = 3
# A teaser starts this much before its beat, so that the fade leaves the attack whole.
LEAD_S = 0.015
_LENGTH = CLIP_SECONDS * RATE
_HOP, _HALF_RISE, _REACH = 256, round(0.015 * RATE), round(0.08 * RATE)
# To save time, a beat is tried only if none within a second is clearly more accented.
_NEAR, _AS_STRONG = RATE, 0.9
# Of windows that score this much alike, as a share of the interval, the earliest is taken.
_TIE = 0.015


def teasers(samples: Audio, scorer: Scorer) -> list[Teaser]:
    """Best first, by the scorer's first target. They do not overlap, and none is unusual."""
    about, accuracy = scorer.model.about, scorer.model.predictor().accuracy
    windows = []
    for start in progress(starts(samples), "teasers"):
        excerpt = samples[start : start + _LENGTH]
        first, last = clip.kept_span(excerpt, "natural")
        if last - first > 0.9 * _LENGTH and not clip.is_silent(excerpt):
            fitted = clip.prepare(excerpt, name="", engine=about.rubberband, fit=about.fit)
            start_s = round(start / RATE, 3)
            windows.append(scorer.hear(Piece(start_s, start_s + CLIP_SECONDS, fitted)).window)
    chosen = _best([one for one in windows if not one.unusual], _TIE * accuracy.half_width)
    values = np.array([one.score for one in chosen])
    leads = chance_above(values[:1] - values, accuracy.sharpness)
    return [
        Teaser(one.start_s, round(one.end_s, 3), one.score, bool(index and lead < CLEAR))
        for index, (one, lead) in enumerate(zip(chosen, leads, strict=True))
    ]


def starts(samples: Audio) -> list[int]:
    """The samples at which a teaser may start, in order."""
    from memorability.jit import librosa

    # The padding lets the tracker find a beat at the file's very start.
    padded = np.pad(clip.centred(samples), RATE)
    rises = _rises(padded)
    # Its frames are counted from the sharpest attack, so they move with the sound.
    first = int(rises.argmax()) % _HOP
    onsets = librosa.onset.onset_strength(
        y=padded[first:], sr=RATE, hop_length=_HOP, aggregate=np.median
    )
    # The tracker scales by the onsets' spread, which one abrupt cut would change everywhere.
    onsets = np.minimum(onsets, np.percentile(onsets, 99) or np.inf)
    frames = librosa.beat.beat_track(onset_envelope=onsets, sr=RATE, hop_length=_HOP, trim=False)[1]
    beats = first + frames * _HOP
    inside = beats[(beats > RATE - _REACH) & (beats + _LENGTH < RATE + len(samples))]
    attacks = np.array(
        [one + rises[one : one + 2 * _REACH].argmax() for one in inside - _REACH], int
    )
    near = np.abs(attacks[:, None] - attacks) < _NEAR
    rivals = np.where(near, rises[attacks], 0).max(axis=1, initial=0)
    found = attacks[rises[attacks] >= _AS_STRONG * rivals] - RATE - round(LEAD_S * RATE)
    return sorted({int(one) for one in found.clip(0, len(samples) - _LENGTH)})


def _rises(samples: Audio) -> Audio:
    """At each sample, the level of the 30 ms after it, less that of the 30 ms before."""
    from scipy.ndimage import uniform_filter1d

    levels = np.sqrt(np.abs(uniform_filter1d(np.square(samples), 2 * _HALF_RISE)))
    return np.pad(levels[2 * _HALF_RISE :] - levels[: -2 * _HALF_RISE], _HALF_RISE)


def _best(windows: list[Window], tie: float) -> list[Window]:
    chosen: list[Window] = []
    while windows and len(chosen) < COUNT:
        top = max(one.score for one in windows)
        best = next(one for one in windows if one.score >= top - tie)
        chosen.append(best)
        windows = [one for one in windows if abs(one.start_s - best.start_s) >= CLIP_SECONDS]
    return chosen
