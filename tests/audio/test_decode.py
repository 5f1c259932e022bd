import errno
import io
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from loopback import serving
from signals import encode, tone

from memorability.audio import decode as decoding
from memorability.audio.clip import prepare
from memorability.audio.decode import audio_files, decode
from memorability.audio.format import RATE
from memorability.errors import AudioError

CODECS = {
    "a.m4a": "aac",
    "a.webm": "libopus",
    "a.opus": "libopus",
    "a.mp3": "libmp3lame",
    "a.flac": "flac",
    "a.aiff": "pcm_s16be",
    "a.wav": "pcm_s24le",
    "film.mp4": "aac",
    "film.mkv": "flac",
}


def chord(rate, seconds=3):
    """It swells, so that a copy which is early or late does not match."""
    notes = sum(tone(hz, seconds, rate=rate, peak=0.2) for hz in (220, 277, 1319))
    return notes * np.linspace(0.1, 1, len(notes), dtype=np.float32)


def error_db(samples, expected):
    inner = slice(500, len(expected) - 500)
    return 20 * np.log10(np.std(samples[inner] - expected[inner]) / np.std(expected))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    made = {
        name: encode(folder / name, chord(48_000), codec, picture=name.startswith("film"))
        for name, codec in CODECS.items()
    }
    for name in ("a.ogg", "a.rf64"):
        soundfile.write(made.setdefault(name, folder / name), chord(48_000), 48_000)
    return made


def wav(path, samples, rate=RATE, subtype="FLOAT"):
    soundfile.write(path, samples, rate, subtype=subtype)
    return path


@pytest.mark.parametrize("name", [*CODECS, "a.ogg", "a.rf64"])
def test_every_format_gives_the_same_samples_within_its_codecs_error(files, name):
    samples = decode(files[name], rate=RATE)
    assert samples.dtype == np.float32
    assert len(samples) / RATE == pytest.approx(3, abs=0.03)
    assert error_db(samples, chord(RATE)) < -20


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 96_000, 192_000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_every_rate_and_depth_gives_the_same_samples(tmp_path, rate, subtype):
    samples = decode(wav(tmp_path / "a.wav", chord(rate, 1), rate, subtype), rate=RATE)
    assert len(samples) == RATE
    assert error_db(samples, chord(RATE, 1)) < -60


@pytest.mark.parametrize("channels", [2, 12])
def test_unrelated_channels_are_averaged(tmp_path, channels):
    samples = np.random.default_rng(0).uniform(-1, 1, (RATE, channels))
    decoded = decode(wav(tmp_path / "a.wav", samples), rate=RATE)
    np.testing.assert_allclose(decoded, samples.mean(axis=1), atol=1e-6)


@pytest.mark.parametrize(
    "gains",
    [[1, 1], [1, 0], [0, 1], [1, -1], [1, 1, 0, 0, 0, 0], [1, -1, 1, 1, -1, 1], *np.eye(6)[2:4]],
    ids=str,
)
@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_the_layout_of_the_channels_does_not_matter(tmp_path, name, gains):
    path = wav(tmp_path / name, np.outer(chord(RATE, 1), gains), subtype="PCM_24")
    np.testing.assert_allclose(decode(path, rate=RATE), chord(RATE, 1), atol=1e-5)


def test_real_stereo_with_an_inverted_channel_and_hiss_is_the_same_music(tmp_path):
    """It starts after a long hiss, in which no polarity can be seen."""
    left, right = chord(8000, 80), 0.7 * chord(8000, 80) + tone(500, 80, rate=8000, peak=0.1)
    hiss = np.random.default_rng(0).normal(0, 1e-4, (150 * 8000, 2))
    music = np.pad(np.column_stack([left, -right]), [(70 * 8000, 0), (0, 0)])
    decoded = decode(wav(tmp_path / "a.wav", music + hiss, 8000), rate=8000)
    assert error_db(decoded[70 * 8000 :], (left + right) / 2) < -50


def test_released_clips_equal_another_decoders_samples(assets):
    for path in audio_files(assets / "ytmm/clips")[:5]:
        samples, rate = soundfile.read(path, dtype="float32")
        np.testing.assert_array_equal(decode(path, rate=rate), samples)
        expected = soxr.resample(samples, rate, RATE)
        np.testing.assert_allclose(decode(path, rate=RATE), expected, atol=1e-6)


