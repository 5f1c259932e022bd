"""The models as one would write them directly, one fold at a time. The tests use them too."""

import copy

import numpy as np
import torch
from torch import nn

from memorability.models.mlp import dropout_masks, hold_out
from memorability.models.networks import Networks


class Network(nn.Module):
    def __init__(self, model, width, rng):
        super().__init__()
        widths = [width, *model.hidden, 1]
        self.layers = nn.ModuleList(map(nn.Linear, widths, widths[1:]))
        self.norm = nn.BatchNorm1d(widths[1]) if model.batch_norm else nn.Identity()
        # The same random draws as ours, so that results can be compared.
        draws = Networks.initial(widths, [rng], batch_norm=False).parameters
        for parameter, drawn in zip(self.layers.parameters(), draws, strict=True):
            parameter.data = drawn[0].T.reshape(parameter.shape).contiguous()

    def forward(self, x, masks=None):
        for index, layer in enumerate(self.layers[:-1]):
            x = (layer(x) if index else self.norm(layer(x))).relu()
            if masks and masks[index] is not None:
                x = x * masks[index]
        return self.layers[-1](x)[:, 0]


def plain_mlp(model, training):
    """Train one network with the settings of an `Mlp`, and return its predict function."""
    rng, mask_rng = np.random.default_rng(training.seed), np.random.default_rng(0)
    held, mean = hold_out(training.groups, rng), training.y.mean()
    x, y = model.inputs(training.x), torch.tensor(training.y - mean, dtype=torch.float32)
    fit_x, fit_y, check = x[~held], y[~held], held & training.clean
    network = Network(model, x.shape[1], rng)
    optimiser = torch.optim.Adam(network.parameters(), lr=model.learning_rate)
    best_loss, best, waited, size = np.inf, None, 0, model.batch_size
    for _ in range(model.max_epochs):
        network.train()
        order = torch.from_numpy(rng.permutation(len(fit_y)))
        for rows in order[: len(order) // size * size].split(size):
            optimiser.zero_grad()
            predicted = network(fit_x[rows], dropout_masks(model, size, mask_rng))
            nn.functional.mse_loss(predicted, fit_y[rows]).backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            loss = nn.functional.mse_loss(network(x[check]), y[check])
        waited += 1
        if loss < best_loss:
            best_loss, best, waited = loss, copy.deepcopy(network), 0
        if waited >= model.patience:
            break
    return lambda rows: best(model.inputs(rows)).detach().numpy() + mean
