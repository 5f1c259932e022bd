"""What `evaluate` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import nan

import pandas as pd

from memorability.models.evaluation.evidence import Estimate
from memorability.models.evaluation.metrics import judge, mean_scores, pooled_scores


@dataclass(frozen=True)
class Result:
    """One source on one target. What is undefined, as for constant features, is NaN.

    Intervals hold 95%, and `p_value` is for a Spearman no better than noise's; with too few groups
    of clips there are neither. `difference` is `spearman` less `shipped_spearman`. `r` and `r2`
    pool the folds. `layers` has each layer's own Spearman, where there are several. `weights` and
    `revision` say what made the features. `predictions` has the columns of results/predictions.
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
        score, (r, r2) = judge(predictions, self.groups), pooled_scores(predictions)
        ceiling, shipped = self.ceilings.get(target, nan), self.shipped.get(target)
        paired = Estimate(nan) if shipped is None else judge(predictions, self.groups, less=shipped)
        return Result(
            name,
            target,
            spearman=score.value,
            ci_low=score.low,
            ci_high=score.high,
            mse=mean_scores(predictions)[1],
            shipped_spearman=nan if shipped is None else mean_scores(shipped)[0],
            difference=paired.value,
            difference_low=paired.low,
            difference_high=paired.high,
            weights=origin.get("weights"),
            revision=origin.get("revision"),
            p_value=score.p_value,
            r=r,
            r2=r2,
            noise_ceiling=ceiling,
            above_ceiling=bool(max(score.value, r) > ceiling),
            layers=layers,
            predictions=predictions,
        )