def test_floats_above_full_scale_neither_wrap_nor_clip(tmp_path):
    loud = 40 * chord(RATE)
    np.testing.assert_allclose(decode(wav(tmp_path / "a.wav", loud), rate=RATE), loud, atol=1e-5)


@pytest.mark.parametrize("name", ["-a.wav", "50%d_a&b.wav", "http:a.wav", "caf\xe9.WAV", "a.mp3"])
def test_a_files_name_does_not_matter(tmp_path, name):
    path = wav(tmp_path / "plain.wav", chord(RATE)).rename(tmp_path / name)
    np.testing.assert_array_equal(decode(path, rate=RATE), chord(RATE))


def test_the_start_alone_equals_the_start_of_the_whole(files):
    whole = decode(files["a.mp3"], rate=RATE)
    np.testing.assert_array_equal(decode(files["a.mp3"], rate=RATE, until_s=1), whole[:RATE])
    np.testing.assert_array_equal(decode(files["a.mp3"], rate=RATE, until_s=99), whole)


def test_a_wav_that_was_written_to_a_pipe_is_whole(tmp_path):
    content = bytearray(wav(tmp_path / "a.wav", chord(RATE), subtype="PCM_16").read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    assert len(decode(tmp_path / "a.wav", rate=RATE)) == 3 * RATE


@pytest.mark.parametrize("name", [*CODECS, "a.ogg", "a.rf64"])
def test_a_cut_off_file_is_refused(files, tmp_path, name):
    content = files[name].read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 2 // 5])
    with pytest.raises(AudioError, match=f"{name}: .*cut off"):
        decode(tmp_path / name, rate=RATE)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("clip_id,score\n" * 99), "not readable audio"),
        (lambda path: wav(path, chord(RATE), rate=200), "claims 200 Hz"),
        (lambda path: wav(path, np.zeros(0)), "no samples"),
        (lambda path: wav(path, np.r_[chord(RATE), np.nan]), "NaN"),
        (lambda path: wav(path, np.r_[chord(RATE), np.inf]), "infinite"),
        (lambda path: wav(path, 1e38 * chord(RATE)), "large samples"),
        (lambda path: wav(path, np.zeros(5 * RATE)), "silent"),
        (lambda path: wav(path, chord(RATE, 0.3)), "0.30 s long"),
        (
            lambda path: encode(path.with_suffix(".mp4"), None, None, picture=True).rename(path),
            "no audio track",
        ),
    ],
)
def test_unusable_audio_is_refused_with_its_name_and_cause(tmp_path, make, cause):
    path = tmp_path / "song.wav"
    make(path)
    with pytest.raises(AudioError, match=rf"song\.wav: .*{cause}"):
        prepare(decode(path, rate=RATE), name=str(path))


def test_a_playlist_opens_nothing_else(files, tmp_path):
    with serving() as site:
        song = site.add("/a.mp3", files["a.mp3"].read_bytes())
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{song}\n#EXT-X-ENDLIST\n"
        (tmp_path / "a.m3u8").write_text(playlist)
        with pytest.raises(AudioError, match="not readable audio"):
            decode(tmp_path / "a.m3u8", rate=RATE)
        assert site.requests == []


def test_files_past_the_limits_are_refused_from_their_headers(tmp_path):
    """Both files are sparse, so that they take no room."""
    size = 4 * 3600 * 8000
    header = struct.pack(
        "<4sI8sIHHIIHH", b"RIFF", size + 36, b"WAVEfmt ", 16, 1, 1, 8000, 8000, 1, 8
    )
    for length, cause in [(size + 44, "limit of 3 hours"), (decoding.MAX_BYTES + 1, "8 GiB")]:
        with (tmp_path / "long.wav").open("wb") as file:
            file.write(header + struct.pack("<4sI", b"data", size))
            file.truncate(length)
        with pytest.raises(AudioError, match=cause):
            decode(tmp_path / "long.wav", rate=RATE, until_s=1)


