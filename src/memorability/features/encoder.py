"""Every layer of a frozen encoder from the Hugging Face hub or a folder, pooled over time."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from memorability.core.downloads.hub import revision
from memorability.features.extraction.base import Clip
from memorability.features.extraction.blocks import block_rows, by_layer
from memorability.features.networks.families import open_encoder
from memorability.study.params.features import EncoderOptions


class Layers:
    def __init__(self, options: EncoderOptions) -> None:
        self.encoder = open_encoder(
            options.encoder, layers=options.layers, trust_code=options.trust_remote_code
        )
        self.about = {"weights": self.encoder.weights_digest}
        if commit := revision(options.encoder):
            self.about["revision"] = commit

    def __call__(self, clip: Clip) -> pd.DataFrame:
        return block_rows(clip.shifted, by_layer(self.encoder.pooled(clip.stacked())), **self.about)

    def without_parts(self, clip: Clip, parts: int) -> NDArray:
        """(parts, features): the clip's row, with each equal stretch left out of the pooling."""
        return np.hstack(self.encoder.pooled(clip.samples[None], parts=parts))


def load(options: EncoderOptions) -> Layers:
    return Layers(options)
