"""The probability that a title is a hit, from all the sets that describe its music, and why.

Each set has the protocol's SVM. A logistic curve over their decisions gives the probability, as in
Platt (1999), and is fitted on decisions for groups that the SVMs had not seen.
"""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.model_selection import StratifiedGroupKFold

from memorability.core.progress import progress
from memorability.hits.classifiers import Svms, balanced, inner_folds
from memorability.hits.feature_sets import Sets
from memorability.hits.groups import Groups, Halving, rarer
from memorability.hits.scores import area_under_roc

FOLDS = 5
# Of hits, and of other titles. A kernel matrix then takes 800 MB.
MOST_OF_A_CLASS = 5_000
# A small fold is shuffled several times over, and a large one is sampled.
_SHUFFLED_ROWS, _MOST_SHUFFLES = 1_500, 10
_SHAPES = (("high", "low"), ("in a narrow range", "at the extremes"))
# High or low is the plainer account, so a range must do better by this much area.
_PLAINER_BY = 0.02


class Forecast:
    """Trained on the titles where `train` is true. `groups` are their codes."""

    def __init__(
        self, sets: Sets, is_hit: np.ndarray, groups: np.ndarray, train: np.ndarray, seed: Any
    ) -> None:
        rng = np.random.default_rng(seed)
        classes = [np.flatnonzero(train & (is_hit == value)) for value in (False, True)]
        rows = np.sort(np.concatenate([rng.permutation(one)[:MOST_OF_A_CLASS] for one in classes]))
        stands_for = np.array([max(1, len(one) / MOST_OF_A_CLASS) for one in classes])
        signs = balanced(truth := is_hit[rows, None], rng)
        self.svms = {
            name: Svms(features.to_numpy()[rows], signs, inner_folds(truth, groups[rows], rng))
            for name, features in sets.items()
        }
        unseen = np.hstack([one.held_out for one in self.svms.values()])
        weights = stands_for[is_hit[rows].astype(int)]
        self._intercept, *slopes = _logistic_curve(unseen, is_hit[rows], weights)
        self.slopes = dict(zip(sets, slopes, strict=True))

    def terms(self, sets: Sets, rows: np.ndarray) -> dict[str, np.ndarray]:
        """What each set adds to the log odds."""
        return {
            name: self.slopes[name] * self.svms[name].decide(features.to_numpy()[rows])[:, 0]
            for name, features in sets.items()
        }

    def probabilities(self, sets: Sets, rows: np.ndarray) -> np.ndarray:
        return expit(self._intercept + sum(self.terms(sets, rows).values()))


def _logistic_curve(decisions: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The intercept, then a slope a set. A set that does worse than chance gets a slope of 0."""
    inputs = np.column_stack([np.ones(len(truth)), decisions]) * np.where(truth, 1, -1)[:, None]
    is_slope = np.arange(inputs.shape[1]) > 0

    def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
        margins, slopes = inputs @ terms, terms * is_slope
        gradient = slopes - (weights * expit(-margins)) @ inputs
        return slopes @ slopes / 2 - weights @ log_expit(margins), gradient

    bounds = [(0 if slope else None, None) for slope in is_slope]
    return np.asarray(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x)


def hold_out(
    sets: Sets, is_hit: np.ndarray, groups: Groups, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """By forecasts that never saw a title's group: a row a title, a row a feature, a summary."""
    folds, probabilities = np.zeros(len(is_hit), int), np.zeros(len(is_hit))
    tables, areas = [], []
    folding = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    held = [rows for _, rows in folding.split(is_hit, is_hit, groups.codes)]
    for fold, rows in enumerate(progress(held, "folds")):
        rng = np.random.default_rng([seed, fold, 2])
        folds[rows] = fold + 1
        train, test = groups.split(folds != fold + 1)
        forecast = Forecast(sets, is_hit, groups.codes, train, rng)
        probabilities[rows] = forecast.probabilities(sets, rows)
        if rarer(is_hit[train]) and rarer(is_hit[test]):
            areas.append(area_under_roc(is_hit[test], probabilities[test]))
            tables.append(_explained(forecast, sets, is_hit, (train, test), rng))
    winners = pd.DataFrame([table.loc[table["merit"].idxmax()] for table in tables])
    features, feature = _commonest(winners.index)
    single = {"features": features, "feature": feature, "auc": round(winners["alone"].mean(), 4)}
    summary = {"auc": round(np.mean(areas), 4), "single": single}
    summary["duets_across_folds"] = int(groups.astray(folds).sum())
    by_feature = pd.concat(tables).groupby(["features", "feature"], sort=False)
    importance = by_feature.agg(
        importance=("lost", "mean"),
        importance_sd=("lost", "std"),
        auc_alone=("alone", "mean"),
        hits_have_it=("shape", _commonest),
    ).round(4)
    importance = importance.sort_values("importance", ascending=False, kind="stable")
    titles = pd.DataFrame({"hit": 1 * is_hit, "probability": probabilities.round(4), "fold": folds})
    return titles.assign(song=groups.songs, group=groups.codes), importance.reset_index(), summary


def _commonest(values: Any) -> Any:
    return Counter(values).most_common(1)[0][0]


def _explained(
    forecast: Forecast, sets: Sets, is_hit: np.ndarray, split: Halving, rng: np.random.Generator
) -> pd.DataFrame:
    """Each feature alone, and the area under the ROC curve that is `lost` when it is shuffled."""
    tested = np.flatnonzero(split[1])
    repeats = np.clip(_SHUFFLED_ROWS // len(tested), 1, _MOST_SHUFFLES)
    classes = [rng.permutation(tested[is_hit[tested] == value]) for value in (False, True)]
    rows = np.tile(np.concatenate([one[:_SHUFFLED_ROWS] for one in classes]), repeats)
    donors, terms = rng.choice(tested, len(rows)), forecast.terms(sets, rows)
    whole = np.sum(list(terms.values()), axis=0)
    intact, table = area_under_roc(is_hit[rows], whole), []
    for name, features in sets.items():
        values, rest = features.to_numpy(), whole - terms[name]
        parts = {one: np.flatnonzero(features.columns == one) for one in features.columns.unique()}
        swapped = forecast.svms[name].decide_swapped(
            values[rows], values[donors], [*parts.values()]
        )
        areas = area_under_roc(is_hit[rows, None], rest[:, None] + forecast.slopes[name] * swapped)
        for (feature, part), area in zip(parts.items(), areas, strict=True):
            table.append((name, feature, intact - area, *_alone(values[:, part], is_hit, *split)))
    columns = ["features", "feature", "lost", "merit", "alone", "shape"]
    return pd.DataFrame(table, columns=columns).set_index(["features", "feature"])


def _alone(
    values: np.ndarray, is_hit: np.ndarray, train: np.ndarray, test: np.ndarray
) -> tuple[float, np.ndarray, str]:
    """The best column's merit in training, its area on the test with no classifier, and its shape.

    The training titles decide whether hits have it high, low, near their median or far from it.
    """
    shapes = np.hstack([values, -np.abs(values - np.median(values[train & is_hit], axis=0))])
    trained = area_under_roc(is_hit[train, None], shapes[train]) - 0.5
    merits = np.abs(trained) - np.repeat([0, _PLAINER_BY], values.shape[1])
    best = merits.argmax()
    falls = int(trained[best] < 0)
    area = area_under_roc(is_hit[test], (-1) ** falls * shapes[test, best])
    return merits[best], area, _SHAPES[best][falls] if values.shape[1] == 1 else ""