@given(data=st.data(), kind=st.sampled_from(["WAV", "FLAC", "MP3", "OGG", "AIFF"]))
def test_a_damaged_file_gives_finite_samples_or_an_audio_error(tmp_path_factory, data, kind):
    buffer = io.BytesIO()
    soundfile.write(buffer, chord(8000, 0.5), 8000, format=kind)
    content = bytearray(buffer.getvalue())
    for place, value in data.draw(
        st.dictionaries(st.integers(0, 200), st.integers(0, 255))
    ).items():
        content[place] = value
    path = tmp_path_factory.getbasetemp() / f"damaged.{kind}"
    path.write_bytes(content)
    try:
        assert np.isfinite(decode(path, rate=RATE)).all()
    except AudioError as error:
        assert str(path) in str(error)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return sorted(folder / name for name in names)


def test_a_folder_lists_its_audio_and_names_the_rest(tmp_path, caplog):
    rare = [f"a.{suffix}" for suffix in ("au", "m4b", "wv", "ape", "mp2")]
    audio = touch(tmp_path, "b.MP3", "in/a.wav", "...And More.wav", ".38 Special/a.wav", *rare)
    touch(tmp_path, "._b.mp3", ".trash/c.wav", "notes.txt", "d.wav/e.jpg", "song")
    touch(tmp_path, *(f"{number}.lrc" for number in range(5)))
    assert audio_files(tmp_path) == audio
    for name in ["._b.mp3", ".trash", "notes.txt", "e.jpg", "song", "2.lrc and 2 more"]:
        assert name in caplog.text


def test_a_linked_folder_is_read_once_and_a_broken_link_is_named(tmp_path, caplog):
    near, _ = touch(tmp_path, "here/in/near.wav", "there/far.wav")
    for name, target in {"more": "../there", "a": "in", "loop": ".", "gone": "../usb"}.items():
        (tmp_path / "here" / name).symlink_to(target)
    assert audio_files(tmp_path / "here") == [near, tmp_path / "here/more/far.wav"]
    assert "loop" in caplog.text
    assert "gone" in caplog.text


def test_an_unreadable_folder_is_named(tmp_path, caplog, monkeypatch):
    def iterdir(path, listed=Path.iterdir):
        if path.name == "locked":  # permissions would not stop root
            raise PermissionError(errno.EACCES, "Permission denied")
        return listed(path)

    first, _ = touch(tmp_path, "a.wav", "locked/b.wav")
    monkeypatch.setattr(Path, "iterdir", iterdir)
    assert audio_files(tmp_path) == [first]
    assert f"skipped (Permission denied): {tmp_path / 'locked'}" in caplog.text


def test_ambisonics_are_heard_by_their_first_channel_or_get_a_note(tmp_path, caplog):
    left, right = tone(220, 1, peak=0.2), tone(700, 1, peak=0.2)
    channels = np.stack([left + right, 0 * left, left - right, 0 * left], axis=1)
    soundfile.write(plain := tmp_path / "plain.wav", channels, RATE, "FLOAT", format="WAVEX")
    usual, b_format = "00001000800000aa00389b71", "2107d3118644c8c1ca000000"
    marked = plain.read_bytes().replace(bytes.fromhex(usual), bytes.fromhex(b_format))
    (tmp_path / "marked.amb").write_bytes(marked)
    np.testing.assert_allclose(decode(tmp_path / "marked.amb", rate=RATE), left + right, atol=1e-6)
    assert not caplog.text
    decode(plain, rate=RATE)
    assert "plain.wav" in caplog.text and "ambisonic" in caplog.text


def test_more_channels_than_ffmpeg_converts_are_named(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((100, 128)), RATE)
    with pytest.raises(AudioError, match="128 channels"):
        decode(tmp_path / "a.wav", rate=RATE)


def test_a_long_opus_pre_skip_is_no_damage(tmp_path):
    file = encode(tmp_path / "a.opus", chord(48_000, 6), "libopus")
    data = bytearray(file.read_bytes())
    data[22:26], data[38:40] = bytes(4), b"\xff\xff"
    crc = 0
    for byte in data[: data.index(b"OggS", 4)]:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1) ^ (0x104C11DB7 if crc >> 31 else 0)
    data[22:26] = crc.to_bytes(4, "little")
    file.write_bytes(data)
    assert len(decode(file, rate=48_000)) == pytest.approx(soundfile.info(file).frames, abs=960)
