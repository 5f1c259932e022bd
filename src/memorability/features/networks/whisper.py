"""Whisper's audio encoder (Radford et al., 2023), run on a clip's own 250 positions.

The `transformers` model insists on 30 s of input, and importing it takes half the time that
`predict` has for a clip. So the forward pass is written here, and tested against that library.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from memorability.audio.samples import Audio
from memorability.core.downloads.hub import weight_files
from memorability.core.files import read_json
from memorability.errors import AssetError
from memorability.features.networks.device import FrozenLinear, best_device, float32_convolutions
from memorability.features.networks.encoder import UNREADABLE, Encoder, weights_digest
from memorability.features.networks.mel import RATE, mel_power

_ENCODER_TENSOR = re.compile(r"(?:model\.)?encoder\.(.+)")
_LINEAR = ("q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2")


class WhisperEncoder(Encoder):
    rate = RATE
    precision = torch.float16  # it keeps the tracked table and the model small

    def __init__(self, folder: Path, *, layers: int | None = None) -> None:
        self.device = best_device()
        try:
            config = read_json(folder / "config.json")
            self.heads, self.width = config["encoder_attention_heads"], config["d_model"]
            self.depth = min(config["encoder_layers"], layers or config["encoder_layers"])
            stored = _encoder_tensors(folder)
            self.weights_digest = weights_digest(stored)
            self.tensors = {
                name: tensor.float().to(self.device)
                for name, tensor in stored.items()
                if not name.startswith("layers.") or int(name.split(".")[1]) < self.depth
            }
            self.bands = self.tensors["conv1.weight"].shape[1]
        except UNREADABLE as error:
            raise AssetError(
                f"{folder} is damaged or holds no Whisper model ({type(error).__name__}). "
                "Get one from https://huggingface.co/openai/whisper-small"
            ) from error
        names = [name.removesuffix(".weight") for name in self.tensors]
        self.linear = {
            name: FrozenLinear(self.tensors.pop(f"{name}.weight"), self.tensors.get(f"{name}.bias"))
            for name in names
            if name.endswith(_LINEAR)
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


def _encoder_tensors(folder: Path) -> dict[str, Tensor]:
    tensors: dict[str, Tensor] = {}
    for file in weight_files(folder):
        is_safe = file.suffix == ".safetensors"
        tensors |= load_file(file) if is_safe else torch.load(file, "cpu", weights_only=True)
    names = filter(None, map(_ENCODER_TENSOR.fullmatch, tensors))
    return {found[1]: tensors[found.string] for found in names}
