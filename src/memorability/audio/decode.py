"""The one place where audio files enter: any format that FFmpeg reads, as mono float32."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import soxr
from av.container import InputContainer

from memorability.audio.samples import Audio
from memorability.errors import AudioError

MAX_BYTES = 8 * 2**30
MAX_HOURS = 3
LOWEST_RATE, HIGHEST_RATE = 8_000, 384_000
SUFFIXES = frozenset(
    {".aac", ".aif", ".aifc", ".aiff", ".avi", ".caf", ".flac", ".m4a", ".m4v", ".mka", ".mkv"}
    | {".mov", ".mp3", ".mp4", ".oga", ".ogg", ".ogv", ".opus", ".wav", ".webm", ".wma", ".wmv"}
)
# A recorder that writes to a pipe puts a huge placeholder where the size belongs.
_PLACEHOLDER_SIZE = 0x7F00_0000
_LONGEST_OGG_PAGE = 65_307
# Far above any recording, and low enough that sums of squares stay finite in float32.
_LARGEST_SAMPLE = 1e10
# Padding and stray tags reach the decoder as bad packets, in MP3 files that play well.
_BAD_MP3_PACKETS = 5


def audio_files(folder: Path) -> list[Path]:
    """The audio and video files under a folder, sorted. Hidden files are passed over."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def decode(path: Path, *, rate: int, until_s: float | None = None) -> Audio:
    """A file's samples at `rate` Hz: all of them, or at most the first `until_s` seconds."""
    wanted = None if until_s is None else round(until_s * rate)
    kept, count = [], 0
    for block in decode_blocks(path, rate=rate):
        kept.append(block)
        count += len(block)
        if wanted is not None and count >= wanted:
            break
    return np.concatenate(kept)[:wanted]


def decode_blocks(path: Path, *, rate: int) -> Iterator[Audio]:
    """Yield a file's samples at `rate` Hz in short blocks, so that memory stays bounded."""
    with _opened(path) as container:
        stream = container.streams.audio[0]
        native_rate = stream.codec_context.sample_rate
        if not LOWEST_RATE <= native_rate <= HIGHEST_RATE:
            raise AudioError(
                f"{path}: its header claims {native_rate} Hz; "
                f"audio must be {LOWEST_RATE} to {HIGHEST_RATE} Hz"
            )
        _check_length(path, (container.duration or 0) / av.time_base)
        resampler = soxr.ResampleStream(native_rate, rate, 1)
        count = 0
        for block in _mono_blocks(container, native_rate):
            if not (np.abs(block) < _LARGEST_SAMPLE).all():
                raise AudioError(f"{path}: it holds NaN, infinite or absurdly large samples")
            count += len(block)
            _check_length(path, count / native_rate)
            yield resampler.resample_chunk(block)
        decoded_s, promised_s = count / native_rate, _promised_seconds(container)
        if count == 0:
            raise AudioError(f"{path}: it holds no samples")
        if decoded_s < 0.98 * promised_s - 0.2:
            raise AudioError(f"{path}: it is cut off at {decoded_s:.1f} s of {promised_s:.1f} s")
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        if not path.is_file():
            raise AudioError(f"{path}: there is no such file")
        if not 0 < path.stat().st_size <= MAX_BYTES:
            raise AudioError(f"{path}: it is empty or larger than {MAX_BYTES // 2**30} GiB")
        if _ends_early(path):
            raise AudioError(f"{path}: it is cut off before its end")
        # No protocol is allowed, so a playlist named .wav cannot open other files or addresses.
        with (
            path.open("rb") as file,
            av.open(
                file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore"
            ) as container,
        ):
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise AudioError(f"{path}: it has no audio track")
            yield container
    # The ValueError is PyAV's, where the rate or the channels change part of the way through.
    except (av.FFmpegError, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise AudioError(
            f"{path}: it is not readable audio, or is cut off ({cause}). "
            "If it plays elsewhere, save it as WAV or FLAC"
        ) from error


def _mono_blocks(container: InputContainer, native_rate: int) -> Iterator[Audio]:
    converter = av.AudioResampler(format="flt", rate=native_rate, frame_size=65_536)
    for frame in _frames(container):
        frame.pts = None
        yield from map(_mix_down, converter.resample(frame))
    yield from map(_mix_down, converter.resample(None))


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    spare = _BAD_MP3_PACKETS if container.format.name == "mp3" else 0
    for packet in container.demux(container.streams.audio[0]):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            if (spare := spare - 1) < 0:
                raise


def _mix_down(frame: av.AudioFrame) -> Audio:
    channels = frame.layout.nb_channels
    interleaved = np.asarray(frame.to_ndarray(), np.float32).reshape(-1, channels)
    return interleaved @ np.full(channels, 1 / channels, np.float32)


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise AudioError(f"{path}: it is longer than the limit of {MAX_HOURS} hours")


def _promised_seconds(container: InputContainer) -> float:
    """The length that the header states, or 0 where FFmpeg only guesses it from the bit rate."""
    stream, name = container.streams.audio[0], container.format.name
    seconds = float((stream.duration or 0) * (stream.time_base or 0))
    if name in ("flac", "ogg") or "mp4" in name:
        return seconds
    # A guess never needs more bytes than the file has. It counts tags at the end as audio.
    if name == "mp3" and seconds * (stream.bit_rate or 0) / 8 > 1.01 * (container.size or 0):
        return seconds
    if "webm" in name and len(container.streams) == 1:
        return (container.duration or 0) / av.time_base
    # Beside a video track, only Matroska's tag gives the length of the audio.
    tag = re.fullmatch(r"(\d\d):(\d\d):(\d\d)\.\d+", stream.metadata.get("DURATION", ""))
    if "webm" in name and tag:
        return 3600 * int(tag[1]) + 60 * int(tag[2]) + int(tag[3])
    return 0.0


def _ends_early(path: Path) -> bool:
    """Whether a WAV, AIFF or Ogg file is cut off: FFmpeg takes these for shorter, whole files."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(8)
        if head[:4] in (b"RIFF", b"FORM"):
            stated = int.from_bytes(head[4:], "little" if head[:4] == b"RIFF" else "big")
            return size + 64 < stated < _PLACEHOLDER_SIZE
        if head[:4] == b"RF64":
            return size + 64 < int.from_bytes(file.read(20)[12:], "little")
        if head[:4] == b"OggS":
            file.seek(max(0, size - _LONGEST_OGG_PAGE))
            last_page = file.read().rpartition(b"OggS\0")[2]
            if len(last_page) < 22:
                return True
            segments = last_page[22 : 22 + last_page[21]]
            return not last_page[0] & 4 or len(last_page) < 22 + len(segments) + sum(segments)
    return False
