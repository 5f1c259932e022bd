"""The embeddings of a user's own module with the HEAR API (hearbenchmark.com/hear-api.html).

Beyond that API, a scene embedding may have the shape (sounds, layers, features).
"""

import inspect
import os
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from numpy.typing import NDArray

from memorability.core.checksums import checksums
from memorability.core.files import digest
from memorability.core.own_code import OwnCode
from memorability.errors import InputError
from memorability.features.extraction.base import Clip, resample
from memorability.features.extraction.table import block_rows, by_layer
from memorability.features.networks.device import best_device, float32_convolutions
from memorability.features.networks.encoder import pool, weights_digest
from memorability.study.params.features import HearOptions

_SCENE, _TIMESTAMPS = "get_scene_embeddings", "get_timestamp_embeddings"
_TENSORFLOW = ("tensorflow.", "tf_keras.", "keras.")


class Hear:
    """`about` holds digests of the weights, and of all files that were read to load them."""

    def __init__(self, options: HearOptions) -> None:
        self.name, self.code = options.module, OwnCode(options.module)
        module = self.code.module
        self.function = _SCENE if hasattr(module, _SCENE) else _TIMESTAMPS
        if not (hasattr(module, "load_model") and hasattr(module, self.function)):
            raise InputError(f"{self.name} is no HEAR module: it needs load_model and {_SCENE}")
        self.model = model = _load_model(self.code, options)
        rate = getattr(model, "sample_rate", None)
        if not isinstance(rate, Real) or not 1000 <= float(rate) <= 384_000:
            raise InputError(
                f"{self.name}: its model needs a sample_rate in hertz, and has {rate!r}"
            )
        self.rate, self.device, tensors = int(float(rate)), torch.device("cpu"), {}
        if isinstance(model, torch.nn.Module):
            tensors = {key: one for key, one in model.state_dict().items() if torch.is_tensor(one)}
            self.device = best_device()
            model.to(self.device).eval()
        read = checksums(filter(os.path.isfile, {*self.code.read, module.__file__ or ""}))
        self.about = {
            "weights": digest(weights_digest(tensors), list(checksums(options.paths()).values())),
            "files": digest(sorted(map(str, read.values())), getattr(module, "__version__", "")),
        }

    def __call__(self, clip: Clip) -> pd.DataFrame:
        # The API promises samples within 1. A clip's rare higher peak is cut.
        audio = torch.from_numpy(resample(clip.stacked(), self.rate, clip.rate).clip(-1, 1))
        function, is_scene = self.function, self.function == _SCENE
        with self.code.running(f"{self.name}: {function}"), torch.no_grad(), float32_convolutions():
            output = getattr(self.code.module, function)(audio.to(self.device), self.model)
            values = torch.as_tensor(output if is_scene else output[0]).detach().float()
        if values.ndim not in (3 - is_scene, 3) or len(values) != len(audio) or not values.numel():
            raise InputError(
                f"{self.name}: for audio of shape {tuple(audio.shape)}, {function} gave the shape "
                f"{tuple(values.shape)}, not (sounds, {'times, ' * (not is_scene)}features)"
            )
        embedding = (values if is_scene else pool(values)).cpu().numpy()
        return block_rows(clip.shifted, _blocks(embedding), weights=self.about["weights"])


def load(options: HearOptions) -> Hear:
    return Hear(options)


def _load_model(code: OwnCode, options: HearOptions) -> Any:
    if options.checkpoint and not Path(options.checkpoint).exists():
        raise InputError(f"{options.checkpoint}: there is no such checkpoint")
    with code.running(f"{options.module}: load_model"):
        first = next(iter(inspect.signature(code.module.load_model).parameters.values()), None)
        takes_path = options.checkpoint or (first and first.default is first.empty)
        model = code.module.load_model(*[options.checkpoint or ""] * bool(takes_path))
    if any(kind.__module__.startswith(_TENSORFLOW) for kind in type(model).__mro__):
        raise InputError(
            f"{options.module}: its model is TensorFlow's, and only torch or numpy is run here. "
            "Run it on the clips that `memorability evaluate --save-clips` writes"
        )
    return model


def _blocks(embedding: NDArray) -> dict[str, NDArray]:
    return by_layer(embedding.swapaxes(0, 1)) if embedding.ndim == 3 else {"embedding": embedding}
