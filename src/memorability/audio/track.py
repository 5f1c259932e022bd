"""A file's audio track as a player plays it: the default one, on the player's clock.

One rule finds a broken file: a real part of the length that its header states is missing.
"""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer

from memorability.errors import AudioError

# Timestamps that stray by less are rounding or drift, as in FFmpeg's own resampler.
_SHORTEST_GAP_S = 0.1
# Broadcast formats may restart their clock. FFmpeg takes a longer jump for that, not for a gap.
_CLOCK_RESTART_S = 10
_LOST_SHARE, _LOST_S = 0.02, 0.25
_UNKNOWN, _TINY, _VAST = -1, 0, 2**40
# A recorder that writes to a pipe puts about this, or more, where the size belongs.
_PLACEHOLDER_BYTES = 0x7E00_0000
_HEADER_ONLY = {"analyzeduration": "1", "max_probe_packets": "1"}
_LONGEST_OGG_PAGE, _OGG_END_FLAG = 65_307, 4


class _File(io.FileIO):
    """A file that may claim another size."""

    claimed_end: int | None = None

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_END and self.claimed_end is not None:
            return self.claimed_end
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1  # as FFmpeg expects; PyAV would print the exception's traceback


@contextmanager
def opened(
    path: Path, *, kind: str | None = None, claimed_end: int | None = None
) -> Iterator[InputContainer]:
    # No protocol is allowed, so a playlist named .wav cannot open other files or addresses.
    options = {"protocol_whitelist": "none"} | (_HEADER_ONLY if kind else {})
    with _File(os.fspath(path)) as file:
        file.claimed_end = claimed_end
        with av.open(file, "r", format=kind, options=options) as container:
            yield container


def played_frames(path: Path, container: InputContainer) -> Iterator[tuple[float, av.AudioFrame]]:
    """Each frame, with all the seconds of silence that a player has left in gaps before it."""
    tracks = [track for track in container.streams.audio if track.codec_context]
    if not tracks:
        raise AudioError(f"{path}: it has no audio track")
    track = max(tracks, key=lambda track: av.stream.Disposition.default in track.disposition)
    restarts = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
    start = reached = others = (container.start_time or 0) / av.time_base
    # Beside a picture, the sound may come in late.
    clock = start if len(container.streams) > 1 else None
    silent_s, damaged_s, broken = 0.0, 0.0, 0
    stated_s = _stated_seconds(path, container, track)
    for packet in _packets(container, lenient=stated_s > 0):
        assert packet.stream
        if packet.stream.index != track.index:
            others = max(others, float((packet.pts or packet.dts or 0) * packet.stream.time_base))
            continue
        try:
            frames = packet.decode()
        except av.FFmpegError:
            frames, broken = [], broken + 1
        for frame in frames:
            assert isinstance(frame, av.AudioFrame)
            jump = 0 if clock is None or frame.time is None else frame.time - clock
            gap = jump * (jump > _SHORTEST_GAP_S and not (restarts and jump > _CLOCK_RESTART_S))
            if clock is None or abs(jump) > _SHORTEST_GAP_S:
                clock = frame.time or 0
            clock += frame.samples / frame.rate
            frame.pts, silent_s = None, silent_s + gap
            yield silent_s, frame
            reached, damaged_s, broken = max(reached, clock), damaged_s + gap * bool(broken), 0
    # A header may state the longest track's length. Its packets prove nothing if ours are junk.
    reached = max(reached, others * (broken <= 1))
    # A stream copy of FLAC keeps its source's header, and unlike a download ends on a whole frame.
    if container.format.name == "flac" and not broken:
        stated_s = 0
    # Some formats count their length from zero, and others from their first sample.
    length_s = reached - start * (reached > stated_s + 1)
    lost_s = max(stated_s - length_s, 0) + damaged_s
    if lost_s > _LOST_SHARE * length_s + _LOST_S:
        raise AudioError(f"{path}: it is cut off or damaged: {lost_s:.1f} s of sound are missing")
    if container.format.name == "ogg" and _breaks_off(path):
        raise AudioError(f"{path}: it is cut off before its end")


def _packets(container: InputContainer, *, lenient: bool) -> Iterator[av.Packet]:
    """Junk may end a file, such as a stray tag, where a stated length will show any loss."""
    with suppress(*[av.FFmpegError] * lenient):
        yield from container.demux()


def _stated_seconds(path: Path, container: InputContainer, track: av.AudioStream) -> float:
    """The length that the header states, or 0.

    FFmpeg guesses a length from the file's size if the header has none, or does not fit the size.
    Told an absurd size, it either gives the header's length or guesses an absurd one.
    """
    kind = container.format.name.split(",")[0]
    bytes_a_second = (track.codec_context.bit_rate or 64_000) / 8
    for end in _VAST, _UNKNOWN, _TINY:
        with suppress(av.FFmpegError, IndexError), opened(path, kind=kind, claimed_end=end) as told:
            stream = told.streams[track.index]
            own = float((stream.duration or 0) * (stream.time_base or 0))
            seconds = own or (told.duration or 0) / av.time_base
            if 0 < seconds * bytes_a_second < _PLACEHOLDER_BYTES:
                return seconds - _pre_skip_s(track)
    return 0


def _pre_skip_s(track: av.AudioStream) -> float:
    """Opus counts samples in its length that a player drops."""
    header = track.codec_context.extradata or b""
    return int.from_bytes(header[10:12], "little") / 48_000 * header.startswith(b"OpusHead")


def _breaks_off(path: Path) -> bool:
    """Ogg states no length. Its last page must be whole, and end the stream or else the file."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _LONGEST_OGG_PAGE))
        _, found, page = file.read().rpartition(b"OggS\0")
    segments = sum(page[21:22])
    spare = len(page) - (22 + segments + sum(page[22 : 22 + segments]))
    return not found or spare < 0 or (spare > 0 and not page[0] & _OGG_END_FLAG)
