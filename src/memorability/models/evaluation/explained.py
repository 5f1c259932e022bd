"""An RBF SVR on named features, fitted on all clips, in a form that can be explained."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memorability.models.evaluation.shapley import rbf_shapley


@dataclass(frozen=True)
class ExplainedSvr:
    """`support` and `background` are standardised by `mean` and `sd`; inputs are not."""

    names: list[str]
    mean: NDArray
    sd: NDArray
    support: NDArray
    duals: NDArray
    background: NDArray
    gamma: float

    def shap_values(self, x: NDArray) -> NDArray:
        """A row's values add up to its prediction less the background's mean prediction."""
        rows = (np.asarray(x, float) - self.mean) / self.sd
        return rbf_shapley(rows, self.background, self.support, self.duals, self.gamma)
