"""Whole files are read as the ffmpeg program plays them, and cut-off ones are refused."""

import contextlib
import shutil
import struct
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile
from needs import need
from signals import encode, strongest_hz, tone

from memorability.audio.decode import decode
from memorability.errors import AudioError

RATE, SECONDS = 8_000, 4
PICTURE = "-f lavfi -i color=s=16x16:r=5:d=6"
# These state their length, or are Ogg, so that a cut shows.
CHECKED = {
    **{f"a.{suffix}": "" for suffix in ["wav", "aiff", "au", "flac", "wv", "tta", "mp3"]},
    **{f"a.{suffix}": "" for suffix in ["ogg", "opus", "webm", "mka", "wma", "avi", "m4a"]},
    "a.flv": "-c:a aac",
    "rf64.wav": "-rf64 always",
    "adpcm.wav": "-c:a adpcm_ms",
    "alac.m4a": "-c:a alac -movflags faststart",
    "fragments.m4a": "-movflags dash+global_sidx -frag_duration 500000",
    "film.mp4": f"{PICTURE} -c:v mpeg4 -movflags faststart",
    "film.mkv": f"{PICTURE} -c:v mpeg4",
    "film.wmv": PICTURE,
}
UNCHECKED = {
    **{f"a.{suffix}": "" for suffix in ["aac", "ac3", "caf", "mp2", "mpg", "ts", "w64"]},
    "no_header.mp3": "-q:a 4 -write_xing 0",
}
FORMATS = CHECKED | UNCHECKED


def ffmpeg(folder, arguments):
    command = f"ffmpeg -v error -nostdin -y {arguments}".split()
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    need(program="ffmpeg")
    folder = tmp_path_factory.mktemp("tracks")
    # A rising tone: its pitch tells the time.
    time = np.arange(SECONDS * 48_000) / 48_000
    noise = np.random.default_rng(0).normal(0, 0.01, len(time))
    soundfile.write(
        folder / "in.wav", np.sin(2 * np.pi * 200 * (time + time**2)) / 2 + noise, 48_000
    )
    plain = [f"{options} {name}" for name, options in FORMATS.items() if "film" not in name]
    ffmpeg(folder, f"-i in.wav {' '.join(plain)}")
    for name in (name for name in FORMATS if "film" in name):
        ffmpeg(folder, f"-i in.wav {FORMATS[name]} {name}")
    return folder


def assert_as_ffmpeg_plays(path):
    played = np.frombuffer(ffmpeg(path.parent, f"-i {path.name} -ac 1 -ar {RATE} -f f32le -"), "f4")
    samples = decode(path, rate=RATE)
    # FFmpeg's releases differ in how much of a codec's padding they trim.
    assert len(samples) / RATE == pytest.approx(len(played) / RATE, abs=0.1)
    assert pitch_at(samples, 1) == pytest.approx(pitch_at(played, 1), abs=40)


def pitch_at(samples, seconds):
    return strongest_hz(samples[round(seconds * RATE) :][:800], rate=RATE)


def rewritten(source, target, change):
    """A stream copy, whose packets are `change(packets)`."""
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        for packet in change([packet for packet in old.demux() if packet.size]):
            packet.stream = stream
            new.mux(packet)
    return target


@pytest.mark.parametrize("name", FORMATS)
def test_a_whole_file_is_read_whole(folder, name):
    assert_as_ffmpeg_plays(folder / name)


@pytest.mark.parametrize("name", [name for name in FORMATS if name.startswith("a.")])
def test_a_stream_copy_of_a_part_is_read_whole(folder, name):
    ffmpeg(folder, f"-i {name} -ss 1 -t 2.5 -c copy part_{name}")
    assert_as_ffmpeg_plays(folder / f"part_{name}")


@pytest.mark.parametrize("name", ["a.mka", "a.webm", "a.m4a", "a.opus", "a.flv", "a.ts"])
def test_a_file_may_start_late(folder, name):
    ffmpeg(folder, f"-i {name} -c copy -output_ts_offset 20 late_{name}")
    assert_as_ffmpeg_plays(folder / f"late_{name}")


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "webm", "avi"])
def test_a_file_may_come_from_a_pipe(folder, kind):
    (folder / f"pipe.{kind}").write_bytes(ffmpeg(folder, f"-i in.wav -f {kind} -"))
    assert_as_ffmpeg_plays(folder / f"pipe.{kind}")


def ape_tag_with_a_picture():
    picture = b"cover.jpg\0\xff\xd8" + np.random.default_rng(0).bytes(50_000)
    item = struct.pack("<II", len(picture), 2) + b"Cover Art (Front)\0" + picture
    head, foot = (
        struct.pack("<8s4I8x", b"APETAGEX", 2000, len(item) + 32, 1, flags << 28)
        for flags in (10, 8)
    )
    return head + item + foot


@pytest.mark.parametrize("name", ["a.mp3", "no_header.mp3", "a.flac", "a.wv", "a.ogg", "a.m4a"])
def test_a_file_may_end_in_tags_or_padding(folder, tmp_path, name):
    for tail in bytes(3000), b"TAG" + bytes(125), ape_tag_with_a_picture():
        (tmp_path / name).write_bytes((folder / name).read_bytes() + tail)
        assert len(decode(tmp_path / name, rate=RATE)) / RATE == pytest.approx(SECONDS, abs=0.1)


