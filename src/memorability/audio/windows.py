"""Cut a file into what the model scores: one clip if its sound is short, else 5 s windows."""

from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memorability.audio import clip
from memorability.audio.decode import decode_blocks
from memorability.audio.format import CLIP_SECONDS, LONGEST_S, RATE, Audio, Fit
from memorability.audio.rubberband import Engine

_LENGTH = CLIP_SECONDS * RATE
_LONGEST = LONGEST_S * RATE
# A shorter tail than this is not worth a window of its own.
_SHORTEST_TAIL = RATE // 2
# The sound is looked for this far from each end, so that memory stays bounded.
_LONGEST_PADDING = 60 * RATE
_LONGEST_KEPT = 600 * RATE


class Piece(NamedTuple):
    """`clip` was made from the file's audio between the two times."""

    start_s: float
    end_s: float
    clip: Audio

    @property
    def sound_s(self) -> float:
        """How long the sound was before it was fitted."""
        return round(self.end_s - self.start_s, 2)


def pieces(path: Path, *, hop_s: float, engine: Engine, fit: Fit = "natural") -> Iterator[Piece]:
    """Prepared clips, read as a stream. A song's silent windows are left out."""

    def piece(start: int, sound: Audio) -> Piece:
        times = round(start / RATE, 2), round((start + len(sound)) / RATE, 2)
        return Piece(*times, clip.fitted(sound, engine=engine, fit=fit))

    first, last, total, kept = _span(path, fit)
    blocks = kept or decode_blocks(path, rate=RATE)
    for start, samples in _excerpts(blocks, round(hop_s * RATE), first, last):
        if last - first <= _LONGEST:
            clip.check(samples, total, name=str(path), fit=fit)
            yield piece(start, samples)
        else:
            begin, end = clip.kept_span(samples, fit)
            if clip.has_sound(samples[begin:end], fit=fit):
                yield piece(start + begin, samples[begin:end])


def _span(path: Path, fit: Fit) -> tuple[int, int, int, list[Audio]]:
    """Where the file's sound starts and ends, judged without its middle, and the file's length.

    Last come its blocks, unless they are too many to keep.
    """
    head: list[Audio] = []
    kept: list[Audio] = []
    tail: deque[Audio] = deque()
    seam = held = total = 0
    for block in decode_blocks(path, rate=RATE):
        total += len(block)
        kept = [*kept, block] if total <= _LONGEST_KEPT else []
        if seam < _LONGEST_PADDING:
            head.append(block)
            seam = total
        else:
            tail.append(block)
            held += len(block)
            while held - len(tail[0]) >= _LONGEST_PADDING:
                held -= len(tail.popleft())
    first, last = clip.kept_span(np.concatenate([*head, *tail]), fit)
    if middle := total - seam - held:
        first, last = min(first, seam), max(last, seam) + middle
    return first, last, total, kept


def _excerpts(
    blocks: Iterable[Audio], hop: int, first: int = 0, last: int | None = None
) -> Iterator[tuple[int, Audio]]:
    """Of the samples from `first` to `last`, each with its place in the file."""
    held, end, start, read = np.zeros(0, np.float32), first, first, 0
    for block in blocks:
        wanted = block[max(0, first - read) : None if last is None else max(0, last - read)]
        held, end, read = np.concatenate([held, wanted]), end + len(wanted), read + len(block)
        if end - first > _LONGEST:
            while start + _LENGTH <= end:
                yield start, held[start - end :][:_LENGTH]
                start += hop
            held = held[-_LENGTH:]
    if end - first <= _LONGEST:
        yield first, held
    elif end - (start - hop + _LENGTH) >= _SHORTEST_TAIL:
        yield end - _LENGTH, held
