"""What all pretrained encoders share: each layer's states are pooled over time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from memorability.audio.format import RATE, Audio
from memorability.core.files import digest
from memorability.features.extraction.base import Clip, resample
from memorability.features.extraction.table import block_rows, by_layer


class Encoder(ABC):
    """`rate` is the sample rate that it was trained at. `weights_digest` covers all its layers.

    Layers without `names` are numbered.
    """

    rate: int
    weights_digest: str
    names: tuple[str, ...] = ()
    precision = torch.float32

    @abstractmethod
    def layers(self, audio: Audio) -> Iterator[Tensor]:
        """Each layer's (rows, positions, width), for (rows, samples) at `rate`."""

    def summarise(self, layer: int, states: Tensor) -> Tensor:
        """By default, the mean and then the SD over time: (rows, 2 * width)."""
        return pool(states)

    @torch.inference_mode()
    def pooled(self, clips: Audio, *, rate: int = RATE, parts: int = 0) -> list[NDArray]:
        """Each layer's summary of each clip.

        With `parts`, each clip gets that many rows, each pooled without one equal stretch of it.
        """
        pooled = []
        for layer, states in enumerate(self.layers(resample(clips, self.rate, rate))):
            if parts:
                part = np.arange(states.shape[1]) * parts // states.shape[1]
                kept = [self.summarise(layer, states[:, part != index]) for index in range(parts)]
                pooled.append(torch.stack(kept, dim=1).flatten(0, 1))
            else:
                pooled.append(self.summarise(layer, states))
        return [layer.to(self.precision).cpu().numpy() for layer in pooled]


class Layers:
    """An encoder as an extractor, with a block of columns for each layer."""

    def __init__(self, encoder: Encoder, *, revision: str | None = None) -> None:
        self.encoder, self.rate = encoder, encoder.rate
        self.about = {"weights": encoder.weights_digest}
        if revision:
            self.about["revision"] = revision

    def __call__(self, clip: Clip) -> pd.DataFrame:
        pooled = self.encoder.pooled(clip.stacked(), rate=clip.rate)
        blocks = dict(zip(self.encoder.names, pooled, strict=False)) or by_layer(pooled)
        return block_rows(clip.shifted, blocks, **self.about)

    def without_parts(self, clip: Clip, parts: int) -> NDArray:
        """(parts, features): the clip's row, with each equal stretch left out of the pooling."""
        return np.hstack(self.encoder.pooled(clip.samples[None], rate=clip.rate, parts=parts))


def pool(states: Tensor) -> Tensor:
    mean = states.mean(dim=1)
    return torch.cat([mean, (states - mean[:, None]).square_().mean(dim=1).sqrt_()], dim=1)


def weights_digest(tensors: Mapping[str, Tensor]) -> str:
    """The start of each tensor tells models apart, and spares reading a gigabyte."""
    starts = {name: torch.atleast_1d(one)[:1].ravel()[:64] for name, one in tensors.items()}
    return digest({name: start.tolist() for name, start in starts.items()})