@pytest.mark.parametrize("name", CHECKED)
@pytest.mark.parametrize("kept", [0.31, 0.62, 0.83])
def test_a_download_that_broke_off_is_refused(folder, tmp_path, name, kept):
    content = (folder / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(AudioError, match=f"{name}: .*cut off"):
        decode(tmp_path / name, rate=RATE)


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.opus", "a.webm", "film.mp4"])
def test_a_download_that_was_never_filled_is_refused(folder, tmp_path, name):
    content = (folder / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(AudioError, match="cut off"):
        decode(tmp_path / name, rate=RATE)


def test_ogg_may_lack_its_end_flag(folder, tmp_path):
    content = (folder / "a.opus").read_bytes()
    (tmp_path / "a.opus").write_bytes(content[: content.rindex(b"OggS\0")])
    assert_as_ffmpeg_plays(tmp_path / "a.opus")


def spoil(packets, spoilt):
    for packet in packets[spoilt]:
        packet.update(b"\xff" * packet.size)
    return packets


def test_a_few_bad_packets_are_passed_over_and_many_are_refused(folder, tmp_path):
    source, target = folder / "a.m4a", tmp_path / "a.m4a"
    for few in slice(-1, None), slice(20, 28):
        samples = decode(rewritten(source, target, lambda all, few=few: spoil(all, few)), rate=RATE)
        assert pitch_at(samples, 3) == pytest.approx(pitch_at(decode(source, rate=RATE), 3), abs=10)
    with pytest.raises(AudioError, match=r"damaged: 1\.\d s of sound are missing"):
        decode(rewritten(source, target, lambda all: spoil(all, slice(20, 90))), rate=RATE)


@pytest.mark.parametrize("names", ["a.m4a a.mp4", "a.m4a a.ts", "a.m4a a.flv", "a.webm a.webm"])
def test_a_dropout_is_silent_and_moves_nothing(folder, tmp_path, names):
    def drop(packets):
        return [packet for packet in packets if not 1 <= packet.pts * packet.time_base < 3]

    source, target = names.split()
    samples = decode(rewritten(folder / source, tmp_path / target, drop), rate=RATE)
    assert not samples[round(1.2 * RATE) : round(2.8 * RATE)].any()
    assert pitch_at(samples, 3.45) == pytest.approx(200 + 400 * 3.5, abs=20)


def test_sound_that_starts_after_the_picture_keeps_its_time(folder):
    ffmpeg(folder, f"{PICTURE} -itsoffset 2 -i in.wav -c:v mpeg4 -c:a flac after.mkv")
    assert pitch_at(decode(folder / "after.mkv", rate=RATE), 2.95) == pytest.approx(600, abs=20)


@pytest.mark.parametrize("name", ["two.mkv", "two.mp4"])
def test_the_default_track_is_read(folder, name):
    flags = "-disposition:0 0 -disposition:1 default"
    ffmpeg(folder, f"-f lavfi -i sine=100:d=4 -i in.wav -map 0 -map 1 {flags} {name}")
    assert pitch_at(decode(folder / name, rate=RATE), 0.95) == pytest.approx(600, abs=20)


@pytest.mark.parametrize("suffix", ["mp3", "aac"])
@pytest.mark.parametrize("change", ["-ac 1", "-ac 2 -ar 32000"])
def test_layout_and_rate_may_change_part_way(folder, tmp_path, suffix, change):
    shutil.copy(folder / "in.wav", tmp_path)
    ffmpeg(tmp_path, f"-i in.wav -ac 2 a.{suffix} {change} b.{suffix}")
    joined = tmp_path / f"joined.{suffix}"
    joined.write_bytes(b"".join((tmp_path / f"{part}.{suffix}").read_bytes() for part in "ab"))
    samples = decode(joined, rate=RATE)
    assert len(samples) / RATE == pytest.approx(2 * SECONDS, abs=0.2)
    assert pitch_at(samples, SECONDS + 1) == pytest.approx(600, abs=40)


def test_an_unreadable_wma_gives_the_error_alone(folder, tmp_path, capfd):
    content = (folder / "a.wma").read_bytes()
    for place in range(16, 300, 2):
        (tmp_path / "a.wma").write_bytes(content[:place] + b"\x7f" * 8 + content[place + 8 : 5000])
        with contextlib.suppress(AudioError):
            decode(tmp_path / "a.wma", rate=RATE)
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(sys.platform != "linux", reason="other disks refuse such a name")
def test_a_name_need_not_be_utf8(tmp_path):
    path = encode(tmp_path / "a.flac", tone(440, 1, rate=48_000), "flac")
    assert len(decode(path.rename(tmp_path / "caf\udce9.flac"), rate=RATE)) == RATE


def test_tags_in_an_old_encoding_do_not_stop_a_file(tmp_path):
    path = tmp_path / "tagged.wav"
    with soundfile.SoundFile(path, "w", 8000, 1) as file:
        file.artist = "Bjxrk"
        file.write(np.sin(np.arange(8000) / 5) / 2)
    path.write_bytes(path.read_bytes().replace(b"Bjxrk", b"Bj\xf6rk"))
    assert len(decode(path, rate=8000)) == 8000
