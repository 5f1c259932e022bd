"""The melody descriptors, on tunes whose notes are known."""

import subprocess
import sys

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from signals import encode, tone, tune

from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.features import melody
from memorability.features.extraction.base import Clip
from memorability.melody.descriptors import describe
from memorability.melody.glossary import DESCRIPTORS
from memorability.melody.spectrum import analyse
from memorability.melody.voices import sounding_notes, upper_voice
from memorability.study.params.features import Options

ODE = [76, 76, 77, 79, 79, 77, 76, 74, 72, 72, 74, 76, 76, 74, 74, None, 72, 84, 67, 72]
SCALE = [60, 62, 64, 65, 67, 69, 71, 72]
TIMBRES = {"sine": [1], "sawtooth": 1 / np.arange(1, 40), "square": [1, 0, 1 / 3, 0, 1 / 5]}
NOISE = np.random.default_rng(0).normal(0, 0.1, 5 * RATE).astype(np.float32)


def notes_of(samples):
    partials = analyse(samples).partials
    return upper_voice(sounding_notes(partials), partials)


def moved(pitches, semitones):
    return [pitch and pitch + semitones for pitch in pitches]


def chords(note_s):
    voices = [48, 43, 45, 41], [55, 59, 60, 57], [64, 62, 64, 65]
    return sum(0.6 * tune(voice, note_s, decay_s=1) for voice in voices)


@pytest.mark.parametrize("timbre", TIMBRES)
@pytest.mark.parametrize("semitones", [-24, -0.4, 0, 12])
def test_a_tunes_pitches_and_onsets_are_found(timbre, semitones):
    played = moved(ODE, semitones)
    notes = notes_of(tune(played, harmonics=TIMBRES[timbre]))
    assert notes.pitch.tolist() == [round(pitch) for pitch in played if pitch]
    starts = [index / 4 for index, pitch in enumerate(played) if pitch]
    assert notes.start_s == pytest.approx(starts, abs=0.07)


@settings(max_examples=20)
@given(st.lists(st.integers(60, 79), min_size=3, max_size=12, unique=True))
def test_any_tune_is_followed(pitches):
    assert notes_of(tune(pitches)).pitch.tolist() == pitches


def test_the_upper_voice_is_followed_over_chords():
    played = moved(SCALE + SCALE[-2::-1] + [64], 12)
    assert notes_of(tune(played) + chords(1)[: 16 * len(tune([60]))]).pitch.tolist() == played


def test_a_scale_has_the_values_that_its_score_gives():
    values = describe(tune(SCALE, 0.5))
    expected = {
        "melody_height": np.mean(SCALE),
        "melody_top": 72,
        "melody_bottom": 60,
        "melody_range": np.log1p(12),
        "high_note_share": 1 / 8,
        "pitch_variety": 3,
        "pattern_variety": np.log1p(6),
        "note_rate": np.log1p(2),
        "high_note_rate": np.log1p(1 / 4),
        "longest_note": np.log1p(0.5),
        "repeated_note_share": 0,
        "motif_repetition": 0,
        "melody_presence": 1,
        "key_fit": 1,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(
    ("names", "high", "low"),
    [
        (
            [name for name, one in DESCRIPTORS.items() if one.family == "register"],
            tune(moved(SCALE, 12)),
            tune(moved(SCALE, -12)),
        ),
        (
            ["pitch_class_variety", "harmony_variety", "interval_variety", "step_share"],
            tune([60, 62, 67, 66, 69, 71, 64, 65]),
            tune([60, 67] * 4),
        ),
        (["high_onsets"], tune(moved(SCALE, 24)), tune(SCALE)),
        (["middle_onsets"], tune(SCALE), tune(moved(SCALE, 24))),
        (["low_onsets"], tune(moved(SCALE, -12)), tune(SCALE)),
        (["attack", "level_contrast"], tune(SCALE, decay_s=0.03), tone(440, 2)),
        (["repeated_note_share", "sameness"], tune([72] * 8), tune(SCALE)),
        (
            ["motif_repetition", "melody_repetition", "texture_repetition"],
            tune([72, 76, 74, 79] * 4),
            tune(range(64, 80)),
        ),
        (["pulse", "tonalness", "intonation", "key_fit"], tune(ODE), NOISE),
        (["voices"], chords(1), tune(SCALE)),
        (["melody_prominence"], tune(SCALE), chords(1)),
        (["melody_presence"], tune(SCALE), tune([60, None] * 4)),
    ],
)
def test_a_descriptor_runs_the_way_that_its_words_say(names, high, low):
    high, low = describe(high), describe(low)
    assert [name for name in names if high[name] < low[name] + 0.1] == []


def test_level_offset_and_codec_barely_matter(tmp_path):
    samples = tune(ODE)
    expected = describe(samples)
    assert describe(samples * 0.001 + 0.01) == pytest.approx(expected, abs=0.01)
    file = encode(tmp_path / "a.mp3", soxr.resample(samples, RATE, 48_000), "libmp3lame")
    assert describe(decode(file, rate=RATE)) == pytest.approx(expected, rel=0.02, abs=0.03)


@pytest.mark.parametrize("samples", [0 * NOISE, NOISE, tone(30, 0.5), tone(10_000, 12)])
def test_audio_without_a_melody_gives_finite_values(samples):
    assert np.isfinite(list(describe(samples).values())).all()


def test_the_extractor_gives_a_row_a_shift_with_the_glossarys_columns():
    rows = melody.load(Options(kind="melody"))(
        Clip("a", {0: tune(SCALE), 2: tune(moved(SCALE, 2))})
    )
    assert list(rows) == [*DESCRIPTORS, "shift"]
    assert rows["melody_height"].diff()[1] == pytest.approx(rows["shift"][1], abs=0.1)


def test_the_manual_lists_each_descriptor_in_its_family(root):
    lines = (root / "docs/melody.md").read_text().splitlines()
    for name, (family, *_) in DESCRIPTORS.items():
        assert any(line.startswith(f"| {family} ") and f"`{name}`" in line for line in lines)


def test_describing_imports_no_slow_library():
    script = """
import sys, memorability.melody.descriptors
assert not {"librosa", "numba", "scipy", "torch", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
