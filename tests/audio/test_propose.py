import numpy as np
import pytest
import soxr
from signals import tone

from memorability.audio.decode import audio_files, decode
from memorability.audio.format import RATE
from memorability.audio.propose import propose

MELODY = [0, 4, 7, 12, 9, 5, 2, 11, 3, 8, 1, 10, 6, 14, 13, -1]


def play(notes, bpm, *, hz=262):
    """One plucked note a beat."""
    decay = np.exp(-8 * np.arange(round(60 / bpm * RATE)) / RATE, dtype=np.float32)
    return np.concatenate(
        [
            sum(tone(partial * hz * 2 ** (note / 12), 60 / bpm, peak=0.2) for partial in (1, 2, 3))
            * decay
            for note in notes
        ]
    )


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def noise(seconds, level=0.1):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


@pytest.mark.parametrize(("beats", "bpm"), [(16, 120), (8, 90), (12, 140), (14, 110), (16, 170)])
def test_a_repeated_phrase_is_proposed_once(beats, bpm):
    start, end = propose(play(MELODY[:beats] * 6, bpm), rate=RATE)
    assert (start, end) == pytest.approx((0, beats * 60 / bpm), abs=0.06)


def test_a_short_riff_is_taken_whole_until_it_is_long_enough():
    assert propose(play(MELODY[:4] * 20, 100), rate=RATE) == pytest.approx((0, 4.8), abs=0.06)


def test_the_excerpt_ends_where_the_next_section_begins():
    intro, verse = play([0] * 12, 120, hz=131), play(MELODY * 3, 120, hz=740)
    assert propose(np.concatenate([intro, verse]), rate=RATE) == pytest.approx((0, 6), abs=0.06)


@pytest.mark.parametrize("rate", [16_000, RATE, 48_000])
def test_leading_silence_hiss_and_a_click_are_passed_over(rate):
    song = np.concatenate([noise(30.5, level=1e-4), play(MELODY * 4, 120)])
    song[RATE] = 1
    start, end = propose(soxr.resample(song, RATE, rate), rate=rate)
    assert 30.45 <= start <= 30.5
    assert end == pytest.approx(38.5, abs=0.06)


@pytest.mark.parametrize("steady", [noise(40), tone(220, 40), silence(13)], ids=lambda _: "")
def test_steady_sound_gives_five_seconds(steady):
    assert propose(steady, rate=RATE) == pytest.approx((0, 5), abs=0.02)


def test_beatless_sound_ends_at_a_lull():
    swell = np.abs(np.sin(np.pi * np.arange(40 * RATE) / (7 * RATE))).astype(np.float32)
    assert propose(noise(40) * swell, rate=RATE)[1] == pytest.approx(7, abs=0.3)


@pytest.mark.parametrize(
    ("before", "sound", "after", "expected"),
    [(2, 6, 9, (2, 8)), (12, 1, 0, (9.2, 13)), (1, 2, 12, (1, 4.8))],
)
def test_little_sound_is_kept_whole_and_in_bounds(before, sound, after, expected):
    song = np.concatenate([silence(before), noise(sound), silence(after)])
    assert propose(song, rate=RATE) == pytest.approx(expected, abs=0.04)


def test_real_songs_give_lengths_in_the_studys_range(testdata):
    songs = {path.name: decode(path, rate=RATE, until_s=90) for path in audio_files(testdata)}
    times = {
        name: propose(song, rate=RATE) for name, song in songs.items() if len(song) > 12 * RATE
    }
    assert len(times) == 4
    for start, end in times.values():
        assert 0 <= start < 2
        assert 3.8 <= round(end - start, 2) <= 10.2
        assert (start, end) == (round(start, 2), round(end, 2))
    # Four bars at 130 beats a minute.
    start, end = times["Kevin_MacLeod_-_Vibe_Ace.ogg"]
    assert end - start == pytest.approx(16 * 60 / 130, abs=0.06)
