"""Train on one half of the titles, and give decision values for the other."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import StandardScaler

from memorability.hits.svm import SharedKernel

INNER_FOLDS = 5
BOOSTING_ROUNDS = 100
_EQUAL_WITHIN = 1e-7


@dataclass(frozen=True)
class TrainingHalf:
    """A training half's labels (titles, labels), its groups, and each label's balanced subset."""

    truth: np.ndarray
    groups: np.ndarray
    subsets: list[np.ndarray]

    def of(self, labels: list[int]) -> "TrainingHalf":
        return TrainingHalf(
            self.truth[:, labels], self.groups, [self.subsets[one] for one in labels]
        )


def balanced_subsets(
    truth: np.ndarray, rng: np.random.Generator, *, among: np.ndarray | bool = True
) -> list[np.ndarray]:
    """For each label, the sorted rows of its rarer class and as many of the other, at random."""
    subsets = []
    for column in truth.T:
        classes = np.flatnonzero(column & among), np.flatnonzero(~column & among)
        size = min(map(len, classes))
        subsets.append(np.sort(np.concatenate([rng.permutation(one)[:size] for one in classes])))
    return subsets


def svm(training: TrainingHalf, known: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Decisions (new titles, labels), from the features of the known and of the new titles."""
    kernel = SharedKernel(known)
    return kernel.decide(kernel.fit(training.truth, training.subsets), new)


def corrected_svm(
    training: TrainingHalf, known: np.ndarray, first: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The correction scheme: a second SVM a label, on the `first` decisions for all labels."""
    return svm(training, held_out_decisions(training, SharedKernel(known), rng), first)


def held_out_decisions(
    training: TrainingHalf, kernel: SharedKernel, rng: np.random.Generator
) -> np.ndarray:
    """Decisions for each training title by machines that saw neither it nor its group."""
    groups, codes = np.unique(training.groups, return_inverse=True)
    folds = rng.permutation(len(groups))[codes] % INNER_FOLDS
    held = [folds == fold for fold in np.unique(folds)]
    subsets = [one for rows in held for one in balanced_subsets(training.truth, rng, among=~rows)]
    machines = kernel.fit(np.tile(training.truth, len(held)), subsets)
    decisions = np.empty(training.truth.shape)
    for rows, own in zip(held, machines.split(len(held)), strict=True):
        decisions[rows] = kernel.decide_known(own, np.flatnonzero(rows))
    return decisions


def boosting(training: TrainingHalf, known: np.ndarray, new: np.ndarray) -> np.ndarray:
    """As `svm`, by AdaBoost on decision stumps, for a training half with one label.

    The stumps are scikit-learn's, which sorts every feature again in each round. Here it is once.
    """
    (subset,) = training.subsets
    scale = StandardScaler().fit(known).transform
    known, new = (scale(one).clip(-1e30, 1e30).astype(np.float32) for one in (known[subset], new))
    known, signs = known.T.copy(), np.where(training.truth[subset, 0], 1.0, -1.0)
    order = known.argsort(axis=1)
    ranked = np.take_along_axis(known, order, axis=1)
    features, places = np.nonzero(ranked[:, 1:] > ranked[:, :-1] + _EQUAL_WITHIN)
    cuts = features * len(signs) + places
    weights, decisions = np.full(len(signs), 1 / len(signs)), np.zeros(len(new))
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
        decisions += np.log(odds) * np.where(new[:, feature] <= cut, low, high)
        if not 0 < error < 0.5:
            break
        weights[wrong] *= odds
        weights /= weights.sum()
    return decisions[:, None]
