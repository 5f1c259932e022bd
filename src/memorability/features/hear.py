"""The embeddings of a user's own module with the HEAR API (hearbenchmark.com/hear-api.html).

Beyond that API, a scene embedding may have the shape (sounds, layers, features).
"""

import inspect
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from numpy.typing import NDArray

from memorability.core.checksums import checksums
from memorability.core.files import digest
from memorability.core.own_code import blamed, import_own
from memorability.errors import InputError
from memorability.features.extraction.base import Clip, Extractor, resample
from memorability.features.extraction.table import block_rows, by_layer
from memorability.features.networks.device import best_device, float32_convolutions
from memorability.features.networks.encoder import pool, weights_digest
from memorability.study.params.features import HearOptions

_SCENE, _TIMESTAMPS = "get_scene_embeddings", "get_timestamp_embeddings"


def load(options: HearOptions) -> Extractor:
    name, module = options.module, import_own(options.module)
    function = _SCENE if hasattr(module, _SCENE) else _TIMESTAMPS
    if not (hasattr(module, "load_model") and hasattr(module, function)):
        raise InputError(f"{name} is no HEAR module: it needs load_model and {_SCENE}")
    model = _load_model(module, options)
    rate = getattr(model, "sample_rate", None)
    if not isinstance(rate, Real) or not 1000 <= float(rate) <= 384_000:
        raise InputError(f"{name}: its model needs a sample_rate in hertz, and has {rate!r}")
    device, tensors = torch.device("cpu"), {}
    if isinstance(model, torch.nn.Module):
        tensors = {key: one for key, one in model.state_dict().items() if torch.is_tensor(one)}
        model.to(device := best_device()).eval()
    weights = digest(weights_digest(tensors), list(checksums(options.paths()).values()))

    def extract(clip: Clip) -> pd.DataFrame:
        # The API promises samples within 1. A clip's rare higher peak is cut.
        audio = torch.from_numpy(resample(clip.stacked(), int(float(rate))).clip(-1, 1))
        with blamed(f"{name}: {function}"), torch.no_grad(), float32_convolutions():
            output = getattr(module, function)(audio.to(device), model)
            values = torch.as_tensor(output if function == _SCENE else output[0]).detach().float()
        shapes = (2, 3) if function == _SCENE else (3,)
        if values.ndim not in shapes or len(values) != len(audio) or not values.numel():
            raise InputError(
                f"{name}: for audio of shape {tuple(audio.shape)}, {function} gave the shape "
                f"{tuple(values.shape)}, not (sounds, {'times, ' * (function != _SCENE)}features)"
            )
        embedding = (values if function == _SCENE else pool(values)).cpu().numpy()
        return block_rows(clip.shifted, _blocks(embedding), weights=weights)

    return extract


def _load_model(module: Any, options: HearOptions) -> Any:
    if options.checkpoint and not Path(options.checkpoint).exists():
        raise InputError(f"{options.checkpoint}: there is no such checkpoint")
    with blamed(f"{options.module}: load_model"):
        first = next(iter(inspect.signature(module.load_model).parameters.values()), None)
        if options.checkpoint or (first and first.default is first.empty):
            return module.load_model(options.checkpoint or "")
        return module.load_model()


def _blocks(embedding: NDArray) -> dict[str, NDArray]:
    return by_layer(embedding.swapaxes(0, 1)) if embedding.ndim == 3 else {"embedding": embedding}
