"""RBF support vector machines for many labels on one kernel matrix.

Labels differ only in which training titles they use. So the kernel is computed once, libsvm gets
each label's part of it, and one matrix product scores every label on new titles.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from sklearn import config_context
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from memorability.core.workers import in_threads

C = 1.0
_BLOCK_ROWS = 128
# libsvm needs a label's part as a float64 copy. Threads together may hold this much of those.
_COPY_BYTES = 2 * 2**30
# The kernel is at hand, so a larger cache of it costs more in fresh memory than it saves.
_CACHE_MB = 8
# Kernel values are held above exp of this, lest float32 turn denormal and slow.
_LEAST_EXPONENT = -80


@dataclass(frozen=True)
class Machines:
    """Signed dual coefficients (training titles, labels), and an intercept for each label."""

    coefficients: np.ndarray
    intercepts: np.ndarray

    def split(self, count: int) -> Iterator["Machines"]:
        return map(Machines, np.hsplit(self.coefficients, count), np.split(self.intercepts, count))


class SharedKernel:
    """The kernel of the training titles, standardised, with scikit-learn's `scale` width."""

    def __init__(self, features: np.ndarray) -> None:
        self._scaler = StandardScaler()
        self._train = self._scaler.fit_transform(features.astype(float))
        self.gamma = 1 / (self._train.var(axis=0).sum() or 1.0)
        # libsvm keeps kernel values as float32 too.
        self._matrix = np.empty((len(features), len(features)), np.float32)

        def fill(rows: slice) -> None:
            upto = slice(rows.stop)
            block = np.exp(self._exponents(self._train[rows], self._train[upto]))
            self._matrix[rows, upto] = block
            self._matrix[upto, rows] = self._matrix[rows, upto].T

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
                svc = SVC(C=C, kernel="precomputed", cache_size=_CACHE_MB)
                svc.fit(part, truth[subset, label])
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
        scaled, (support, weights) = self._scaled(features), self._support(machines)
        parts = in_threads(
            lambda rows: _quick_exp(self._exponents(scaled[rows], support)) @ weights,
            _blocks(len(scaled)),
            "decisions",
        )
        return np.concatenate(parts) + machines.intercepts

    def decide_known(self, machines: Machines, titles: np.ndarray) -> np.ndarray:
        """As `decide`, for some of the training titles, whose kernel values are at hand."""
        parts = [
            self._matrix[titles[rows]] @ machines.coefficients for rows in _blocks(len(titles))
        ]
        return np.concatenate(parts) + machines.intercepts

    def decide_swapped(
        self, machines: Machines, features: np.ndarray, donors: np.ndarray, parts: Sequence[slice]
    ) -> np.ndarray:
        """One machine's decisions (titles, parts), with each part of the columns from `donors`.

        Only that part of each distance changes, so the cost does not grow with the other columns.
        """
        support, weights = self._support(machines)
        own, given = self._scaled(features), self._scaled(donors)

        def decide_rows(rows: slice) -> np.ndarray:
            whole, decisions = self._exponents(own[rows], support), []
            for part in parts:
                old, new = (self._rows(one[rows, part]) for one in (own, given))
                exponents = (new - old) @ _columns(support[:, part])
                exponents += whole
                decisions.append(_quick_exp(exponents) @ weights)
            return np.hstack(decisions)

        blocks = in_threads(decide_rows, _blocks(len(own)), "importance")
        return np.concatenate(blocks) + machines.intercepts

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        return self._scaler.transform(features.astype(float))

    def _support(self, machines: Machines) -> tuple[np.ndarray, np.ndarray]:
        used = machines.coefficients.any(axis=1)
        return self._train[used], machines.coefficients[used]

    def _exponents(self, scaled: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Minus gamma times each squared distance, as one matrix product."""
        return self._rows(scaled) @ _columns(known)

    def _rows(self, scaled: np.ndarray) -> np.ndarray:
        squares = np.square(scaled).sum(axis=1)
        return self.gamma * np.column_stack([2 * scaled, -squares, -np.ones(len(scaled))])


def _columns(scaled: np.ndarray) -> np.ndarray:
    return np.column_stack([scaled, np.ones(len(scaled)), np.square(scaled).sum(axis=1)]).T


def _quick_exp(exponents: np.ndarray) -> np.ndarray:
    """In float32, which is as fine as the kernel that libsvm trained on."""
    return np.exp(exponents.clip(_LEAST_EXPONENT, 0, out=exponents), dtype=np.float32)


def _blocks(count: int, size: int = _BLOCK_ROWS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
