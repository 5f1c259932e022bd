"""musicnn (Pons and Serra, 2019), a tagger trained on the Million Song Dataset, in torch.

`musicnn.csv` says where each tensor lies in the TensorFlow checkpoint, as little-endian float32.
"""

import csv
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from memorability.audio.format import Audio
from memorability.features.networks.encoder import Encoder, pool, weights_digest
from memorability.features.networks.mel import RATE, mel_power

_EPSILON = 1e-3
# Of the Million Song Dataset's log-mel values, as musicnn's first batch norm has them.
_MEAN, _SD = 2.198, 1.259


class Musicnn(Encoder):
    rate = RATE
    names = ("timbral", "temporal", "cnn1", "cnn2", "cnn3", "penultimate", "logits")

    def __init__(self, checkpoint: Path) -> None:
        stored, self.tensors = np.fromfile(checkpoint, "<f4"), {}
        layout = Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines()
        for row in csv.DictReader(layout):
            shape = [int(size) for size in row["shape"].split("x")]
            values = stored[int(row["offset_bytes"]) // 4 :][: math.prod(shape)]
            self.tensors[row["tensor"]] = torch.tensor(values.reshape(shape))
        self.weights_digest = weights_digest(self.tensors)

    def layers(self, audio: Audio) -> Iterator[Tensor]:
        return self.from_log_mel(log_mel(audio))

    def from_log_mel(self, levels: Tensor) -> Iterator[Tensor]:
        """The two dense layers pool the same states in a way of their own: see `summarise`."""
        levels = self._norm(levels[..., None], 0)[..., 0]
        timbral = torch.cat([self._convolve(levels, number) for number in (0, 1)], dim=2)
        temporal = torch.cat([self._convolve(levels, number) for number in (2, 3, 4)], dim=2)
        states = [timbral, temporal, self._convolve(torch.cat([timbral, temporal], dim=2), 5)]
        for number in (6, 7):
            states.append(states[-1] + self._convolve(states[-1], number))
        yield from [*states, *[torch.cat(states, dim=2)] * 2]

    def summarise(self, layer: int, states: Tensor) -> Tensor:
        if self.names[layer] not in ("penultimate", "logits"):
            return pool(states)
        pooled = torch.stack([states.amax(dim=1), states.mean(dim=1)], dim=2).flatten(1)
        hidden = self._norm(self._dense(self._norm(pooled, 9), 0).relu(), 10)
        return self._dense(hidden, 1) if self.names[layer] == "logits" else hidden

    def _convolve(self, states: Tensor, number: int) -> Tensor:
        kernel, bias = self._get("conv2d", number, "kernel", "bias")
        # The maximum over bands follows batch norm, whose gain may be negative. Taking it first,
        # on kernels that have the gain's sign, leaves a few percent of the values to normalise.
        sign = self._get("batch_normalization", number + 1, "gamma")[0].sign()
        peaks = strongest_band(states, kernel[:, :, 0] * sign) * sign
        return self._norm((peaks + bias).relu(), number + 1)

    def _norm(self, states: Tensor, number: int) -> Tensor:
        gain, offset, mean, variance = self._get(
            "batch_normalization", number, "gamma", "beta", "moving_mean", "moving_variance"
        )
        return (states - mean) * gain * (variance + _EPSILON).rsqrt() + offset

    def _dense(self, states: Tensor, number: int) -> Tensor:
        kernel, bias = self._get("dense", number, "kernel", "bias")
        return states @ kernel + bias

    def _get(self, kind: str, number: int, *names: str) -> list[Tensor]:
        layer = f"{kind}_{number}" if number else kind
        return [self.tensors[f"{layer}/{name}"] for name in names]


class RandomFilters(Encoder):
    """The shape of musicnn's first layer, with Gaussian noise for weights."""

    rate = RATE
    names = ("filters",)

    def __init__(self, seed: int) -> None:
        # Unlike numpy's newer generators, this one is promised to give the same draws for ever.
        drawn = np.random.RandomState(seed).standard_normal((7, 38, 400))
        self.kernel = torch.tensor(drawn / math.sqrt(7 * 38), dtype=torch.float32)
        self.weights_digest = weights_digest({"kernel": self.kernel})

    def layers(self, audio: Audio) -> Iterator[Tensor]:
        yield strongest_band((log_mel(audio) - _MEAN) / _SD, self.kernel).relu()


def log_mel(audio: Audio) -> Tensor:
    """(rows, samples) at 16 kHz to (rows, frames, 96)."""
    power = mel_power(torch.from_numpy(audio), bands=96, fft_size=512, hop=256, padding="constant")
    return (1 + 10_000 * power).log10().transpose(1, 2)


def strongest_band(states: Tensor, kernel: Tensor) -> Tensor:
    """Each filter's highest response over the bands: (rows, frames, filters).

    `states` is (rows, frames, bands), and `kernel` is (frames, bands, filters).
    """
    frames, bands, _ = kernel.shape
    padded = functional.pad(states, (0, 0, (frames - 1) // 2, frames // 2))
    patches = padded.unfold(1, frames, 1).unfold(2, bands, 1)
    # A few frames at a time, so that the patches stay in the processor's cache.
    parts = [(part.flatten(3) @ kernel.flatten(0, 1)).amax(dim=2) for part in patches.split(16, 1)]
    return torch.cat(parts, dim=1)
