"""Where frozen networks run, and their fastest float32 matrix product there."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache

import torch
from torch import nn

_USUAL_ROWS = 250  # Whisper's positions in a clip
_MOST_TEAMS = 4  # each has working memory of its own


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() and _gpu_works() else "cpu")


@cache
def _gpu_works() -> bool:
    """torch also calls a GPU available that its build has no kernels for, such as a V100."""
    try:
        ones = torch.ones(1, 1, 4, 4, device="cuda")
        nn.functional.conv2d(ones @ ones, ones).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        logging.getLogger(__name__).warning("using the CPU: torch cannot use the GPU (%s)", cause)
        return False
    return True


@contextmanager
def float32_convolutions() -> Iterator[None]:
    """cuDNN's default, TF32, keeps ten bits: a GPU's features would stray from a CPU's."""
    convolutions = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before, convolutions.fp32_precision = convolutions.fp32_precision, "ieee"
    try:
        yield
    finally:
        convolutions.fp32_precision = before


def side_by_side(task: Callable, items: Sequence) -> list:
    """The task's result for each item. A few at once keep the cores busier than one does."""
    cores = torch.get_num_threads()
    torch.set_num_threads(cores // (teams := math.gcd(cores, _MOST_TEAMS)))
    try:
        # The precision is the whole process's, so no thread may be the one to put it back.
        with float32_convolutions(), ThreadPoolExecutor(teams) as pool:
            return list(pool.map(task, items))
    finally:
        torch.set_num_threads(cores)


class FrozenLinear(nn.Module):
    """A linear layer for inference. On a CPU it calls oneDNN, which outruns torch's BLAS."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        bias = weight.new_zeros(len(weight)) if bias is None else bias.detach()
        self.onednn = weight.device.type == "cpu" and torch.backends.mkldnn.is_available()
        self.weight = weight.detach().to_mkldnn() if self.onednn else weight.detach()
        self.bias = bias.to_mkldnn() if self.onednn else bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.onednn:
            return nn.functional.linear(inputs.to_mkldnn(), self.weight, self.bias).to_dense()
        return nn.functional.linear(inputs, self.weight, self.bias)


class Bfloat16Linear(nn.Module):
    """A linear layer that multiplies in bfloat16, with its weights packed once for oneDNN."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.bfloat16(), _USUAL_ROWS)
        self.bias = None if bias is None else bias.bfloat16()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        multiply = torch.ops.mkldnn._linear_pointwise
        return multiply(inputs.bfloat16(), self.weight, self.bias, "none", [], "").float()


def has_bfloat16() -> bool:
    """Whether the processor has instructions for it, and torch's private calls to them work."""
    with suppress(AttributeError, RuntimeError):
        if any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16"))):
            ones = torch.ones(32, 32)
            return bool((Bfloat16Linear(ones, ones[0])(ones[None]) == 33).all())
    return False


def freeze(network: nn.Module) -> nn.Module:
    """Move a network to the best device, and swap its linear layers for frozen ones."""
    network.to(best_device()).eval().requires_grad_(False)
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, FrozenLinear(child.weight, child.bias))
    return network
