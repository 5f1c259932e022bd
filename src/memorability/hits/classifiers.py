"""RBF support vector machines for many labels on one kernel matrix, and AdaBoost.

Labels differ only in which training titles they use. So the kernel is computed once, libsvm reads
each label's part of it in place, and one matrix product scores every label on new titles.

`signs` is (titles, labels): 1 or -1 for a true or false title in a label's subset, and otherwise 0.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from sklearn import config_context
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from memorability.core.workers import in_threads

INNER_FOLDS = 5
BOOSTING_ROUNDS = 100
_EQUAL_WITHIN = 1e-7
_BLOCK_ROWS = 128
# The kernel is at hand, so a larger cache of it costs more in fresh memory than it saves.
_CACHE_MB = 8
# Kernel values are held above exp of this, lest float32 turn denormal and slow.
_LEAST_EXPONENT = -80
# The titles that are held out, and the signs of the others.
Fold = tuple[np.ndarray, np.ndarray]


def balanced(
    truth: np.ndarray, rng: np.random.Generator, *, among: np.ndarray | bool = True
) -> np.ndarray:
    """The signs of each label's rarer class, and of as many of the other, at random."""
    signs = np.zeros(truth.shape, np.int8)
    for label, column in enumerate(truth.T):
        true, false = (rng.permutation(np.flatnonzero(one & among)) for one in (column, ~column))
        signs[true[: len(false)], label] = 1
        signs[false[: len(true)], label] = -1
    return signs


def inner_folds(truth: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> list[Fold]:
    distinct, codes = np.unique(groups, return_inverse=True)
    folds = rng.permutation(len(distinct))[codes] % INNER_FOLDS
    return [(folds == one, balanced(truth, rng, among=folds != one)) for one in np.unique(folds)]


class Svms:
    """A machine for each label, on standardised features, with scikit-learn's `scale` width.

    With `folds`, `held_out` has each known title's decisions by machines that never saw its fold.
    """

    def __init__(self, known: np.ndarray, signs: np.ndarray, folds: Sequence[Fold] = ()) -> None:
        self._scaler = StandardScaler()
        scaled = self._scaler.fit_transform(known.astype(float))
        self._gamma = 1 / (scaled.var(axis=0).sum() or 1.0)
        # Times `_terms`, these give minus gamma times each squared distance.
        columns = np.vstack([scaled.T, np.ones(len(scaled)), np.square(scaled).sum(axis=1)])
        terms, kernel = self._terms(scaled), np.empty((len(known), len(known)))

        def fill(rows: slice) -> None:
            upto = slice(rows.stop)
            kernel[upto, rows] = np.exp(terms[rows] @ columns[:, upto], out=kernel[rows, upto]).T

        in_threads(fill, _blocks(len(known)), "kernel")
        every = np.hstack([signs, *(others for _, others in folds)])
        machines = in_threads(lambda label: _machine(kernel, label), list(every.T), "labels")
        own, *by_fold = np.hsplit(np.column_stack(machines), 1 + len(folds))
        self.held_out = np.zeros(signs.shape)
        for (held, _), fitted in zip(folds, by_fold, strict=True):
            self.held_out[held] = kernel[held] @ fitted[:-1] + fitted[-1]
        used = own[:-1].any(axis=1)
        self._support, self._weights, self._intercepts = columns[:, used], own[:-1][used], own[-1]

    def decide(self, features: np.ndarray) -> np.ndarray:
        """Decision values (titles, labels). Above 0 means true."""
        terms = self._terms(self._scaler.transform(features.astype(float)))
        return _by_block(lambda rows: self._summed(terms[rows] @ self._support), len(terms))

    def decide_swapped(
        self, features: np.ndarray, donors: np.ndarray, parts: Sequence[np.ndarray]
    ) -> np.ndarray:
        """One machine's decisions (titles, parts), with each part of the columns from `donors`.

        Only that part of each distance changes, so the cost does not grow with the other columns.
        """
        own, given = (self._scaler.transform(one.astype(float)) for one in (features, donors))
        changes = [self._terms(given[:, part]) - self._terms(own[:, part]) for part in parts]
        supports = [self._support[[*part, -2, -1]] for part in parts]

        def block(rows: slice) -> np.ndarray:
            whole, each = (
                self._terms(own[rows]) @ self._support,
                zip(changes, supports, strict=True),
            )
            return np.hstack([self._summed(whole + one[rows] @ support) for one, support in each])

        return _by_block(block, len(own))

    def _summed(self, exponents: np.ndarray) -> np.ndarray:
        """In float32, which is as fine as the kernel that libsvm trained on."""
        kernel = np.exp(exponents.clip(_LEAST_EXPONENT, 0, out=exponents), dtype=np.float32)
        return kernel @ self._weights + self._intercepts

    def _terms(self, scaled: np.ndarray) -> np.ndarray:
        squares = np.square(scaled).sum(axis=1)
        return self._gamma * np.column_stack([2 * scaled, -squares, -np.ones(len(scaled))])


def _by_block(task: Callable[[slice], np.ndarray], count: int) -> np.ndarray:
    return np.concatenate(in_threads(task, _blocks(count), "decisions"))


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS)]


