"""The probability that a title is a hit, from all the sets that describe its music.

Each set has the protocol's SVM. A logistic curve over their decisions gives the probability, as in
Platt (1999), and is fitted on decisions for groups that the SVMs had not seen.
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from memorability.hits.classifiers import TrainingHalf, balanced_subsets, held_out_decisions
from memorability.hits.feature_sets import Sets
from memorability.hits.svm import SharedKernel

# Of hits, and of other titles. A kernel matrix then takes 800 MB.
MOST_OF_A_CLASS = 5_000


class Forecast:
    """Trained on the titles where `train` is true. `groups` are their codes."""

    def __init__(
        self,
        sets: Sets,
        is_hit: np.ndarray,
        groups: np.ndarray,
        train: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        classes = [np.flatnonzero(train & (is_hit == value)) for value in (False, True)]
        rows = np.sort(np.concatenate([rng.permutation(one)[:MOST_OF_A_CLASS] for one in classes]))
        stands_for = np.array([max(1, len(one) / MOST_OF_A_CLASS) for one in classes])
        truth = is_hit[rows, None]
        training = TrainingHalf(truth, groups[rows], balanced_subsets(truth, rng))
        self._svms, unseen = {}, []
        for name, features in sets.items():
            kernel = SharedKernel(features.values[rows])
            unseen.append(held_out_decisions(training, kernel, rng))
            self._svms[name] = kernel, kernel.fit(truth, training.subsets)
            kernel.end_training()
        weights = stands_for[truth[:, 0].astype(int)]
        self._intercept, *slopes = _logistic_curve(np.hstack(unseen), truth[:, 0], weights)
        self._slopes = dict(zip(sets, slopes, strict=True))

    def probabilities(self, sets: Sets, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return expit(self._intercept + sum(self._terms(sets, rows).values()))

    def swapped_log_odds(
        self, sets: Sets, rows: np.ndarray, donors: np.ndarray
    ) -> Mapping[str, np.ndarray]:
        """For each set, (rows, parts): the log odds when one part is taken from the `donors`."""
        terms = self._terms(sets, rows)
        odds = {}
        for name, (kernel, machines) in self._svms.items():
            values, parts = sets[name].values, list(sets[name].parts.values())
            swapped = kernel.decide_swapped(machines, values[rows], values[donors], parts)
            rest = self._intercept + sum(terms.values()) - terms[name]
            odds[name] = rest[:, None] + self._slopes[name] * swapped
        return odds

    def _terms(self, sets: Sets, rows: np.ndarray | slice) -> dict[str, np.ndarray]:
        return {
            name: self._slopes[name] * kernel.decide(machines, sets[name].values[rows])[:, 0]
            for name, (kernel, machines) in self._svms.items()
        }


def _logistic_curve(decisions: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The intercept, then a slope a set. A set that does worse than chance gets a slope of 0."""
    inputs = np.column_stack([np.ones(len(truth)), decisions]) * np.where(truth, 1, -1)[:, None]
    is_slope = np.arange(inputs.shape[1]) > 0

    def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
        margins, slopes = inputs @ terms, terms * is_slope
        return (
            slopes @ slopes / 2 - weights @ log_expit(margins),
            slopes - (weights * expit(-margins)) @ inputs,
        )

    bounds = [(0 if slope else None, None) for slope in is_slope]
    return np.asarray(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x)
