"""What surrounds a sound, and how its file was saved, must not move its score."""

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scoring.sounds import saved
from signals import dbfs, encode, strongest_hz, tone, tune

import memorability
from memorability.audio.clip import kept_span, levelled, prepare
from memorability.audio.format import RATE
from memorability.audio.windows import pieces
from memorability.errors import AudioError
from memorability.study.manifest import read_manifest
from memorability.study.prepare import ClipStore, read_samples

TOLERANCE = 0.02
LOGO = levelled(np.concatenate([tune([72, 76, 79]), tune([84], 2.5)]))


def hiss(seconds, level_dbfs, *, pink=False):
    noise = np.random.default_rng(0).normal(size=round(seconds * RATE))
    if pink:
        hertz = np.fft.rfftfreq(len(noise), 1 / RATE)
        noise = np.fft.irfft(np.fft.rfft(noise) / np.sqrt(np.maximum(hertz, 20)), len(noise))
    return (noise / noise.std() * 10 ** (level_dbfs / 20)).astype(np.float32)


def padded(samples, before_s, after_s):
    return np.pad(samples, (round(before_s * RATE), round(after_s * RATE)))


def pieces_of(path, **options):
    return list(pieces(path, hop_s=5, engine="pedalboard", **options))


@pytest.mark.parametrize("seconds", [0.5, 1.5, 5, 8, 12.2, "logo"])
def test_padding_offset_level_and_codec_do_not_move_a_score(song, tmp_path, seconds):
    sound = LOGO if seconds == "logo" else song[: round(seconds * RATE)]
    around = padded(sound, 1, 1)
    versions = {
        "plain": sound,
        "a tenth of a second": padded(sound, 0.1, 0),
        "silence": padded(sound, 2, 3),
        "past 12 s": padded(sound, 7, 13),
        "hiss around": np.concatenate([hiss(3, -50, pink=True), sound, hiss(11, -55)]),
        "one channel inverted": np.outer(around, [1, -1]),
        "hiss throughout": around + hiss(len(around) / RATE, -70),
    }
    files = [saved(tmp_path / f"{name}.wav", one) for name, one in versions.items()]
    at_48k = soxr.resample(around, RATE, 48_000)
    files.append(saved(tmp_path / "quiet with an offset.wav", 0.03 * at_48k + 0.2, 48_000))
    files.append(encode(tmp_path / "coded.mp3", 0.5 * at_48k, "libmp3lame", bit_rate=192_000))
    plain, *others = memorability.predict(files)
    for target, expected in plain.targets.items():
        values = {one.file: one.targets[target].value for one in others}
        unmoved = dict.fromkeys(map(str, files[1:]), expected.value)
        assert values == pytest.approx(unmoved, abs=TOLERANCE)


@pytest.mark.parametrize("rate", [RATE, 16_000, 44_100])
@pytest.mark.parametrize("seconds", [0.6, 5, 20])
def test_a_constant_signal_is_refused_as_silent(tmp_path, rate, seconds):
    file = saved(tmp_path / "offset.wav", np.full(round(seconds * rate), 0.5), rate)
    with pytest.raises(AudioError, match=r"offset\.wav: it is silent"):
        memorability.predict(file)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (padded(tone(440, 0.02), 1, 1), "silent, but for a click"),
        (tone(440, 0.3), "0.30 s long; a clip needs 0.5 to 12 s"),
    ],
)
def test_too_little_sound_is_refused_with_the_cause(tmp_path, samples, cause):
    with pytest.raises(AudioError, match=rf"a\.wav: it is {cause}"):
        pieces_of(saved(tmp_path / "a.wav", samples))


def test_a_sting_that_dies_away_is_played_twice_a_second():
    clip = prepare(tune([81], 0.5, decay_s=0.05), name="a", fit="natural")
    assert dbfs(clip) == pytest.approx(-20, abs=0.001)
    assert (clip.reshape(10, -1) == clip[: RATE // 2]).all()


def test_a_long_sound_keeps_its_opening_middle_and_end_at_their_own_pitch():
    pitches = [300, 400, 500, 600, 700]
    clip = prepare(np.concatenate([tone(hz, 2) for hz in pitches]), name="a", fit="natural")
    assert [strongest_hz(part) for part in np.split(clip, 3)] == pytest.approx(pitches[::2], abs=1)


def test_a_five_second_clip_keeps_its_opening_silence():
    excerpt = padded(tone(440, 4.9), 0.1, 0)
    natural, stretched = (prepare(excerpt, name="a", fit=fit) for fit in ("natural", "stretch"))
    assert np.argmax(natural != 0) == pytest.approx(np.argmax(stretched != 0), abs=RATE / 1000)


@given(st.floats(0, 3), st.floats(0, 3), st.floats(-120, -48), st.booleans(), st.floats(-0.5, 0.5))
def test_the_sound_is_found_to_within_a_few_milliseconds(before_s, after_s, level, pink, offset):
    sound = levelled(tone(440, 1))
    before, after = (hiss(0.15 + seconds, level, pink=pink) for seconds in (before_s, after_s))
    span = kept_span(np.concatenate([before, sound, after]) + offset, "natural")
    assert span == pytest.approx((len(before), len(before) + RATE), abs=0.005 * RATE)


def test_a_quiet_intro_a_rest_and_a_quiet_ending_are_kept():
    quiet = tone(330, 1, peak=0.5 * 10 ** (-33 / 20))
    music = np.concatenate([quiet, padded(tone(440, 1), 0, 2), tone(440, 1), quiet])
    span = kept_span(padded(music, 1, 1), "natural")
    assert span == pytest.approx((RATE, 7 * RATE), abs=0.005 * RATE)


@pytest.mark.parametrize(("before_s", "after_s"), [(2, 1), (30, 40), (1, 150), (150, 1), (70, 70)])
def test_a_piece_tells_where_its_sound_lay(tmp_path, before_s, after_s):
    file = saved(tmp_path / "a.wav", padded(tone(440, 1.5), before_s, after_s))
    [piece] = pieces_of(file)
    assert (piece.start_s, piece.sound_s, len(piece.clip)) == (before_s, 1.5, 5 * RATE)


@pytest.mark.parametrize("after_s", [1, 20])
def test_a_study_and_its_model_prepare_a_file_alike(tmp_path, after_s):
    file = saved(tmp_path / "logo.wav", padded(LOGO, 1, after_s))
    (tmp_path / "clips.csv").write_text("file\nlogo.wav\n")
    entries = read_manifest(tmp_path / "clips.csv")
    [stored], _ = ClipStore(tmp_path / "store", fit="natural").prepare_all(entries)
    np.testing.assert_array_equal(read_samples(stored.file), pieces_of(file)[0].clip)


def test_the_studys_stretch_keeps_the_whole_file(tmp_path):
    samples = padded(LOGO, 1, 2)
    [piece] = pieces_of(saved(tmp_path / "a.wav", samples), fit="stretch")
    assert (piece.start_s, piece.end_s) == (0, 6.25)
    np.testing.assert_array_equal(piece.clip, prepare(samples, name="a"))
