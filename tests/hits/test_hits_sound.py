"""The audio features on signals whose properties are known."""

import numpy as np
import pytest
import soundfile

from memorability.errors import AudioError
from memorability.hits import audio
from memorability.hits.sound.generic import RATE, generic_features
from memorability.hits.sound.specific import specific_features
from memorability.jit import librosa

MAJOR, MINOR = (0, 4, 7), (0, 3, 7)


def sine(hertz, seconds, amplitude=0.5):
    return amplitude * np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE)


def noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, int(seconds * RATE))


def chords(tonic, degrees, shape=MAJOR, seconds=1.0):
    """Triads on some semitones above a tonic, which is a MIDI note."""
    return np.concatenate(
        [
            sum(sine(librosa.midi_to_hz(tonic + degree + step), seconds, 0.2) for step in shape)
            for degree in degrees
        ]
    )


def clicks(bpm, seconds=8):
    return librosa.clicks(times=np.arange(0.1, seconds, 60 / bpm), sr=RATE, click_duration=0.02)


def specific(samples):
    return specific_features(samples.astype(np.float32), RATE)


def test_generic_features_of_a_sine():
    got = generic_features(sine(1760, 2))
    assert len(got) == 98
    assert got["centroid_mean"] == pytest.approx(1760, rel=0.005)
    assert got["rolloff_mean"] == pytest.approx(1760, abs=2 * RATE / 2048)
    assert got["zero_crossing_rate_mean"] == pytest.approx(2 * 1760 / RATE, rel=0.01)
    assert got["rms_mean"] == pytest.approx(0.5 / np.sqrt(2), rel=0.01)
    assert got["peak_to_rms_mean"] == pytest.approx(np.sqrt(2), rel=0.01)
    assert got["interquartile_range_mean"] == pytest.approx(np.sin(np.pi / 4), rel=0.01)
    # A Hann window spreads a sine's squared amplitude over 1.5 bins.
    assert got["high_frequency_content_mean"] == pytest.approx(
        1.5 * 0.25 * 1760 * 2048 / RATE, rel=0.01
    )
    assert max(range(12), key=lambda step: got[f"chroma{step}_mean"]) == 9
    assert got["harmonicity_mean"] > 0.95
    assert max(got["flatness_mean"], got["flux_mean"], got["rms_var"]) < 0.01


def test_generic_features_of_white_noise_are_those_of_a_flat_spectrum():
    got, doubled = generic_features(noise(3)), generic_features(2 * noise(3))
    assert got["centroid_mean"] == pytest.approx(RATE / 4, rel=0.01)
    assert got["spread_mean"] == pytest.approx(RATE / 2 / np.sqrt(12), rel=0.01)
    assert got["skewness_mean"] == pytest.approx(0, abs=0.02)
    assert got["kurtosis_mean"] == pytest.approx(1.8, abs=0.02)
    assert got["zero_crossing_rate_mean"] == pytest.approx(0.5, abs=0.01)
    assert got["interquartile_range_mean"] == pytest.approx(0.1349, rel=0.02)
    # The geometric over the arithmetic mean of a Rayleigh distribution.
    assert got["flatness_mean"] == pytest.approx(0.8455, abs=0.01)
    assert doubled["mfcc0_mean"] - got["mfcc0_mean"] == pytest.approx(6.0206 * np.sqrt(40), 1e-3)
    assert doubled["mfcc5_mean"] == pytest.approx(got["mfcc5_mean"])


def test_generic_features_hear_only_the_middle_two_minutes():
    got = generic_features(np.concatenate([noise(5), sine(500, 120), noise(5)]))
    assert got["centroid_mean"] == pytest.approx(500, rel=0.01)
    assert got["zero_crossing_rate_var"] < 1e-6


