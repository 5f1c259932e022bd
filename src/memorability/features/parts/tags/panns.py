"""Scores for Music and Musical instrument from PANNs' Cnn14 (Kong et al., 2020)."""

import csv
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import torch

from memorability.core.downloads.assets import fetch, registry
from memorability.errors import AssetError
from memorability.features.extraction.base import Clip, resample
from memorability.features.networks.device import best_device, float32_convolutions
from memorability.features.parts.optional import require
from memorability.study.params.features import HandcraftedOptions

RATE = 32_000
CHECKPOINT = "panns/Cnn14_mAP=0.431.pth"
_LABELS = {"music": "Music", "musical_instrument": "Musical instrument"}


def load(options: HandcraftedOptions) -> Callable[[Clip], dict[str, float]]:
    # The untrained weights are dropped first, so that memory never holds two sets of 327 MB.
    network, labels = build_network().to("meta"), read_labels()
    path = Path(options.panns_checkpoint or fetch(CHECKPOINT))
    # The package's AudioTagging would download over any checkpoint that it finds too small.
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        network.load_state_dict(saved["model"], assign=True)
    except (OSError, RuntimeError, EOFError, LookupError, pickle.UnpicklingError) as error:
        raise AssetError(
            f"{path} is missing, damaged or no Cnn14 checkpoint of tensors alone "
            f"({type(error).__name__}). Get it from {registry()[CHECKPOINT].url}"
        ) from error
    network.to(best_device(), torch.float32).eval()

    @torch.inference_mode()
    @float32_convolutions()
    def tag(clip: Clip) -> dict[str, float]:
        audio = torch.from_numpy(resample(clip.samples, RATE)).to(best_device())
        scores = network(audio[None])["clipwise_output"][0]
        return {name: float(scores[labels.index(label)]) for name, label in _LABELS.items()}

    return tag


def read_labels() -> list[str]:
    with fetch("audioset/class_labels_indices.csv").open(encoding="utf-8", newline="") as file:
        return [row["display_name"] for row in csv.DictReader(file)]


def build_network() -> torch.nn.Module:
    """The package's own Cnn14, untrained."""
    require("panns_inference")
    labels = read_labels()
    # Importing the real `config` would run wget, to fetch these labels into the user's home.
    config = ModuleType("panns_inference.config")
    vars(config).update(labels=labels, classes_num=len(labels))
    sys.modules.setdefault(config.__name__, config)
    from panns_inference.models import Cnn14

    return Cnn14(
        sample_rate=RATE,
        window_size=1024,
        hop_size=320,
        mel_bins=64,
        fmin=50,
        fmax=14_000,
        classes_num=len(labels),
    )
