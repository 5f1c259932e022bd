"""What `evaluate` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import nan

import pandas as pd

from memorability.models.evaluation.metrics import judge, mean_scores, pooled_scores


@dataclass(frozen=True)
class Result:
    """One source on one target. What is undefined, as for constant features, is NaN.

    Intervals hold 95%, and `p_value` is for a Spearman no better than noise's; with too few groups
    of clips there are neither. `difference` is `spearman` less `shipped_spearman`. `r` and `r2`
    pool the folds. `layers` has each layer's own Spearman, where there are several. `weights` and
    `revision` say what made the features. `predictions` has `clip_id, repeat, fold, y_true, y_pred`.
    """

    features: str
    target: str
    spearman: float
    ci_low: float
    ci_high: float
    mse: float
    shipped_spearman: float
    difference: float
    difference_low: float
    difference_high: float
    weights: str | None
    revision: str | None
    p_value: float
    r: float
    r2: float
    noise_ceiling: float
    above_ceiling: bool
    layers: dict[str, float]
    predictions: pd.DataFrame = field(repr=False, compare=False)


@dataclass(frozen=True)
class Yardstick:
    """What a study's predictions are held against. `ceilings` and `shipped` are by target."""

    groups: pd.Series
    ceilings: Mapping[str, float]
    shipped: Mapping[str, pd.DataFrame]

    def result(
        self,
        name: str,
        target: str,
        predictions: pd.DataFrame,
        layers: dict[str, float],
        origin: Mapping[str, str],
    ) -> Result:
        spearman, low, high, p_value = judge(predictions, self.groups)
        beside, ceiling = [nan] * 4, self.ceilings.get(target, nan)
        if (shipped := self.shipped.get(target)) is not None:
            paired = judge(predictions, self.groups, less=shipped)
            beside = [mean_scores(shipped)[0], *paired[:3]]
        r, r2 = pooled_scores(predictions)
        scores = spearman, low, high, mean_scores(predictions)[1], *beside
        about = origin.get("weights"), origin.get("revision")
        above = max(spearman, r) > ceiling
        return Result(
            name, target, *scores, *about, p_value, r, r2, ceiling, above, layers, predictions
        )  # type: ignore[arg-type,call-arg]