@pytest.mark.parametrize(
    ("tonic", "shape", "fifths"),
    [(60, MAJOR, 0), (64.3, MAJOR, 4), (57, MINOR, 3), (65, MINOR, -1)],
)
def test_key_and_mode_even_out_of_tune(tonic, shape, fifths):
    got = specific(chords(tonic, [0, 5, 7, 0], shape))
    assert got["is_major"] == (shape == MAJOR) == (got["major_over_minor"] > 0)
    angle = np.arctan2(got["key_fifths_sin"], got["key_fifths_cos"])
    assert angle == pytest.approx(2 * np.pi * fifths / 12)
    assert got["major_chord_share"] == pytest.approx(float(shape == MAJOR), abs=0.05)
    assert got["tonic_chord_share"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("degrees", "perfect", "plagal"), [([0, 5, 7, 0, 5, 7, 0], 2, 0), ([0, 7, 5, 0, 7, 5, 0], 0, 2)]
)
def test_cadences_and_chord_changes_are_counted(degrees, perfect, plagal):
    got = specific(chords(62, degrees))
    assert got["perfect_cadences"] == pytest.approx(perfect / 6)
    assert got["plagal_cadences"] == pytest.approx(plagal / 6)
    assert got["moves_by_step"] == pytest.approx(2 / 6)
    assert got["chord_changes_a_second"] == pytest.approx(6 / 7, abs=0.02)


@pytest.mark.parametrize("bpm", [72, 100, 120, 143])
def test_tempo_and_pulse_of_clicks(bpm):
    got = specific(clicks(bpm))
    assert got["tempo"] == pytest.approx(bpm, rel=0.02)
    assert got["onsets_a_second"] == pytest.approx(bpm / 60, rel=0.1)
    assert got["pulse_clarity"] > 0.7
    assert got["onset_irregularity"] < 0.05
    assert got["percussive_share"] > 0.95


def test_steady_sounds_have_no_pulse_and_a_tone_no_percussion():
    tone, hiss = specific(sine(440, 4)), specific(noise(8))
    assert max(tone["pulse_clarity"], hiss["pulse_clarity"]) < 0.1
    assert tone["percussive_share"] < 0.02
    assert tone["chord_changes_a_second"] == tone["perfect_cadences"] == 0
    assert hiss["percussive_share"] == pytest.approx(0.5, abs=0.05)
    assert max(hiss["harmony_repetition"], hiss["timbre_repetition"]) < 0.3


def test_percussive_share_is_the_share_of_energy():
    beat = clicks(120)
    tone = sine(220, len(beat) / RATE + 1, np.sqrt(2 * 3 * np.mean(beat**2)))[: len(beat)]
    assert specific(beat + tone)["percussive_share"] == pytest.approx(0.25, abs=0.04)


def test_dynamics_of_a_step_of_twenty_decibels():
    steady = specific(sine(440, 4))
    step = specific(np.concatenate([sine(440, 2, 0.05), sine(440, 2, 0.5)]))
    assert steady["level"] == pytest.approx(-9.03, abs=0.05)
    assert steady["crest_factor"] == pytest.approx(3.01, abs=0.1)
    assert steady["dynamic_range"] == pytest.approx(0, abs=0.05)
    assert step["dynamic_range"] == pytest.approx(20, abs=0.1)
    assert step["quiet_share"] == pytest.approx(0.5)
    assert step["crescendo"] > 20


def test_a_loop_repeats_at_its_length():
    got = specific(np.tile(chords(60, [0, 5, 2, 7, 10], seconds=0.5), 5))
    for kind in ("harmony", "timbre"):
        assert got[f"{kind}_repetition"] > 0.9
        assert got[f"{kind}_repetition_s"] == pytest.approx(2.5, abs=0.06)


@pytest.mark.parametrize("samples", [np.pad(noise(0.01), (0, 3 * RATE)), 50 * sine(15_000, 3)])
def test_odd_audio_gives_finite_features(tmp_path, samples):
    soundfile.write(tmp_path / "odd.wav", samples, RATE, subtype="FLOAT")
    row = audio.describe(tmp_path / "odd.wav")
    assert row.shape == (1, 98 + 55)
    assert np.isfinite(row.to_numpy()).all()


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(4 * RATE), "silent"),
        (noise(0.3), "0.30 s long"),
        (np.append(noise(3), np.nan), "NaN"),
        (1e7 * noise(3), "too large"),
        (noise(8), "longer than the limit"),
    ],
)
def test_unusable_audio_is_refused_by_name(tmp_path, monkeypatch, samples, cause):
    monkeypatch.setattr(audio, "LONGEST_MINUTES", 0.1)
    soundfile.write(tmp_path / "bad.wav", samples, RATE, subtype="FLOAT")
    with pytest.raises(AudioError, match=rf"bad\.wav.*{cause}"):
        audio.read_title(tmp_path / "bad.wav")
