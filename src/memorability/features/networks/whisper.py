"""Whisper's audio encoder (Radford et al., 2023), run on a clip's own 250 positions.

The `transformers` model insists on 30 s of input, and importing it takes half the time that
`predict` has for a clip. So the forward pass is written here, and tested against that library.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from memorability.audio.format import Audio
from memorability.core.downloads.hub import weight_files
from memorability.core.files import read_json
from memorability.features.networks.checkpoint import WRAPPERS, account, read_tensors
from memorability.features.networks.device import (
    Bfloat16Linear,
    FrozenLinear,
    best_device,
    float32_convolutions,
    has_bfloat16,
)
from memorability.features.networks.encoder import Encoder, weights_digest
from memorability.features.networks.mel import RATE, mel_power

_LINEAR = (*(f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")), "fc1", "fc2")
# The library's defaults, for a config.json that leaves them out.
_SIZES = {"encoder_attention_heads": 6, "encoder_layers": 4}
_NORMS = ("self_attn_layer_norm", "final_layer_norm")


class WhisperEncoder(Encoder):
    """With `bfloat16`, the linear layers use that type where the processor has it."""

    rate = RATE
    precision = torch.float16  # it keeps the tracked table and the model small

    def __init__(self, folder: Path, *, layers: int | None = None, bfloat16: bool = False) -> None:
        self.device, config = best_device(), _SIZES | read_json(folder / "config.json")
        self.heads, depth = config["encoder_attention_heads"], config["encoder_layers"]
        self.depth = min(depth, layers or depth)
        stored = _encoder_tensors(folder, depth)
        self.weights_digest = weights_digest(stored)
        self.width, self.bands, _ = stored["conv1.weight"].shape
        self.tensors = {
            name: tensor.float().to(self.device)
            for name, tensor in stored.items()
            if not name.startswith("layers.") or int(name.split(".")[1]) < self.depth
        }
        is_half = bfloat16 and self.device.type == "cpu" and has_bfloat16()
        linear = Bfloat16Linear if is_half else FrozenLinear
        self.linear = {
            name: linear(self.tensors.pop(f"{name}.weight"), self.tensors.get(f"{name}.bias"))
            for name in (f"layers.{layer}.{one}" for layer in range(self.depth) for one in _LINEAR)
        }

    def log_mel(self, audio: Tensor) -> Tensor:
        """(rows, samples) at 16 kHz to (rows, bands, frames)."""
        power = mel_power(audio, bands=self.bands, fft_size=400, hop=160, padding="reflect")
        bels = power[..., :-1].clamp(min=1e-10).log10()
        return (bels.maximum(bels.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4

    @torch.inference_mode()
    def layers(self, audio: Audio) -> Iterator[Tensor]:
        """Each layer overwrites the states of the one before."""
        states = self.log_mel(torch.from_numpy(audio).to(self.device))
        with float32_convolutions():
            for name, stride in (("conv1", 1), ("conv2", 2)):
                states = functional.gelu(functional.conv1d(states, *self._pair(name), stride, 1))
        states = states.transpose(1, 2).contiguous()
        states += self.tensors["embed_positions.weight"][: states.shape[1]]
        for layer in range(self.depth):
            yield self._block(states, f"layers.{layer}.")

    def _block(self, states: Tensor, block: str) -> Tensor:
        normed = self._norm(states, block + "self_attn_layer_norm")
        query, key, value = (
            self.linear[f"{block}self_attn.{letter}_proj"](normed)
            .unflatten(2, (self.heads, -1))
            .transpose(1, 2)
            for letter in "qkv"
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        states += self.linear[block + "self_attn.out_proj"](attended.transpose(1, 2).flatten(2))
        inner = self.linear[block + "fc1"](self._norm(states, block + "final_layer_norm"))
        return states.add_(self.linear[block + "fc2"](functional.gelu(inner)))

    def _norm(self, states: Tensor, name: str) -> Tensor:
        return functional.layer_norm(states, [self.width], *self._pair(name))

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]


def _encoder_tensors(folder: Path, depth: int) -> dict[str, Tensor]:
    """Under whatever name the saved model held its encoder."""
    stored = {
        re.sub(WRAPPERS, "", name): tensor
        for file in weight_files(folder)
        for name, tensor in read_tensors(file).items()
    }
    first = "conv1.weight"
    prefix = next((name.removesuffix(first) for name in stored if name.endswith(first)), "")
    ours = {name.removeprefix(prefix): stored[name] for name in stored if name.startswith(prefix)}
    parts = [f"layers.{layer}.{one}" for layer in range(depth) for one in (*_LINEAR, *_NORMS)]
    expected = {"embed_positions.weight"} | {
        f"{part}.{kind}"
        for part in ("conv1", "conv2", "layer_norm", *parts)
        for kind in ("weight", "bias")
        if not (part.endswith("k_proj") and kind == "bias")
    }
    others = [name for name in stored if not name.startswith(prefix)]
    account(
        folder,
        missing=expected - ours.keys(),
        inside=ours.keys() - expected if first in ours else (),
        outside=[name for name in others if not re.search(r"\b(decoder|proj_out)\.", name)],
    )
    return ours
