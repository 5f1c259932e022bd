"""The paper's MLPs in torch: Adam on centred labels, early stopping, the best checkpoint kept.

These networks are so small that a step is nearly all overhead, so folds train side by side. They
share only their dropout masks, which depend on no data. A fold that has stopped stays in the batch:
taking it out would change how the others round, and when it stops depends on their test clips.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin, clone
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.optim.adam import adam

from memorability.models.base import Training
from memorability.models.networks import Networks

# One fold of the nine that a ten-fold split leaves for training.
VALIDATION_SHARE = 1 / 9
# More weights than this at once fall out of the processor's cache; more inputs crowd memory.
_MOST_WEIGHTS, _MOST_INPUTS = 200_000, 30_000_000


class Mlp(RegressorMixin, BaseEstimator):
    """`dropout` has one rate for each hidden layer. Batch norm follows the first."""

    network_: Networks
    label_mean_: float

    def __init__(
        self,
        hidden: Sequence[int] = (100, 32),
        dropout: Sequence[float] = (),
        batch_norm: bool = False,
        layer_norm: bool = False,
        learning_rate: float = 1e-4,
        batch_size: int = 16,
        patience: int = 10,
        max_epochs: int = 500,
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.dropout = dropout
        self.batch_norm = batch_norm
        self.layer_norm = layer_norm
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.patience = patience
        self.max_epochs = max_epochs
        self.random_state = random_state

    @property
    def scales_itself(self) -> bool:
        return self.layer_norm

    def folds_at_once(self, n_rows: int, n_features: int) -> int:
        weights = int(np.dot([n_features, *self.hidden], [*self.hidden, 1]))
        return max(1, min(_MOST_WEIGHTS // weights, _MOST_INPUTS // (n_rows * n_features)))

    def fit(self, X: NDArray, y: NDArray, groups: NDArray | None = None) -> Self:
        groups = np.arange(len(y)) if groups is None else groups
        rows = np.ones(len(y), bool)
        [fitted] = self.fit_many([Training(X, y, groups, rows, rows, self.random_state)])
        self.network_, self.label_mean_ = fitted.network_, fitted.label_mean_
        return self

    def fit_many(self, trainings: Sequence[Training]) -> list["Mlp"]:
        folds = [_Fold(self, training) for training in trainings]
        _train(self, folds)
        return [fold.model for fold in folds]

    def predict(self, X: NDArray) -> NDArray:
        with torch.no_grad():
            centred = self.network_.forward(self.inputs(X)[None])[0]
        return centred.numpy().astype(float) + self.label_mean_

    def inputs(self, X: NDArray) -> Tensor:
        x = torch.tensor(X, dtype=torch.float32)
        return functional.layer_norm(x, x.shape[1:]) if self.layer_norm else x


def hold_out(groups: NDArray, rng: np.random.Generator) -> NDArray:
    """Mark the rows of a random ninth of the groups, so that no clip's copies are split."""
    names = np.unique(groups)
    chosen = rng.permutation(names)[: max(1, round(len(names) * VALIDATION_SHARE))]
    return np.isin(groups, chosen)


class _Fold:
    """One network's data, and the best state that it has reached."""

    def __init__(self, model: Mlp, training: Training) -> None:
        self.rng = np.random.default_rng(training.seed)
        self.model = clone(model).set_params(random_state=training.seed)
        self.model.label_mean_ = float(training.y.mean())
        held = hold_out(training.groups, self.rng)
        x = model.inputs(training.x)
        y = torch.tensor(training.y - self.model.label_mean_, dtype=torch.float32)
        self.x, self.y = x[~held], y[~held]
        self.check_x, self.check_y = x[held & training.clean], y[held & training.clean]
        self.best_loss, self.waited = np.inf, 0

    def record(self, loss: float, networks: Networks, index: int) -> None:
        if self.waited >= self.model.patience:
            return
        self.waited += 1
        if loss < self.best_loss or not hasattr(self.model, "network_"):
            self.best_loss, self.waited = loss, 0
            self.model.network_ = networks.take(index)


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Dead units' Adam moments decay into denormal numbers, which are many times slower.

    The switch is the processor's, not torch's: left on, it would change all later arithmetic.
    """
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_flushing_denormals()
def _train(model: Mlp, folds: list[_Fold]) -> None:
    widths = [folds[0].x.shape[1], *model.hidden, 1]
    networks = Networks.initial(widths, [fold.rng for fold in folds], batch_norm=model.batch_norm)
    moments = [[torch.zeros_like(one) for one in networks.parameters] for _ in range(2)]
    steps_taken = [torch.zeros(()) for _ in networks.parameters]
    fewest = min(len(fold.y) for fold in folds)
    size = min(model.batch_size, fewest)
    steps = fewest // size
    mask_rng = np.random.default_rng(0)
    for _ in range(model.max_epochs):
        orders = [
            torch.from_numpy(one.rng.permutation(len(one.y))[: steps * size]) for one in folds
        ]
        x = torch.stack(
            [one.x.index_select(0, rows) for one, rows in zip(folds, orders, strict=True)]
        )
        y = torch.stack([one.y[rows] for one, rows in zip(folds, orders, strict=True)])
        parameters = [tensor.requires_grad_() for tensor in networks.parameters]
        for batch_x, batch_y in zip(x.split(size, 1), y.split(size, 1), strict=True):
            predicted = networks.forward(batch_x, dropout_masks(model, size, mask_rng))
            loss = functional.mse_loss(predicted, batch_y, reduction="sum") / size
            gradients = [one.contiguous() for one in torch.autograd.grad(loss, parameters)]
            _adam_step(parameters, gradients, moments, steps_taken, model.learning_rate)
        _validate(networks, folds)
        if all(fold.waited >= model.patience for fold in folds):
            break


def dropout_masks(model: Mlp, rows: int, rng: np.random.Generator) -> list[Tensor | None]:
    rates = list(model.dropout) or [0.0] * len(model.hidden)
    return [
        torch.from_numpy((rng.random((units, rows), np.float32) >= rate) / np.float32(1 - rate)).T
        if rate
        else None
        for units, rate in zip(model.hidden, rates, strict=True)
    ]


@torch.no_grad()
def _adam_step(
    parameters: list[Tensor],
    gradients: list[Tensor],
    moments: list[list[Tensor]],
    steps_taken: list[Tensor],
    learning_rate: float,
) -> None:
    """Torch's defaults. `torch.optim.Adam` would spend a second importing the compiler."""
    means, squares = moments
    adam(
        *(parameters, gradients, means, squares, [], steps_taken),
        fused=True,
        amsgrad=False,
        beta1=0.9,
        beta2=0.999,
        lr=learning_rate,
        weight_decay=0.0,
        eps=1e-8,
        maximize=False,
    )


@torch.no_grad()
def _validate(networks: Networks, folds: list[_Fold]) -> None:
    padded = pad_sequence([fold.check_x for fold in folds], batch_first=True)
    for index, predicted in enumerate(networks.forward(padded).numpy()):
        truth = folds[index].check_y.numpy()
        folds[index].record(float(np.mean((predicted[: len(truth)] - truth) ** 2)), networks, index)


def build(**options: Any) -> Mlp:
    return Mlp(**options)
