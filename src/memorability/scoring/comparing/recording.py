"""A file's sound for people to hear: in stereo if it has that, and at its own rate."""

import io
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np

from memorability.audio.samples import Audio
from memorability.audio.track import opened, played_frames

_FADE_IN_S, _FADE_OUT_S = 0.01, 0.25
_MP3_RATE, _MP3_BITS_A_CHANNEL = 44_100, 80_000


@dataclass(frozen=True)
class Recording:
    """`samples` is (frames, channels)."""

    samples: Audio
    rate: int

    @classmethod
    def read(cls, path: Path) -> "Recording":
        blocks, rate, channels, silent = [], 0, 0, 0
        with opened(path) as container:
            runs = groupby(
                played_frames(path, container),
                lambda one: (one[0], one[1].rate, one[1].layout.nb_channels, one[1].format.name),
            )
            for (silent_s, own_rate, own_channels, _), run in runs:
                rate, channels = rate or own_rate, channels or min(2, own_channels)
                blocks.append(np.zeros((round(silent_s * rate) - silent, channels), np.float32))
                silent += len(blocks[-1])
                converter = av.AudioResampler("flt", _layout(channels), rate)
                for frame in chain((frame for _, frame in run), [None]):
                    converted = converter.resample(frame)
                    blocks += [one.to_ndarray().reshape(-1, channels) for one in converted]
        samples = np.concatenate(blocks)
        return cls(samples / max(1, np.abs(samples).max()), rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def faded(self, start_s: float, end_s: float) -> "Recording":
        part = self.samples[round(start_s * self.rate) : round(end_s * self.rate)]
        times = np.arange(len(part), dtype=np.float32) / self.rate
        gain = np.minimum(1, np.minimum(times / _FADE_IN_S, times[::-1] / _FADE_OUT_S))
        return replace(self, samples=part * gain[:, None])

    def levels(self, count: int) -> Audio:
        """The RMS of so many equal stretches, relative to the loudest."""
        found = np.array([part.std() for part in np.array_split(self.samples, count)])
        return found / found.max()

    def wav(self) -> bytes:
        return self._encoded("wav", "pcm_s24le", self.rate)

    def mp3(self) -> bytes:
        return self._encoded("mp3", "libmp3lame", _MP3_RATE)

    def _encoded(self, container_format: str, codec: str, rate: int) -> bytes:
        file, channels = io.BytesIO(), self.samples.shape[1]
        with av.open(
            file, "w", format=container_format, options={"fflags": "bitexact"}
        ) as container:
            stream = container.add_stream(codec, rate=rate, layout=_layout(channels))
            assert isinstance(stream, av.AudioStream)
            stream.bit_rate = _MP3_BITS_A_CHANNEL * channels
            packed = self.samples.reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=_layout(channels))
            frame.sample_rate, frame.pts = self.rate, 0
            container.mux(stream.encode(frame) + stream.encode(None))
        return file.getvalue()


def _layout(channels: int) -> str:
    return "mono" if channels == 1 else "stereo"
