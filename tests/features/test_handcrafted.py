import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorability.audio import rubberband
from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.features import chroma, handcrafted, mfcc
from memorability.features.extraction import spectral
from memorability.features.extraction.base import Clip
from memorability.features.parts.mood import emomusic
from memorability.features.parts.mood.regression import cross_validated_r2, fit_mood
from memorability.features.parts.stems import bands
from memorability.jit import librosa
from memorability.study.params.features import HandcraftedOptions, Options

TIME = np.arange(5 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(5 * RATE).astype(np.float32)
extract = handcrafted.Handcrafted(bands.separate, lambda x: np.zeros((len(x), 2)), lambda _: {})


def tone(hertz, amplitude=0.1):
    return (amplitude * np.sin(2 * np.pi * hertz * TIME + 0.1)).astype(np.float32)


def clicks(bpm):
    return librosa.clicks(times=np.arange(0.1, 5, 60 / bpm), sr=RATE, length=5 * RATE)


def row(samples):
    return extract(Clip("signal", {0: samples})).iloc[0]


def strongest(features):
    return features[[f"{name}_mean" for name in spectral.PITCH_CLASSES]].idxmax()


@pytest.mark.parametrize(("hertz", "name"), [(440, "A"), (261.63, "C"), (146.83, "D"), (740, "F#")])
def test_a_tone_has_its_pitch_class_and_two_crossings_a_cycle(hertz, name):
    features = row(tone(hertz))
    assert strongest(features) == f"{name}_mean"
    assert features["zc_count"] == pytest.approx(10 * hertz, abs=1)
    assert features["zc_rate_median"] == pytest.approx(2 * hertz / RATE, abs=1 / 2048)


def test_a_shifted_row_has_the_shifted_pitch_class():
    samples = tone(440) + 1e-4 * NOISE
    shifted = {step: rubberband.shift(samples, step, rate=RATE) for step in (-5, 0, 3)}
    rows = extract(Clip("signal", shifted)).set_index("shift")
    assert [strongest(rows.loc[step]) for step in shifted] == ["E_mean", "A_mean", "C_mean"]


@pytest.mark.parametrize("bpm", [80, 100, 120, 150])
def test_clicks_have_their_tempo(bpm):
    assert row(clicks(bpm))["bpm"] == pytest.approx(bpm, rel=0.02)


def test_audio_with_no_beat_gets_a_plain_number():
    assert 30 <= row(tone(440))["bpm"] <= 320


@pytest.mark.parametrize(("hertz", "stem"), [(80, "bass"), (701, "vocals"), (4000, "other")])
def test_a_tone_has_its_level_in_its_band(hertz, stem):
    # The mean of log |sin| is log 1/2.
    features = row(tone(hertz))
    assert features[f"{stem}_db_mean"] == pytest.approx(20 * np.log10(0.1 / 2), abs=0.3)
    assert features.filter(like="_db_mean").drop(f"{stem}_db_mean").max() < -60


def test_the_split_is_librosas_and_adds_up_to_the_mix():
    mix = (tone(300) + clicks(120) + 0.01 * NOISE).astype(np.float32)
    stems = bands.separate(mix)
    np.testing.assert_allclose(stems[2], librosa.effects.percussive(mix), atol=1e-5)
    np.testing.assert_allclose(stems.sum(axis=0), mix, atol=1e-6)


@given(st.integers(0, 1000), st.integers(3000, 9000))
def test_zero_crossings_and_levels_are_librosas(seed, length):
    audio = np.random.default_rng(seed).integers(-2, 3, (1, length)).astype(np.float32) / 4
    ours = handcrafted.zero_crossings(audio)
    rates = librosa.feature.zero_crossing_rate(audio[0])
    assert ours["zc_count"] == librosa.zero_crossings(audio[0], pad=False).sum()
    assert ours["zc_rate_mean"] == pytest.approx(rates.mean())
    assert ours["zc_rate_median"] == pytest.approx(np.median(rates))
    np.testing.assert_allclose(handcrafted.decibels(audio), librosa.amplitude_to_db(audio), 1e-5)


def test_nine_windows_each_describe_their_own_second():
    samples = np.where(TIME < 2.5, tone(440), tone(261.63))
    rows = extract.by_segment(Clip("signal", {0: samples}), length=RATE)
    assert list(rows["window"]) == list(range(9))
    assert [strongest(rows.iloc[index]) for index in (0, 3, 5, 8)] == [
        *["A_mean"] * 2,
        *["C_mean"] * 2,
    ]


def test_mfccs_are_librosas_whatever_else_is_in_the_batch():
    quiet = tone(440, 1e-3)
    ours = spectral.mfcc(np.stack([quiet, NOISE]), rate=RATE)[0]
    np.testing.assert_allclose(ours, librosa.feature.mfcc(y=quiet, sr=RATE), atol=2e-3)


@pytest.mark.parametrize(("module", "count"), [(chroma, 72), (mfcc, 120)])
def test_the_baselines_have_the_papers_sizes(module, count):
    options = Options(kind=module.__name__.rpartition(".")[2])
    assert module.load(options)(Clip("noise", {0: NOISE})).drop(columns="shift").size == count


def test_the_mood_svr_finds_a_planted_line_and_stays_in_range():
    x = np.random.default_rng(0).normal(5, 3, (400, 6))
    y = np.column_stack([0.5 + 0.02 * x[:, 0], 0.7 - 0.03 * x[:, 1]])
    assert min(cross_validated_r2(x, y)) > 0.98
    assert (fit_mood(x, y).predict(x[:1] + 1e6) <= y.max(axis=0) + 0.1).all()


def test_real_clips_fall_in_emomusics_range(assets):
    files = sorted((assets / "ytmm/clips").iterdir())[:20]
    described = emomusic.describe(np.stack([decode(file, rate=RATE) for file in files]))
    training, _ = emomusic.training_data(HandcraftedOptions())
    assert np.mean((described < training.min(0)) | (described > training.max(0))) < 0.02


def test_the_tracked_table_has_40_features_for_every_shift(root):
    table = pd.read_parquet(root / "results/features/handcrafted.parquet")
    assert table.shape == (235 * 11, 2 + 40)
    assert set(table["shift"]) == set(range(-5, 6))
