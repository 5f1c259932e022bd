"""SSAST's architecture (Gong et al., AAAI 2022), with its own weights or an ImageNet ViT's.

Both are loaded into the Audio Spectrogram Transformer of the `transformers` library.
"""

import pickle
from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.functional import interpolate
from transformers import ASTConfig, ASTModel, ViTModel
from transformers.utils import logging

from memorability.errors import AssetError

BINS, FRAMES, PATCH, STRIDE = 128, 500, 16, 10
ROWS, COLUMNS = (BINS - PATCH) // STRIDE + 1, (FRAMES - PATCH) // STRIDE + 1
_HEAD_SIZE = 64
_BLOCK_NAMES = {
    "norm1": "layernorm_before",
    "attn.proj": "attention.o_proj",
    "norm2": "layernorm_after",
    "mlp.fc1": "mlp.fc1",
    "mlp.fc2": "mlp.fc2",
}


def from_ssast(checkpoint: Path) -> ASTModel:
    """Load an official patch checkpoint of any size. Only tensors are read."""
    try:
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        return _assemble(_rename_ssast(saved), layer_norm_eps=1e-6)
    except (OSError, RuntimeError, EOFError, LookupError, pickle.UnpicklingError) as error:
        raise AssetError(
            f"{checkpoint} is missing, damaged or no SSAST patch checkpoint "
            f"({type(error).__name__}). Get one from https://github.com/YuanGongND/ssast"
        ) from error


def from_imagenet(folder: Path) -> ASTModel:
    """AST's recipe (Gong et al., 2021): sum the colour channels, refit the position grid."""
    logging.set_verbosity_error()  # it reports the unused classifier
    logging.disable_progress_bar()
    try:
        vit = ViTModel.from_pretrained(
            folder,
            add_pooling_layer=False,
            dtype=torch.float32,
            use_kernels=False,  # it may fetch code from the hub, and only the weights are wanted
            use_safetensors=True,
        )
    except SafetensorError as error:
        raise AssetError(f"{folder} is damaged; get it again from the model's page") from error
    state = dict(vit.state_dict())
    positions = state["embeddings.position_embeddings"]
    side = round((positions.shape[1] - 1) ** 0.5)
    # AST has a second leading token, which this ViT lacks: it gets a copy of the first.
    state["embeddings.distillation_token"] = state["embeddings.cls_token"]
    state["embeddings.position_embeddings"] = _refit(
        torch.cat([positions[:, :1], positions], dim=1), side, side
    )
    projection = "embeddings.patch_embeddings.projection.weight"
    state[projection] = state[projection].sum(dim=1, keepdim=True)
    return _assemble(state, layer_norm_eps=vit.config.layer_norm_eps)


def _rename_ssast(saved: dict[str, Tensor]) -> dict[str, Tensor]:
    old = {name.removeprefix("module."): tensor.float() for name, tensor in saved.items()}
    grid = int(old["p_input_fdim"]) // PATCH, int(old["p_input_tdim"]) // PATCH
    state = {
        "embeddings.cls_token": old["v.cls_token"],
        "embeddings.distillation_token": old["v.dist_token"],
        "embeddings.position_embeddings": _refit(old["v.pos_embed"], *grid),
    }
    for kind in ("weight", "bias"):
        state[f"embeddings.patch_embeddings.projection.{kind}"] = old[f"v.patch_embed.proj.{kind}"]
        state[f"layernorm.{kind}"] = old[f"v.norm.{kind}"]
        for block in range(sum(name.endswith("norm1.weight") for name in old)):
            for theirs, ours in _BLOCK_NAMES.items():
                state[f"layers.{block}.{ours}.{kind}"] = old[f"v.blocks.{block}.{theirs}.{kind}"]
            joined = old[f"v.blocks.{block}.attn.qkv.{kind}"]
            for letter, part in zip("qkv", joined.chunk(3), strict=True):
                state[f"layers.{block}.attention.{letter}_proj.{kind}"] = part
    return state


def _refit(positions: Tensor, rows: int, columns: int) -> Tensor:
    """Cut a position grid about its centre where it is too large, and interpolate the rest."""
    grid = positions[:, 2:].transpose(1, 2).reshape(1, -1, rows, columns)
    top, left = max(0, rows // 2 - ROWS // 2), max(0, columns // 2 - COLUMNS // 2)
    grid = grid[:, :, top : top + ROWS, left : left + COLUMNS]
    grid = interpolate(grid, size=(ROWS, COLUMNS), mode="bilinear")
    return torch.cat([positions[:, :2], grid.flatten(2).transpose(1, 2)], dim=1)


def _assemble(state: dict[str, Tensor], *, layer_norm_eps: float) -> ASTModel:
    inner, width = state["layers.0.mlp.fc1.weight"].shape
    config = ASTConfig(
        hidden_size=width,
        intermediate_size=inner,
        num_attention_heads=width // _HEAD_SIZE,
        num_hidden_layers=sum(name.endswith("fc1.weight") for name in state),
        layer_norm_eps=layer_norm_eps,
        num_mel_bins=BINS,
        max_length=FRAMES,
        patch_size=PATCH,
        frequency_stride=STRIDE,
        time_stride=STRIDE,
    )
    with torch.device("meta"):
        model = ASTModel(config)
    model.load_state_dict(state, assign=True)
    return model
