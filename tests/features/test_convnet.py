import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn import functional

from memorability.audio.decode import audio_files, decode
from memorability.audio.format import RATE
from memorability.features import convnet
from memorability.features.extraction.base import Clip
from memorability.study.params.features import ConvnetOptions


@pytest.fixture(scope="module")
def embed(assets):
    return convnet.load_embedder(ConvnetOptions())


@pytest.fixture(scope="module")
def clips(assets):
    return audio_files(assets / "ytmm/clips")


def layer_by_layer(samples, assets, dtype=torch.float64):
    """The network in its published order, with the file's own Fourier kernels and biases."""
    with h5py.File(assets / ConvnetOptions().assets()[0]) as file:
        stored = {
            name: torch.tensor(array[:], dtype=dtype)
            for group in ("melgram", "ConvBNEluDr")
            for name, array in file[group].items()
        }
    audio = torch.tensor(np.tile(samples, 6)[: 29 * 12_000], dtype=dtype)
    frames = functional.pad(audio, (256, 256)).unfold(0, 512, 256)
    power = sum((frames @ stored[name][:, 0, 0]) ** 2 for name in ("param_0", "param_1"))
    levels = 10 * (power @ stored["param_2"]).clamp(min=1e-10).log10()
    maps = (levels - levels.max()).clamp(min=-80).T[None, None]
    features = []
    for number, pool in enumerate([(2, 4), (3, 4), (2, 5), (2, 4), (4, 4)], 1):
        kernel, bias = (stored[f"convolution2d_{number}_{part}"] for part in "Wb")
        gamma, beta = (stored[f"batchnormalization_{number}_{part}"] for part in ("gamma", "beta"))
        maps = functional.conv2d(maps, kernel.flip(2, 3), bias, padding=1)
        maps = functional.batch_norm(maps, None, None, gamma, beta, training=True, eps=1e-3)
        maps = functional.max_pool2d(functional.elu(maps), pool)
        features.append(maps.mean(dim=(0, 2, 3)))
    return torch.cat(features).numpy()


def test_the_fast_path_equals_the_plain_network(embed, clips, assets):
    for path in clips[:2]:
        samples = decode(path, rate=12_000)
        np.testing.assert_allclose(embed(samples), layer_by_layer(samples, assets), atol=1e-4)


def test_channel_means_follow_the_authors_stored_outputs(embed, clips, testdata):
    stored = pd.read_csv(testdata / "convnet_channels.csv")
    ours = np.mean([embed(decode(path, rate=12_000)) for path in clips[:30]], axis=0)
    assert np.corrcoef(ours, stored["mean"])[0, 1] > 0.95
    first = stored["block"] == 1
    assert np.corrcoef(ours[first], stored["mean"][first])[0, 1] > 0.99


def test_a_row_depends_on_neither_its_neighbours_nor_its_level(clips):
    extract = convnet.load(ConvnetOptions())
    one, other = (decode(path, rate=RATE) for path in clips[:2])
    alone = extract(Clip("a", {0: one}))
    together = extract(Clip("a", {-1: other, 0: one, 1: one / 4}))
    assert list(together["shift"]) == [-1, 0, 1]
    assert together.shape == (3, 161)
    np.testing.assert_array_equal(together.iloc[1], alone.iloc[0])
    np.testing.assert_allclose(together.iloc[2, 1:], alone.iloc[0, 1:], atol=1e-4)
