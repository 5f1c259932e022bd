"""A file's sound for people to hear: in stereo if it has that, and at its own rate."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from memorability.audio.format import Audio
from memorability.audio.track import opened, played_frames

_FADE_IN_S, _FADE_OUT_S = 0.01, 0.25
# These levels give 80 kbit/s for each of one or two channels.
_MP3_RATE, _MP3_LEVELS = 44_100, {1: 0.83, 2: 0.55}


@dataclass(frozen=True)
class Recording:
    """`blocks` gives the sound afresh as (frames, channels), so a long one is never held whole."""

    blocks: Callable[[], Iterable[Audio]]
    length: int
    rate: int
    channels: int

    @classmethod
    def read(cls, path: Path) -> "Recording":
        length, peak, rate, channels = 0, 1.0, 0, 0
        for block, own_rate in _decoded(path):
            length, peak = length + len(block), float(np.abs(block).max(initial=peak))
            rate, channels = own_rate, block.shape[1]
        return cls(lambda: (block / peak for block, _ in _decoded(path)), length, rate, channels)

    @property
    def seconds(self) -> float:
        return self.length / self.rate

    def faded(self, start_s: float, end_s: float) -> "Recording":
        first, last, parts = round(start_s * self.rate), round(end_s * self.rate), []
        for at, block in self._placed():
            if first < at + len(block) and at < last:
                parts.append(block[max(0, first - at) : last - at])
        part = np.concatenate(parts)
        times = np.arange(len(part), dtype=np.float32) / self.rate
        gain = np.minimum(1, np.minimum(times / _FADE_IN_S, times[::-1] / _FADE_OUT_S))
        return replace(self, blocks=lambda: [part * gain[:, None]], length=len(part))

    def levels(self, count: int) -> np.ndarray:
        """The RMS of so many equal stretches, relative to the loudest."""
        energy = np.zeros(count)
        for at, block in self._placed():
            stretches = np.arange(at, at + len(block)) * count // self.length
            energy += np.bincount(stretches, np.square(block).sum(axis=1), count)
        return np.sqrt(energy / energy.max())

    def wav(self) -> bytes:
        file = io.BytesIO()
        soundfile.write(file, np.concatenate([*self.blocks()]), self.rate, "PCM_24", format="WAV")
        return file.getvalue()

    def mp3(self) -> bytes:
        """Through libsndfile, since PyAV 19's encoder overflows at the end of a stereo sound."""
        file, resampler = io.BytesIO(), soxr.ResampleStream(self.rate, _MP3_RATE, self.channels)
        quality = {"compression_level": _MP3_LEVELS[self.channels], "bitrate_mode": "CONSTANT"}
        with soundfile.SoundFile(
            file, "w", _MP3_RATE, self.channels, format="MP3", **quality
        ) as mp3:
            for at, block in self._placed():
                mp3.write(resampler.resample_chunk(block, last=at + len(block) == self.length))
        return file.getvalue()

    def _placed(self) -> Iterator[tuple[int, Audio]]:
        at = 0
        for block in filter(len, self.blocks()):
            yield at, block
            at += len(block)


def _decoded(path: Path) -> Iterator[tuple[Audio, int]]:
    """Blocks with their rate. The file's first frame sets that, and the channels."""
    rate, channels, silent = 0, 0, 0
    with opened(path) as container:
        runs = groupby(
            played_frames(path, container),
            lambda one: (one[0], one[1].rate, one[1].layout.nb_channels, one[1].format.name),
        )
        for (silent_s, own_rate, own_channels, _), run in runs:
            rate, channels = rate or own_rate, channels or min(2, own_channels)
            yield np.zeros((round(silent_s * rate) - silent, channels), np.float32), rate
            silent = round(silent_s * rate)
            layout = "mono" if channels == 1 else "stereo"
            converter = av.AudioResampler("flt", layout, rate, frame_size=2**15)
            for frame in chain((frame for _, frame in run), [None]):
                for one in converter.resample(frame):
                    yield np.asarray(one.to_ndarray(), np.float32).reshape(-1, channels), rate
