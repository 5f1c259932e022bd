"""The one place where audio files enter: any format that FFmpeg reads, as mono float32."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
import soxr

from memorability.audio.folders import audio_files
from memorability.audio.format import Audio
from memorability.audio.mono import Mixer, channel_names
from memorability.audio.track import opened, played_frames
from memorability.errors import AudioError

__all__ = ["audio_files", "decode", "decode_blocks"]

MAX_BYTES = 8 * 2**30
MAX_HOURS = 3
LOWEST_RATE, HIGHEST_RATE = 8_000, 384_000
# About 11 s: long enough to judge the channels by, and to hold most clips whole.
_BLOCK = 2**19
# Far above any recording, and low enough that sums of squares stay finite in float32.
_LARGEST_SAMPLE = 1e10
_MOST_CHANNELS = 64  # that FFmpeg converts


def decode(path: Path, *, rate: int, from_s: float = 0, until_s: float | None = None) -> Audio:
    """A file's samples at `rate` Hz: all of them, or those between two times."""
    first, last = round(from_s * rate), math.inf if until_s is None else round(until_s * rate)
    kept, count = [], 0
    for block in decode_blocks(path, rate=rate):
        kept.append(block[max(0, first - count) : int(min(len(block), last - count))].copy())
        if (count := count + len(block)) >= last:
            break
    return np.concatenate(kept)


def decode_blocks(path: Path, *, rate: int) -> Iterator[Audio]:
    """Yield a file's samples at `rate` Hz in short blocks, so that memory stays bounded."""
    try:
        if not path.is_file():
            raise AudioError(f"{path}: there is no such file")
        if not 0 < path.stat().st_size <= MAX_BYTES:
            raise AudioError(f"{path}: it is empty or larger than {MAX_BYTES // 2**30} GiB")
        count = 0
        with opened(path) as container:
            _check_length(path, (container.duration or 0) / av.time_base)
            for block in _blocks(path, played_frames(path, container), rate):
                count += len(block)
                _check_length(path, count / rate)
                yield block
    except (av.FFmpegError, OSError) as error:
        raise AudioError(
            f"{path}: it is not readable audio, or is cut off ({error.strerror}). "
            "If it plays elsewhere, save it as WAV or FLAC"
        ) from error
    if count == 0:
        raise AudioError(f"{path}: it holds no samples")


def _blocks(
    path: Path, played: Iterable[tuple[float, av.AudioFrame]], rate: int
) -> Iterator[Audio]:
    """Convert each run of frames, which ends at a gap or at a change of rate, layout or format."""
    mixers: dict[str, Mixer] = {}
    silent = 0
    for (silent_s, native_rate, layout, channels, _), run in groupby(played, _run_of):
        if not LOWEST_RATE <= native_rate <= HIGHEST_RATE:
            raise AudioError(
                f"{path}: its header claims {native_rate} Hz; "
                f"audio must be {LOWEST_RATE} to {HIGHEST_RATE} Hz"
            )
        if channels > _MOST_CHANNELS:
            raise AudioError(
                f"{path}: it has {channels} channels; save at most {_MOST_CHANNELS} of them"
            )
        while (gap := min(round(silent_s * rate) - silent, _BLOCK)) > 0:
            silent += gap
            yield np.zeros(gap, np.float32)
        converter = av.AudioResampler(format="flt", rate=native_rate, frame_size=_BLOCK)
        resampler = soxr.ResampleStream(native_rate, rate, 1)
        for frame in chain((frame for _, frame in run), [None]):
            for block in converter.resample(frame):
                samples = np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1)
                if not (np.abs(samples) < _LARGEST_SAMPLE).all():
                    raise AudioError(f"{path}: it holds NaN, infinite or absurdly large samples")
                if layout not in mixers:
                    mixers[layout] = Mixer(channel_names(path, block.layout))
                yield resampler.resample_chunk(mixers[layout].mix(samples.T.copy()))
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _run_of(played: tuple[float, av.AudioFrame]) -> tuple[float, int, str, int, str]:
    silent_s, frame = played
    return silent_s, frame.rate, frame.layout.name, frame.layout.nb_channels, frame.format.name


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise AudioError(f"{path}: it is longer than the limit of {MAX_HOURS} hours")
