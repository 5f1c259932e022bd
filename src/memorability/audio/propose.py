"""Propose the first musically complete excerpt of a recording, for the user to check.

The excerpt starts with the music. It ends on the first beat that closes a phrase about as well as
any other: where the opening starts again or the sound changes, after whole bars.
"""

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from memorability.audio.format import CLIP_SECONDS, RATE, Audio
from memorability.jit import librosa

# The range of the study's own excerpts.
SHORTEST_S, LONGEST_S = 3.8, 10.2
_FFT, _HOP = 2048, 256
_FRAMES_A_SECOND = RATE / _HOP
_QUIET_DB = 35
_LONGEST_REST_S = 1.5
_CONTEXT_S = 2.0
# Both ends are set this much early, so that the first attack is whole and the next is left out.
_LEAD_S = 0.02
_WEAKEST_PULSE = 0.15
_NEARLY_AS_GOOD = 0.1


def propose(samples: Audio, *, rate: int) -> tuple[float, float]:
    """Start and end in seconds, 3.8 to 10.2 s apart, for mono audio longer than 12 s."""
    seconds = int(100 * len(samples) / rate) / 100
    first, last = _sounding(samples, rate)
    start = round(max(0.0, min(first - _LEAD_S, seconds - SHORTEST_S)), 2)
    if last - start <= LONGEST_S:
        length = last - start
    else:
        intro = samples[round(start * rate) : round((start + 2 * LONGEST_S + _CONTEXT_S) * rate)]
        length = _phrase_length(soxr.resample(intro, rate, RATE))
    return start, round(min(start + max(length, SHORTEST_S), seconds), 2)


def _sounding(samples: Audio, rate: int) -> tuple[float, float]:
    """When the first stretch of sound that could fill an excerpt begins and ends, in seconds."""
    step = rate // 100
    levels = samples[: len(samples) // step * step].reshape(-1, step).std(axis=1)
    # The level that is reached for half a second, since one loud click must not set it.
    loud = np.sort(levels)[-50]
    times = np.flatnonzero(levels > loud * 10 ** (-_QUIET_DB / 20)) * step / rate
    if not len(times):
        return 0.0, CLIP_SECONDS
    stretches = np.split(times, np.flatnonzero(np.diff(times) > _LONGEST_REST_S) + 1)
    chosen = next((one for one in stretches if one[-1] - one[0] >= SHORTEST_S), times)
    return float(chosen[0]), float(chosen[-1] + step / rate)


def _phrase_length(intro: Audio) -> float:
    power = np.abs(librosa.stft(intro, n_fft=_FFT, hop_length=_HOP)) ** 2
    mel = librosa.feature.melspectrogram(S=power, sr=RATE, n_mels=48)
    bands = librosa.power_to_db(mel, ref=np.max, top_db=60)
    chroma = librosa.feature.chroma_stft(S=power, sr=RATE, tuning=0.0)
    # The floors keep the noise of a steady sound from passing for structure.
    views = [_standardised(chroma, floor=0.1), _standardised(bands, floor=3)]
    ends, bar_scores = _possible_ends(bands)
    scores = bar_scores + [
        np.mean([_repetition(view, end) + _change(view, end) for view in views]) for end in ends
    ]
    is_peak = scores == maximum_filter1d(scores, 5)
    good = is_peak & (scores >= scores.max() - _NEARLY_AS_GOOD)
    return float(ends[good][0] / _FRAMES_A_SECOND)


def _possible_ends(bands: NDArray) -> tuple[NDArray, NDArray]:
    """Frames where the excerpt may end, and how good an end each is on grounds of metre alone."""
    onsets = librosa.onset.onset_strength(S=bands, sr=RATE, n_fft=_FFT, hop_length=_HOP)
    beats = librosa.beat.beat_track(onset_envelope=onsets, sr=RATE, hop_length=_HOP, trim=False)[1]
    # Onset strength peaks a little after the attack, with windows of this length.
    ends = beats - round(2 * _LEAD_S * _FRAMES_A_SECOND)
    ends = ends[(ends >= SHORTEST_S * _FRAMES_A_SECOND) & (ends <= LONGEST_S * _FRAMES_A_SECOND)]
    if len(ends) > 1 and _has_pulse(onsets, period := float(np.diff(ends).mean())):
        # The tracker may have locked on to the off-beats, so the phrase may close between two.
        ends = np.union1d(ends, (ends[1:] + ends[:-1]) // 2)
        counts = np.round(2 * ends / period) / 2
        return ends, np.select([counts % 8 == 0, counts % 4 == 0, counts % 6 == 0], [0.3, 0.2, 0.1])
    # With no beat, end at a lull. Where all else is equal, 5 s needs no stretching.
    lengths = np.arange(SHORTEST_S, LONGEST_S, 0.05)
    ends = np.ceil(lengths * _FRAMES_A_SECOND).astype(int)
    level = bands.mean(axis=0)
    lull = np.tanh((np.median(level[: ends[-1]]) - level[ends]) / 30)
    return ends, lull + 2 * _NEARLY_AS_GOOD * np.isclose(lengths, CLIP_SECONDS)


def _has_pulse(onsets: NDArray, period: float) -> bool:
    """Whether the onsets recur after a beat or two. The tracker finds beats in anything."""
    # A swell raises the onset strength for seconds on end, which would recur at every lag.
    sudden = onsets - uniform_filter1d(onsets, round(period))
    varying = _standardised(sudden[None, round(period) :], floor=0.1)[0]
    correlation = librosa.autocorrelate(varying) / len(varying)
    return bool(correlation[round(0.9 * period) : round(2.1 * period)].max() > _WEAKEST_PULSE)


def _standardised(view: NDArray, *, floor: float) -> NDArray:
    """A (features, frames) view with each feature's mean taken off, at a variance of at most 1."""
    centred = view - view.mean(axis=1, keepdims=True)
    return centred / max(centred.std(), floor)


def _repetition(view: NDArray, end: int) -> float:
    """How closely the music after `end` follows the excerpt from its start: about -1 to 1."""
    after = view[:, end : 2 * end]
    if not after.size:
        return 0.0
    excerpt = view[:, : after.shape[1]]
    excerpt, after = (part - part.mean(axis=1, keepdims=True) for part in (excerpt, after))
    return float((excerpt * after).mean() / max(excerpt.std() * after.std(), 0.25))


def _change(view: NDArray, end: int) -> float:
    """How far the sound after `end` lies from the sound before it: 0 to 1."""
    span = round(_CONTEXT_S * _FRAMES_A_SECOND)
    before, after = view[:, end - span : end], view[:, end : end + span]
    if not after.size:
        return 0.0
    return float(np.tanh(np.square(before.mean(axis=1) - after.mean(axis=1)).mean() / 2))
