"""Find copies of a recording: another codec, level, sample rate or EQ, or an overlapping excerpt.

A fingerprint lists the peaks of a spectrogram (Wang, ISMIR 2003). Hashes of neighbouring peaks
name the few pairs worth comparing, and a pair is a copy if most peaks of its overlap coincide.
Audio whose tempo or pitch was changed is not a copy.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from memorability.audio.format import Audio

Fingerprint = NDArray[np.int32]
# Stored fingerprints compare only with those of the same version.
VERSION = 1

_WINDOW_S, _HOP_S = 0.1, 0.02
_LOWEST_BIN, _BINS = 6, 370  # 10 Hz apart, and below half of the lowest sample rate
_PEAK_FRAMES, _PEAK_BINS = 11, 31
_RANGE_DB, _RANGE_FRAMES = 45, 201
# A held note is level, so noise would place its peak. A slope moves the peak to its onset.
_SLOPE_DB_A_FRAME = 0.2
_FRAMES_AT_ONCE = 2_000

_FOLLOWERS = 4
_HASH_MS, _HASH_DECIHERTZ = 40, 200
_BUCKET_NEIGHBOURS = 4
_OFFSETS, _OFFSETS_TRIED = 2**25, 3  # milliseconds, over four hours either way
_VOTES_A_HASH, _ENOUGH_VOTES = 0.008, 8

_SAME_MS, _SAME_DECIHERTZ = 15, 25
_OVERLAP, _AGREEMENT = 0.25, 0.5
_ENOUGH_MOMENTS, _MOMENT_MS = 12, 40
_FEWEST_PEAKS, _THROUGHOUT = 6, 0.75


def fingerprint(samples: Audio, *, rate: int) -> Fingerprint:
    """The peaks of mono audio in order of time, one row each: milliseconds and tenths of a hertz.

    Music has about 35 peaks a second. Digital silence has none.
    """
    from scipy.ndimage import maximum_filter, maximum_filter1d

    level = _spectrogram_db(samples, rate)
    floor = maximum_filter1d(level.max(axis=1), _RANGE_FRAMES) - _RANGE_DB
    audible = level > np.maximum(floor, -150)[:, None]
    level -= _SLOPE_DB_A_FRAME * np.arange(len(level), dtype=np.float32)[:, None]
    is_peak = audible & (level == maximum_filter(level, (_PEAK_FRAMES, _PEAK_BINS)))
    frames, bins = (1 + index for index in np.nonzero(is_peak[1:-1, 1:-1]))
    frame = frames + _vertex(*(level[frames + step, bins] for step in (-1, 0, 1)))
    bin_ = bins + _vertex(*(level[frames, bins + step] for step in (-1, 0, 1)))
    hertz = (bin_ + _LOWEST_BIN) * rate / round(_WINDOW_S * rate)
    peaks = np.column_stack([1000 * _HOP_S * frame, 10 * hertz])
    return peaks[frame.argsort(stable=True)].round().astype(np.int32)


def copy_groups(fingerprints: Sequence[Fingerprint]) -> list[int]:
    """A number for each fingerprint, equal for copies: the index of the first of its group.

    A copy of a copy is in the group too, so a track joins all its excerpts. Silence joins nothing.
    """
    first: dict[bytes, int] = {}
    parents = [
        first.setdefault(peaks.tobytes(), index) if len(peaks) else index
        for index, peaks in enumerate(fingerprints)
    ]

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    distinct = list(first.values())
    for one, other, offset_ms in _candidates([fingerprints[index] for index in distinct]):
        one, other = distinct[one], distinct[other]
        low, high = sorted([root(one), root(other)])
        if low != high and _coincide(fingerprints[one], fingerprints[other], offset_ms):
            parents[high] = low
    return [root(index) for index in range(len(parents))]


def _spectrogram_db(samples: Audio, rate: int) -> NDArray[np.float32]:
    """Frames by bins. The window lasts as long at any rate, so nothing needs resampling."""
    from scipy.fft import rfft

    size = round(_WINDOW_S * rate)
    windows = sliding_window_view(np.pad(np.asarray(samples, np.float32), size), size)
    starts = np.arange(0, len(windows) - 1, _HOP_S * rate).round().astype(int)
    taper = np.hanning(size).astype(np.float32)
    magnitudes = [
        np.abs(rfft(windows[starts[at : at + _FRAMES_AT_ONCE]] * taper)[:, _LOWEST_BIN:_BINS])
        for at in range(0, len(starts), _FRAMES_AT_ONCE)
    ]
    return 20 * np.log10(np.concatenate(magnitudes) + np.float32(1e-10))


def _vertex(before: NDArray, peak: NDArray, after: NDArray) -> NDArray:
    """How far from the middle of three points their parabola peaks."""
    return 0.5 * (after - before) / np.maximum(2 * peak - before - after, 1e-6)


def _hashes(peaks: Fingerprint) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Each distinct hash of a peak and two of its followers, and the time when it first occurs."""
    times, pitches = peaks[:, 0], peaks[:, 1].astype(np.int64)
    count = max(len(peaks) - _FOLLOWERS, 0)
    hashes = []
    for steps in combinations(range(1, _FOLLOWERS + 1), 2):
        # The notes of a chord come in any order of time, so each trio is put in order of pitch.
        trio = np.add.outer(np.arange(count), [0, *steps])
        trio = np.take_along_axis(trio, (pitches[trio] // _HASH_DECIHERTZ).argsort(stable=True), 1)
        gaps = np.rint(np.diff(times[trio]) / _HASH_MS).astype(np.int64) % 256
        hashes.append(np.hstack([pitches[trio] // _HASH_DECIHERTZ, gaps]) @ 256 ** np.arange(5))
    distinct, where = np.unique(np.column_stack(hashes), return_index=True)
    return distinct, times[where // len(hashes)]


def _candidates(fingerprints: Sequence[Fingerprint]) -> Iterator[tuple[int, int, int]]:
    """Pairs that share hashes at one offset, and how much later the second has them, in ms."""
    if not fingerprints:
        return
    matches, sizes = _matches(fingerprints)
    starts = np.flatnonzero(np.diff(matches, prepend=-_OFFSETS) > _SAME_MS)
    votes = np.diff(starts, append=len(matches))
    starts, votes = starts[votes > 1], votes[votes > 1]
    pair, offset = np.divmod(matches[starts + votes // 2], _OFFSETS)
    one, other = np.divmod(pair, len(fingerprints))
    needed = np.minimum(_VOTES_A_HASH * np.minimum(sizes[one], sizes[other]), _ENOUGH_VOTES)
    best = np.flatnonzero(votes >= needed)
    best = best[np.lexsort([-votes[best], pair[best]])]
    rank = np.arange(len(best)) - np.searchsorted(pair[best], pair[best])
    for at in best[rank < _OFFSETS_TRIED]:
        yield int(one[at]), int(other[at]), int(offset[at]) - _OFFSETS // 2


def _matches(fingerprints: Sequence[Fingerprint]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A pair and an offset in one sorted number for each shared hash, and each one's hash count."""
    each_hashes, each_times = zip(*map(_hashes, fingerprints), strict=True)
    sizes = np.array([len(times) for times in each_times])
    hashes = np.concatenate(each_hashes)
    order = hashes.argsort(stable=True)
    hashes, times = hashes[order], np.concatenate(each_times)[order]
    owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[order]
    del each_hashes, each_times, order
    # Only near neighbours in a bucket are paired, so a common hash cannot make the work quadratic.
    found = []
    for step in range(1, _BUCKET_NEIGHBOURS + 1):
        at = np.flatnonzero(hashes[step:] == hashes[:-step])
        pairs = owners[at].astype(np.int64) * len(sizes) + owners[at + step]
        found.append(pairs * _OFFSETS + (times[at + step] - times[at] + _OFFSETS // 2))
    del hashes, times, owners
    matches = np.concatenate(found)
    matches.sort()
    return matches, sizes


def _coincide(one: Fingerprint, other: Fingerprint, offset_ms: int) -> bool:
    """Whether two fingerprints overlap by a good part, and mostly agree where they do."""
    other = other - np.array([offset_ms, 0], np.int32)
    start, end = max(one[0, 0], other[0, 0]), min(one[-1, 0], other[-1, 0])
    if end - start < _OVERLAP * min(np.ptp(one[:, 0]), np.ptp(other[:, 0])):
        return False
    throughout = max(_FEWEST_PEAKS, _THROUGHOUT * min(len(one), len(other)))
    one, other = (
        peaks[slice(*np.searchsorted(peaks[:, 0], [start - _SAME_MS, end + _SAME_MS]))]
        for peaks in (one, other)
    )
    shared = _shared_times(one, other)
    if len(shared) < _AGREEMENT * max(len(one), len(other)):
        return False
    # Plain melodies share a few notes by chance, so sparse sounds must agree nearly throughout.
    moments = len(np.unique(shared // _MOMENT_MS))
    return bool(moments >= _ENOUGH_MOMENTS or len(shared) >= throughout)


def _shared_times(one: Fingerprint, other: Fingerprint) -> NDArray[np.int32]:
    """The times of the peaks of `one` that have a peak of `other` at the same time and pitch."""
    low, high = (np.searchsorted(other[:, 0], one[:, 0] + ms) for ms in (-_SAME_MS, _SAME_MS + 1))
    near = low[:, None] + np.arange((high - low).max(initial=0))
    apart = np.abs(other[:, 1].take(near, mode="clip") - one[:, 1:])
    return one[((near < high[:, None]) & (apart <= _SAME_DECIHERTZ)).any(axis=1), 0]
