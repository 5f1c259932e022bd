"""What `evaluate` returns."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Result:
    """One source on one target. A score that is undefined, as for constant features, is NaN.

    `difference` is `spearman` less `shipped_spearman`. Intervals hold 95%. `layers` has each
    layer's own Spearman, where there are several. `weights` and `revision` say what made the
    features. `predictions` has the columns `clip_id, repeat, fold, y_true, y_pred`.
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
    layers: dict[str, float]
    predictions: pd.DataFrame = field(repr=False, compare=False)