def _machine(kernel: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Each title's signed dual coefficient, then the intercept. An empty subset gives zeros."""
    machine = np.zeros(len(signs) + 1)
    if signs.any():
        svc = _svc(kernel, signs)
        support = np.flatnonzero(signs)[svc.support_] if _counts_within_subset() else svc.support_
        machine[support], machine[-1] = svc.dual_coef_[0], svc.intercept_[0]
    return machine


def _svc(kernel: np.ndarray, signs: np.ndarray) -> SVC:
    """Other titles get weight 0, since a copy of the subset's kernel takes gigabytes a thread."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(kernel="precomputed", cache_size=_CACHE_MB).fit(kernel, signs > 0, abs(signs))


@cache
def _counts_within_subset() -> bool:
    """So far `support_` counts only the titles with weight. scikit-learn does not promise it."""
    return 0 in _svc(np.eye(3), np.array([0, 1, -1])).support_


def boosting(known: np.ndarray, signs: np.ndarray, new: np.ndarray) -> np.ndarray:
    """One label's decisions for the `new` titles, by AdaBoost on decision stumps.

    The stumps are scikit-learn's, which sorts every feature again in each round. Here it is once.
    """
    scale = StandardScaler().fit(known).transform
    known, signs = known[signs != 0], signs[signs != 0]
    known, new = (scale(one).clip(-1e30, 1e30).astype(np.float32).T.copy() for one in (known, new))
    order, ranked = known.argsort(axis=1), np.sort(known, axis=1)
    features, places = np.nonzero(ranked[:, 1:] > ranked[:, :-1] + _EQUAL_WITHIN)
    cuts = features * len(signs) + places
    weights, decisions = np.full(len(signs), 1 / len(signs)), np.zeros(new.shape[1])
    for _ in range(BOOSTING_ROUNDS if len(cuts) else 0):
        # One pass sums each cut's weight, and the lead of the true titles, below it.
        both = weights * (1 + 1j * signs)
        below = both[order].cumsum(axis=1).take(cuts)
        sides = below, both.sum() - below
        best = np.argmax(sum(one.imag**2 / one.real.clip(min=1e-15) for one in sides))  # least Gini
        low, high = (1 if one[best].imag > 0 else -1 for one in sides)
        feature, place = features[best], places[best]
        cut = ranked[feature, place : place + 2].mean(dtype=float)
        wrong = np.where(known[feature] <= cut, low, high) != signs
        error = weights @ wrong
        odds = (1 - error) / error if error else np.e
        decisions += np.log(odds) * np.where(new[feature] <= cut, low, high)
        if not 0 < error < 0.5:
            break
        weights[wrong] *= odds
        weights /= weights.sum()
    return decisions
