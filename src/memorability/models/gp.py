"""The recommended model: Gaussian processes on an encoder's layers, averaged by their evidence.

Each candidate is the RBF kernel of one block of the first table, one noise level, and a linear term
in distinctiveness or none. The kernels of any further tables are added to every candidate.
Its weight is its marginal likelihood on the training clips, so no choice sees a test clip.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator, RegressorMixin

from memorability.models.layer_kernels import Block, KernelSum, distinctiveness, split_blocks

NOISE_LEVELS = np.logspace(-2, 2, 25)
SLOPE_VARIANCES = np.array([0.0, 0.03])
COVERAGE = 0.9
# The deepest layers go if together they hold less weight than this, so they need not be run.
NEGLIGIBLE_WEIGHT = 0.1


@dataclass(frozen=True)
class _Posterior:
    """One layer's candidates, averaged. The last axis is the target."""

    log_evidence: NDArray
    duals: NDArray
    slope: NDArray
    offset: NDArray
    left_out_errors: NDArray


class LayerGp(RegressorMixin, BaseEstimator):
    """`y` may have one column a target, all fitted at once: the permutation test uses that."""

    scales_itself = True

    def __init__(self, side_weight: float = 0.15) -> None:
        self.side_weight = side_weight

    def fit(
        self,
        X: NDArray,
        y: NDArray,
        n_trials: NDArray | None = None,
        groups: NDArray | None = None,
        blocks: Sequence[Sequence[int]] = (),
    ) -> Self:
        self.one_target_ = y.ndim == 1
        targets = y.reshape(len(y), -1)
        precision = _label_precision(targets, n_trials)
        groups = np.arange(len(y)) if groups is None else groups
        centred = targets - targets.mean(axis=0)
        first, *others = blocks or [[X.shape[1]]]
        edges = np.cumsum([0, *first, *chain(*others)])
        spans = np.column_stack([edges[:-1], edges[1:]])
        parts = split_blocks(X, spans)
        # Each further table has the same weight, which its blocks share.
        shares = np.array([self.side_weight / len(table) for table in others for _ in table])
        side = np.zeros((len(y), len(y)))
        for share, part in zip(shares, parts[len(first) :], strict=True):
            side += share * np.exp(-Block(part).squared_distances())
        layers = [
            _posterior(Block(part), side, centred, precision, groups)
            for part in parts[: len(first)]
        ]
        weights = softmax([layer.log_evidence for layer in layers], axis=0)
        weights *= weights[::-1].cumsum(axis=0)[::-1] >= NEGLIGIBLE_WEIGHT
        depth = np.flatnonzero(weights.any(axis=1))[-1] + 1
        layers, weights = layers[:depth], weights[:depth] / weights.sum(axis=0)

        def weighted(name: str) -> NDArray:
            return np.stack(
                [w * getattr(one, name) for w, one in zip(weights, layers, strict=True)]
            )

        intercept = targets.mean(axis=0) + weighted("offset").sum(axis=0)
        kept = [*range(depth), *range(len(first), len(parts))]
        duals = weighted("duals")
        self.sum_ = KernelSum(
            training=np.hstack([parts[index] for index in kept]),
            duals=np.concatenate([duals, shares[:, None, None] * duals.sum(axis=0)]),
            slopes=np.pad(weighted("slope"), ((0, len(shares)), (0, 0))),
            intercept=intercept,
            spans=spans[kept],
            limits=np.array([targets.min(), targets.max()]),
        )
        self.layer_weights_ = weights[:, 0]
        errors = weighted("left_out_errors").sum(axis=0)[:, 0]
        self.left_out_predictions_ = targets[:, 0] - errors
        # The conformal quantile of the training clips' own left-out errors.
        # Its margin is one clip, or more where clips come in groups and so tell less.
        margin = np.sqrt(len(errors) / len(np.unique(groups)))
        rank = min(len(errors), int(np.ceil((len(errors) + margin) * COVERAGE)))
        self.half_width_ = float(np.sort(np.abs(errors))[rank - 1])
        return self

    def predict(self, X: NDArray) -> NDArray:
        predicted = self.sum_.from_distances(self.sum_.distances(X))
        return predicted[:, 0] if self.one_target_ else predicted


def _label_precision(targets: NDArray, n_trials: NDArray | None) -> NDArray:
    """Relative to 1. A score from few trials carries binomial noise on top of the model's error."""
    if n_trials is None or not (n_trials > 0).all() or not targets.var():
        return np.ones(len(targets))
    variance = targets.var() + targets.mean() * (1 - targets.mean()) / n_trials
    return variance.mean() / variance


def _posterior(
    block: Block, side: NDArray, y: NDArray, precision: NDArray, groups: NDArray
) -> _Posterior:
    """One eigendecomposition serves every noise level, and a rank-one update adds the slope."""
    squared = block.squared_distances()
    distinct = distinctiveness(squared, among_themselves=True)
    centre, spread = distinct.mean(), distinct.std() or 1.0
    root = np.sqrt(precision)
    # The added 1 lets the mean move from the training mean.
    eigenvalues, basis = np.linalg.eigh((np.exp(-squared) + side + 1) * root * root[:, None])
    basis *= root[:, None]
    targets, line = basis.T @ y, basis.T @ ((distinct - centre) / spread)

    # Axes below: slope variance, noise level, then target.
    inverse = 1 / (eigenvalues + NOISE_LEVELS[:, None])
    along = (inverse * line) @ targets
    widening = 1 + SLOPE_VARIANCES[:, None] * (inverse @ line**2)
    gain = SLOPE_VARIANCES[:, None] / widening
    slopes = gain[..., None] * along
    misfit = np.maximum(inverse @ targets**2 - slopes * along, 1e-300)
    log_volume = np.log(widening) - np.log(inverse).sum(axis=1)
    log_evidence = -0.5 * (len(y) * np.log(misfit) + log_volume[..., None])

    weights = softmax(log_evidence, axis=(0, 1))
    sloped = (weights * slopes).sum(axis=0)
    duals = basis @ (targets * (inverse.T @ weights.sum(axis=0)) - (inverse * line).T @ sloped)
    slope = sloped.sum(axis=0) / spread
    kind, noise = np.unravel_index(weights[..., 0].argmax(), weights.shape[:2])
    # The likeliest candidate's inverse kernel is (factor * scales) @ factor.T.
    factor = np.column_stack([basis, basis @ (inverse[noise] * line)])
    scales = np.append(inverse[noise], -gain[kind, noise])
    return _Posterior(
        log_evidence=logsumexp(log_evidence, axis=(0, 1)),
        duals=duals,
        slope=slope,
        offset=duals.sum(axis=0) - slope * centre,
        left_out_errors=_left_out_errors(factor, scales, y[:, :1], groups),
    )


def _left_out_errors(factor: NDArray, scales: NDArray, y: NDArray, groups: NDArray) -> NDArray:
    """Each clip's error when its whole group is left out of training, in closed form."""
    scaled = factor * scales
    duals = scaled @ (factor.T @ y)
    errors = duals / np.einsum("ij,ij->i", scaled, factor)[:, None]
    names, sizes = np.unique(groups, return_counts=True)
    for name in names[sizes > 1]:
        rows = np.flatnonzero(groups == name)
        errors[rows] = np.linalg.solve(scaled[rows] @ factor[rows].T, duals[rows])
    return errors


def build(*, side_weight: float) -> LayerGp:
    return LayerGp(side_weight)
