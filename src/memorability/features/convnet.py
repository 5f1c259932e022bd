"""The 160 features of the music-tagging convnet of Choi et al. (ISMIR 2017), from its weights.

The network's batch norm uses the statistics of the current batch and stores none. Each clip is
therefore a batch of its own here, and no clip's features depend on another's.
"""

from collections.abc import Callable
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from memorability.audio.format import Audio
from memorability.core.downloads.assets import fetch, registry
from memorability.features.extraction.base import Clip, Extractor, resample
from memorability.study.params.features import ConvnetOptions

RATE, SECONDS, FFT, HOP = 12_000, 29, 512, 256
POOLS = ((2, 4), (3, 4), (2, 5), (2, 4), (4, 4))
CHANNELS = 32
NAMES = [f"block{block + 1}_{channel}" for block in range(5) for channel in range(CHANNELS)]
_RANGE_DB = 80
_KERAS_EPSILON = 1e-3


class _Block(NamedTuple):
    kernel: Tensor
    gain: Tensor
    offset: Tensor
    pool: tuple[int, int]


def load(options: ConvnetOptions) -> Extractor:
    embed = load_embedder(options)

    def extract(clip: Clip) -> pd.DataFrame:
        means = np.stack([embed(resample(samples, RATE)) for samples in clip.shifted.values()])
        rows = pd.DataFrame({"shift": list(clip.shifted)}).join(pd.DataFrame(means, columns=NAMES))
        rows.attrs["weights"] = registry()[options.assets()[0]].sha256
        return rows

    return extract


def load_embedder(options: ConvnetOptions) -> Callable[[Audio], NDArray[np.float32]]:
    """A function from 12 kHz audio, which it repeats or cuts to 29 s, to the 160 features."""
    with h5py.File(fetch(options.assets()[0]), "r") as file:
        mel = torch.from_numpy(file["melgram/param_2"][:])
        blocks = [_read_block(file["ConvBNEluDr"], number) for number in range(1, len(POOLS) + 1)]

    @torch.inference_mode()
    def embed(samples: Audio) -> NDArray[np.float32]:
        maps = _decibels(torch.from_numpy(np.resize(samples, SECONDS * RATE)), mel)[None, None]
        means = []
        for block in blocks:
            maps = _apply(block, maps)
            means.append(maps.mean(dim=(0, 2, 3)))
        return torch.cat(means).numpy()

    return embed


def _read_block(layers: h5py.Group, number: int) -> _Block:
    kernel, gain, offset = (
        torch.from_numpy(layers[name.format(number)][:])
        for name in (
            "convolution2d_{}_W",
            "batchnormalization_{}_gamma",
            "batchnormalization_{}_beta",
        )
    )
    # Theano convolves where torch correlates. The bias is left out: batch norm takes it off again.
    # With each gain's sign moved into its kernel, batch norm and ELU both rise, so that they can
    # follow the max pool and see an eighth of the values or fewer.
    kernel = kernel.flip(2, 3) * gain.sign()[:, None, None, None]
    kernel = kernel.to(memory_format=torch.channels_last)
    return _Block(kernel, gain.abs(), offset, POOLS[number - 1])


def _decibels(samples: Tensor, mel: Tensor) -> Tensor:
    """Mel power in dB below its peak: (bands, frames)."""
    frames = functional.pad(samples, (FFT // 2, FFT // 2)).unfold(0, FFT, HOP)
    spectrum = torch.fft.rfft(frames * torch.hann_window(FFT))
    power = spectrum.real.square() + spectrum.imag.square()
    levels = 10 * (mel.T @ power.T).clamp_(min=1e-10).log10_()
    return (levels - levels.max()).clamp_(min=-_RANGE_DB)


def _apply(block: _Block, maps: Tensor) -> Tensor:
    maps = functional.conv2d(maps, block.kernel, padding=1)
    pooled = functional.max_pool2d(maps, block.pool)
    # Two passes in place over (positions, channels) take a fraction of the time of torch.var_mean.
    values = maps.permute(0, 2, 3, 1).reshape(-1, CHANNELS)
    mean = values.mean(dim=0)
    variance = values.sub_(mean).square_().mean(dim=0)
    scale = block.gain * (variance + _KERAS_EPSILON).rsqrt()
    normalised = (pooled - mean[:, None, None]) * scale[:, None, None] + block.offset[:, None, None]
    return functional.elu(normalised, inplace=True)
