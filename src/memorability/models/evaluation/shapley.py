"""Exact interventional Shapley values of an RBF kernel machine.

The kernel is a product over features. For one support vector and one background row, let a and b
be the features' factors at the explained row and at the background row. Feature j's value is

    (a_j - b_j) * integral from 0 to 1 of the product over k != j of (t a_k + (1 - t) b_k) dt.

The integrand is a polynomial of degree d - 1, so Gauss-Legendre with d / 2 nodes is exact.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Keeps the division below defined where a factor underflows. It adds an error of this size.
_SMALLEST_FACTOR = 1e-150
_BLOCK = 40_000


@dataclass(frozen=True)
class ExplainedSvr:
    """An SVR on named features. `mean` and `sd` have standardised `support` and `background`."""

    names: list[str]
    mean: NDArray
    sd: NDArray
    support: NDArray
    duals: NDArray
    background: NDArray
    gamma: float

    def shap_values(self, x: NDArray) -> NDArray:
        """A row's values add up to its prediction less the background's mean prediction."""
        rows = (np.asarray(x, float) - self.mean) / self.sd
        return rbf_shapley(rows, self.background, self.support, self.duals, self.gamma)


def rbf_shapley(
    rows: NDArray, background: NDArray, support: NDArray, weights: NDArray, gamma: float
) -> NDArray:
    """(rows, features). Each row sums to its prediction less the background's mean prediction."""
    n_features = rows.shape[1]
    nodes, node_weights = np.polynomial.legendre.leggauss((n_features + 1) // 2)
    values = np.zeros(rows.shape)
    # Blocks of support vectors keep the working arrays in the processor's cache.
    step = max(1, _BLOCK // background.size)
    for start in range(0, len(support), step):
        vectors, duals = support[start : start + step], weights[start : start + step]
        b = _factors(background, vectors, gamma).reshape(n_features, -1)
        pair_weights = np.tile(duals, len(background)) / len(background)
        for index, row in enumerate(rows):
            gap = np.tile(_factors(row[None], vectors, gamma)[:, 0], len(background)) - b
            integral = np.zeros_like(b)
            for node, weight in zip((nodes + 1) / 2, node_weights / 2, strict=True):
                mixed = node * gap
                mixed += b
                integral += np.divide(weight * mixed.prod(axis=0), mixed, out=mixed)
            values[index] += (gap * integral) @ pair_weights
    return values


def _factors(rows: NDArray, vectors: NDArray, gamma: float) -> NDArray:
    """(features, rows, vectors)"""
    distances = rows.T[:, :, None] - vectors.T[:, None, :]
    return np.exp(-gamma * distances**2).clip(min=_SMALLEST_FACTOR)
