import json

import numpy as np
import pytest
import soundfile
import soxr
import torch
from scipy.signal import correlate2d

from memorability.audio.format import RATE
from memorability.features.extraction.base import Clip
from memorability.features.networks.musicnn import log_mel
from memorability.jit import librosa
from memorability.scoring.evaluating.sources import parse_source

NOISE = np.random.default_rng(0).standard_normal(5 * RATE, np.float32) / 10


@pytest.fixture(scope="module")
def musicnn(assets):
    return parse_source("musicnn").load()


def test_every_layer_equals_the_makers_output(musicnn, testdata):
    expected, network = np.load(testdata / "musicnn_expected.npz"), musicnn.encoder
    layers = network.from_log_mel(torch.from_numpy(expected["log_mel"])[None])
    for number, (name, states) in enumerate(zip(network.names, layers, strict=True)):
        found = states if expected[name].ndim == 2 else network.summarise(number, states)
        np.testing.assert_allclose(found[0], expected[name], atol=5e-4, err_msg=name)


def test_the_spectrogram_is_the_makers(testdata):
    music, rate = soundfile.read(testdata / "music/Kevin_MacLeod_-_Vibe_Ace.ogg", dtype="float32")
    mono = music.reshape(len(music), -1).mean(axis=1)
    audio = soxr.resample(mono[20 * rate : 25 * rate], rate, 16_000)
    audio *= 0.1 / audio.std()
    found = log_mel(audio[None])[0].numpy()
    power = librosa.feature.melspectrogram(y=audio, sr=16_000, n_fft=512, hop_length=256, n_mels=96)
    np.testing.assert_allclose(found, np.log10(1 + 10_000 * power.T), atol=1e-3)
    assert np.abs(found - np.load(testdata / "musicnn_expected.npz")["log_mel"]).mean() < 0.005


def test_each_layer_is_a_block_and_no_row_depends_on_another(musicnn):
    rows = musicnn(Clip("a", {0: NOISE, 1: NOISE[::-1].copy()}))
    assert json.loads(rows.attrs["blocks"]) == {
        **{"timbral": 816, "temporal": 306, "cnn1": 128, "cnn2": 128, "cnn3": 128},
        **{"penultimate": 200, "logits": 50},
    }
    np.testing.assert_allclose(musicnn(Clip("a", {0: NOISE})).iloc[0], rows.iloc[0], atol=1e-4)
    assert musicnn.without_parts(Clip("a", {0: NOISE}), 4).shape == (4, rows.shape[1] - 1)


def test_the_filters_are_rectified_correlations_at_their_strongest_band():
    row = parse_source("filters").load()(Clip("a", {0: NOISE})).to_numpy()[0, 1:]
    kernels = np.random.RandomState(0).standard_normal((7, 38, 400)) / np.sqrt(7 * 38)
    levels = (log_mel(soxr.resample(NOISE, RATE, 16_000)[None])[0].numpy() - 2.198) / 1.259
    for number in (0, 399):
        response = correlate2d(np.pad(levels, [(3, 3), (0, 0)]), kernels[..., number], "valid")
        peaks = response.max(axis=1).clip(0)
        assert row[[number, 400 + number]] == pytest.approx([peaks.mean(), peaks.std()], abs=1e-4)
