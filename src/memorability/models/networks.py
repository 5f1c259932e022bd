"""Many small networks of one shape, computed as one. Each tensor's first axis is the network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


@dataclass
class Networks:
    """`parameters` holds each layer's (inputs, units) weight and its bias,
    then batch norm's scale and offset.

    `statistics` holds batch norm's running mean and variance, or nothing where there is none.
    """

    parameters: list[Tensor]
    statistics: list[Tensor]

    @classmethod
    def initial(
        cls, widths: Sequence[int], rngs: Sequence[np.random.Generator], *, batch_norm: bool
    ) -> "Networks":
        """Drawn as `torch.nn.Linear` draws them, each network from its own generator."""
        parameters, statistics = [], []
        for inputs, units in pairwise(widths):
            for shape in ((units, inputs), (units, 1)):
                draws = np.stack([rng.uniform(-1, 1, shape) for rng in rngs]) / inputs**0.5
                parameters.append(torch.tensor(draws, dtype=torch.float32).mT.contiguous())
        if batch_norm:
            parameters += [torch.ones(len(rngs), widths[1]), torch.zeros(len(rngs), widths[1])]
            statistics = [torch.zeros(len(rngs), widths[1]), torch.ones(len(rngs), widths[1])]
        return cls(parameters, statistics)

    def take(self, index: int) -> "Networks":
        """A detached copy of one network."""
        return Networks(
            [tensor.detach()[[index]] for tensor in self.parameters],
            [tensor[[index]] for tensor in self.statistics],
        )

    def forward(self, x: Tensor, masks: Sequence[Tensor | None] | None = None) -> Tensor:
        """(networks, rows, inputs) to (networks, rows). Dropout `masks` mean training."""
        layers = (len(self.parameters) - len(self.statistics)) // 2
        states = x
        for layer in range(layers):
            weight, bias = self.parameters[2 * layer : 2 * layer + 2]
            states = torch.bmm(states, weight) + bias
            if layer == 0 and self.statistics:
                states = self._batch_norm(states, training=masks is not None)
            if layer < layers - 1:
                states = states.relu()
                if masks and (mask := masks[layer]) is not None:
                    states = states * mask
        return states.squeeze(2)

    def _batch_norm(self, states: Tensor, *, training: bool) -> Tensor:
        flat = [tensor.view(-1) for tensor in (*self.statistics, *self.parameters[-2:])]
        mean, variance, scale, offset = flat
        # Every network's units stand side by side, as the channels of one layer.
        networks, rows, units = states.shape
        channels = states.transpose(0, 1).reshape(rows, networks * units)
        normed = functional.batch_norm(channels, mean, variance, scale, offset, training)
        return normed.view(rows, networks, units).transpose(0, 1)
