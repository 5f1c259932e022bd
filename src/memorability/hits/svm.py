"""RBF support vector machines for many labels on one kernel matrix.

Labels differ only in which training titles they use. So the kernel is computed once, libsvm gets
each label's part of it, and one matrix product scores every label on new titles.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from memorability.core.workers import in_threads

C = 1.0
_BLOCK_ROWS = 256
# libsvm needs a label's part as a float64 copy. Threads together may hold this much of those.
_COPY_BYTES = 2 * 2**30


@dataclass(frozen=True)
class Machines:
    """Signed dual coefficients (training titles, labels), and an intercept for each label."""

    coefficients: np.ndarray
    intercepts: np.ndarray


class SharedKernel:
    """The kernel of the training titles, standardised, with scikit-learn's `scale` width."""

    def __init__(self, features: np.ndarray) -> None:
        self._scaler = StandardScaler()
        self._train = self._scaler.fit_transform(features.astype(float))
        self.gamma = 1 / (self._train.var(axis=0).sum() or 1.0)
        # libsvm keeps kernel values as float32 too.
        self._matrix = np.empty((len(features), len(features)), np.float32)

        def fill(rows: slice) -> None:
            self._matrix[rows] = self._similarity(self._train[rows])

        in_threads(fill, _blocks(len(features)), "kernel")

    def fit(self, truth: np.ndarray, subsets: Sequence[np.ndarray]) -> Machines:
        """A machine for each column of `truth`, on that column's subset. An empty one gives 0."""
        machines = Machines(np.zeros(truth.shape), np.zeros(len(subsets)))
        # Fresh memory for each label's copy would cost more than filling it.
        scratch = threading.local()

        def fit_label(label: int) -> None:
            subset = subsets[label]
            if not hasattr(scratch, "space"):
                scratch.space = np.empty(len(subset) ** 2)
            part = scratch.space[: len(subset) ** 2].reshape(len(subset), -1)
            for rows in _blocks(len(subset), 8):
                part[rows] = self._matrix[subset[rows]].take(subset, axis=1, mode="clip")
            with config_context(assume_finite=True, skip_parameter_validation=True):
                svc = SVC(C=C, kernel="precomputed").fit(part, truth[subset, label])
            machines.coefficients[subset[svc.support_], label] = svc.dual_coef_[0]
            machines.intercepts[label] = svc.intercept_[0]

        # Largest first, so that a thread's first copy leaves room for all that follow.
        sizes = {label: len(subset) for label, subset in enumerate(subsets) if len(subset)}
        labels = sorted(sizes, key=sizes.__getitem__, reverse=True)
        for bits, alike in groupby(labels, key=lambda label: sizes[label].bit_length()):
            in_threads(fit_label, list(alike), "labels", at_most=_COPY_BYTES // (8 * 4**bits))
        return machines

    def decide(self, machines: Machines, features: np.ndarray) -> np.ndarray:
        """Decision values (titles, labels). Above 0 means true."""
        scaled = self._scaler.transform(features.astype(float))
        parts = in_threads(
            lambda rows: self._similarity(scaled[rows]) @ machines.coefficients,
            _blocks(len(scaled)),
            "decisions",
        )
        return np.concatenate(parts) + machines.intercepts

    def decide_swapped(
        self, machines: Machines, features: np.ndarray, donors: np.ndarray, parts: Sequence[slice]
    ) -> np.ndarray:
        """One machine's decisions (titles, parts), with each part of the columns from `donors`.

        Only that part of each distance changes, so the cost does not grow with the other columns.
        """
        (weights,) = machines.coefficients.T
        support, weights = self._train[weights != 0], weights[weights != 0]
        own, given = (self._scaler.transform(one.astype(float)) for one in (features, donors))

        def decide_rows(rows: slice) -> np.ndarray:
            whole = euclidean_distances(own[rows], support, squared=True)
            decisions = []
            for part in parts:
                old, new = own[rows, part], given[rows, part]
                squared = 2 * (old - new) @ support[:, part].T
                squared += whole
                squared += (new**2 - old**2).sum(axis=1, keepdims=True)
                decisions.append(np.exp(-self.gamma * squared.clip(0)) @ weights)
            return np.column_stack(decisions)

        blocks = in_threads(decide_rows, _blocks(len(own)), "importance")
        return np.concatenate(blocks) + machines.intercepts

    def _similarity(self, scaled: np.ndarray) -> np.ndarray:
        with config_context(assume_finite=True):
            return rbf_kernel(scaled, self._train, gamma=self.gamma)


def _blocks(count: int, size: int = _BLOCK_ROWS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
