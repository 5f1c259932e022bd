"""Each title's probability from a forecast that never saw its group, and what drives it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from memorability.core.progress import progress
from memorability.hits.feature_sets import FeatureSet, Sets
from memorability.hits.forecast import Forecast
from memorability.hits.groups import Groups
from memorability.hits.halvings import rarer
from memorability.hits.scores import area_under_roc

FOLDS = 5
# A small fold is shuffled several times over, and a large one is sampled.
_SHUFFLED_ROWS, _MOST_SHUFFLES = 1_500, 10
_SHAPES = (("high", "low"), ("in a narrow range", "at the extremes"))
# High or low is the plainer account, so a range must do better by this much area.
_PLAINER_BY = 0.02


@dataclass(frozen=True)
class HeldOut:
    """`titles` has a row a title, and `importance` a row a feature."""

    titles: pd.DataFrame
    importance: pd.DataFrame
    summary: dict[str, Any]


def hold_out(sets: Sets, is_hit: np.ndarray, groups: Groups, seed: int) -> HeldOut:
    folds, probabilities = np.zeros(len(is_hit), int), np.zeros(len(is_hit))
    by_fold, areas = [], []
    folding = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    for fold, (_, rows) in progress(
        list(enumerate(folding.split(is_hit, is_hit, groups.codes))), "folds"
    ):
        rng = np.random.default_rng([seed, fold, 2])
        folds[rows] = fold + 1
        split = groups.split(folds != fold + 1)
        forecast = Forecast(sets, is_hit, groups.codes, split.train, rng)
        probabilities[rows] = forecast.probabilities(sets, rows)
        if rarer(is_hit[split.train]) and rarer(is_hit[split.test]):
            areas.append(area_under_roc(is_hit[split.test], probabilities[split.test]))
            table = pd.concat(
                {name: _alone(one, is_hit, split.train, split.test) for name, one in sets.items()}
            )
            tested = np.flatnonzero(split.test)
            by_fold.append(
                table.assign(importance=_importance(forecast, sets, is_hit, tested, rng))
            )
    titles = pd.DataFrame({"probability": probabilities.round(4), "fold": folds})
    winners = [table["merit"].idxmax() for table in by_fold]
    (features, feature), _ = Counter(winners).most_common(1)[0]
    single = [
        table.loc[winner, "auc_alone"] for table, winner in zip(by_fold, winners, strict=True)
    ]
    summary = {
        "auc": round(float(np.mean(areas)), 4),
        "single": {
            "features": features,
            "feature": feature,
            "auc": round(float(np.mean(single)), 4),
        },
        "duets_across_folds": int(groups.astray(folds).sum()),
    }
    return HeldOut(titles, _pool(by_fold), summary)


def _alone(
    features: FeatureSet, is_hit: np.ndarray, train: np.ndarray, test: np.ndarray
) -> pd.DataFrame:
    """How well each part's best column ranks the titles, with no classifier.

    The training titles decide whether hits have it high, low, near their median or far from it.
    """
    rows = {}
    for name, part in features.parts.items():
        values = features.values[:, part]
        nearness = -np.abs(values - np.median(values[train & is_hit], axis=0))
        shapes = np.hstack([values, nearness])
        trained = area_under_roc(is_hit[train, None], shapes[train]) - 0.5
        merits = np.abs(trained) - np.repeat([0, _PLAINER_BY], values.shape[1])
        best = merits.argmax()
        falls = int(trained[best] < 0)
        rows[name] = {
            "merit": merits[best],
            "auc_alone": area_under_roc(is_hit[test], (-1) ** falls * shapes[test, best]),
            "hits_have_it": _SHAPES[best][falls] if values.shape[1] == 1 else "",
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def _importance(
    forecast: Forecast, sets: Sets, is_hit: np.ndarray, tested: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """How far the area under the ROC curve falls when each part is shuffled among tested titles."""
    repeats = np.clip(_SHUFFLED_ROWS // len(tested), 1, _MOST_SHUFFLES)
    classes = [rng.permutation(tested[is_hit[tested] == value]) for value in (False, True)]
    rows = np.tile(np.concatenate([one[:_SHUFFLED_ROWS] for one in classes]), repeats)
    swapped = forecast.swapped_log_odds(sets, rows, rng.choice(tested, len(rows)))
    intact = area_under_roc(is_hit[rows], forecast.probabilities(sets, rows))
    return intact - area_under_roc(is_hit[rows, None], np.hstack(list(swapped.values())))


def _pool(by_fold: list[pd.DataFrame]) -> pd.DataFrame:
    folds = pd.concat(by_fold).groupby(level=[0, 1], sort=False)
    table = folds.agg(
        importance=("importance", "mean"),
        importance_sd=("importance", "std"),
        auc_alone=("auc_alone", "mean"),
        hits_have_it=("hits_have_it", lambda shapes: Counter(shapes).most_common(1)[0][0]),
    )
    table = table.round(4).sort_values("importance", ascending=False, kind="stable")
    return table.rename_axis(["features", "feature"]).reset_index()
