"""RBF support vector machines for many labels on one kernel matrix.

Labels differ only in which training titles they use. So the kernel is computed once, libsvm reads
each label's part of it in place, and one matrix product scores every label on new titles.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn import config_context
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from memorability.core.workers import in_threads

C = 1.0
_BLOCK_ROWS = 128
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
        self._matrix = np.empty((len(features), len(features)))

        def fill(rows: slice) -> None:
            upto = slice(rows.stop)
            block = self._exponents(self._train[rows], self._train[upto])
            self._matrix[upto, rows] = np.exp(block, out=self._matrix[rows, upto]).T

        in_threads(fill, _blocks(len(features)), "kernel")

    def fit(self, truth: np.ndarray, subsets: Sequence[np.ndarray]) -> Machines:
        """A machine for each column of `truth`, on that column's subset. An empty one gives 0."""
        machines = Machines(np.zeros(truth.shape), np.zeros(len(subsets)))

        def fit_label(label: int) -> None:
            subset = subsets[label]
            svc = _svc(self._matrix, truth[:, label], subset)
            support = subset[svc.support_] if _counts_within_subset() else svc.support_
            machines.coefficients[support, label] = svc.dual_coef_[0]
            machines.intercepts[label] = svc.intercept_[0]

        in_threads(fit_label, [label for label, one in enumerate(subsets) if len(one)], "labels")
        return machines

    def end_training(self) -> None:
        """Free the matrix, which new titles do not need."""
        del self._matrix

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


def _svc(matrix: np.ndarray, truth: np.ndarray, subset: np.ndarray) -> SVC:
    """libsvm drops the titles of weight 0, so no part of the matrix is copied."""
    weights = np.bincount(subset, minlength=len(truth)).astype(float)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(C=C, kernel="precomputed", cache_size=_CACHE_MB).fit(matrix, truth, weights)


@cache
def _counts_within_subset() -> bool:
    """So far `support_` counts only the titles that were kept. scikit-learn does not promise it."""
    return 0 in _svc(np.eye(3), np.array([True, True, False]), np.array([1, 2])).support_


def _columns(scaled: np.ndarray) -> np.ndarray:
    return np.column_stack([scaled, np.ones(len(scaled)), np.square(scaled).sum(axis=1)]).T


def _quick_exp(exponents: np.ndarray) -> np.ndarray:
    """In float32, which is as fine as the kernel that libsvm trained on."""
    return np.exp(exponents.clip(_LEAST_EXPONENT, 0, out=exponents), dtype=np.float32)


def _blocks(count: int, size: int = _BLOCK_ROWS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
