"""The mean patch token of a frozen spectrogram transformer, for the paper's SSAST rows.

Each clip gives one clean row, which is all that a test fold sees, and one augmented row for each
shift. A draw depends on the clip's id alone, so the study's seed can change without the audio.
"""

import warnings
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from transformers import ASTFeatureExtractor

from memorability.audio.augment import band_stop_and_reverb, mask_frequencies
from memorability.core.downloads.assets import fetch
from memorability.core.downloads.hub import model_folder
from memorability.features.extraction.base import Clip, Extractor, resample
from memorability.features.networks.backbone import BINS, FRAMES, from_imagenet, from_ssast
from memorability.features.networks.device import best_device, float32_convolutions, freeze
from memorability.features.networks.encoder import weights_digest
from memorability.study.params.features import TransformerOptions

RATE = 16_000
AUDIOSET_MEAN, AUDIOSET_SD = -4.2677393, 4.5689974
Bank = NDArray[np.float32]


def load_filterbank(bins: int = BINS) -> Callable[[NDArray[np.float32]], Bank]:
    """A function from 16 kHz audio to Kaldi's log mel filterbank, zero-padded to (500, bins)."""
    with warnings.catch_warnings():
        # At 128 bins one filter is empty, as it was when SSAST was trained.
        warnings.filterwarnings("ignore", "At least one mel filter")
        kaldi = ASTFeatureExtractor(num_mel_bins=bins, max_length=FRAMES, do_normalize=False)
    return lambda audio: kaldi(audio, sampling_rate=RATE, return_tensors="np").input_values[0]


def load_network(options: TransformerOptions) -> torch.nn.Module:
    if options.weights == "imagenet":
        return from_imagenet(model_folder(options.vit))
    return from_ssast(Path(options.checkpoint or fetch(options.assets()[0])))


def embedder(model: torch.nn.Module) -> Callable[[Bank], NDArray[np.float32]]:
    """A function from one normalised filterbank to its mean patch token."""
    network = freeze(model)

    @torch.inference_mode()
    @float32_convolutions()
    def embed(bank: Bank) -> NDArray[np.float32]:
        tokens = network(torch.from_numpy(bank)[None].to(best_device())).last_hidden_state
        return tokens[0, 2:].mean(dim=0).cpu().numpy()

    return embed


def load(options: TransformerOptions) -> Extractor:
    network = load_network(options)
    weights = weights_digest(network.state_dict())
    embed, filterbank = embedder(network), load_filterbank()

    def extract(clip: Clip) -> pd.DataFrame:
        banks = [filterbank(resample(clip.samples, RATE))]
        for shift, samples in clip.shifted.items():
            rng = np.random.default_rng(zlib.crc32(f"{clip.id} {shift}".encode()))
            augmented = band_stop_and_reverb(resample(samples, RATE), rng, rate=RATE)
            banks.append(mask_frequencies(filterbank(augmented), rng))
        tokens = np.stack([embed((bank - AUDIOSET_MEAN) / (2 * AUDIOSET_SD)) for bank in banks])
        keys = pd.DataFrame(
            {"shift": [0, *clip.shifted], "augmented": [False] + [True] * len(clip.shifted)}
        )
        # Half precision keeps the tracked table small; it is finer than any effect on a model.
        rows = keys.join(pd.DataFrame(tokens.astype(np.float16)).add_prefix("token_"))
        rows.attrs["weights"] = weights
        return rows

    return extract
