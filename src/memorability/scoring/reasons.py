"""Put a model's predictions into words, through a linear model of them on melody descriptors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memorability.audio.format import CLIP_SECONDS
from memorability.melody.glossary import DESCRIPTORS
from memorability.scoring.results import Contribution, Reason

# Lighter penalties fit a little better, but give like descriptors opposite signs.
_PENALTIES_A_CLIP = np.array([0.3, 1, 3, 10])
# No line is followed far past the training clips.
_FURTHEST_SD = 2.5
# A descriptor is named only if the clip stands out on it.
_NOTABLE_SD = 0.5
# A family is named only if it moves the prediction by this share of the predictions' SD.
_NOTABLE_SHARE = 0.1
_TRAITS = 3


@dataclass(frozen=True)
class Surrogate:
    """`share` is how much of the variance of left-out clips' predictions it accounts for."""

    names: list[str]
    mean: NDArray
    sd: NDArray
    weights: NDArray
    baseline: float
    spread: float
    share: float

    @classmethod
    def fit(cls, names: list[str], x: NDArray, predictions: NDArray) -> "Surrogate":
        from sklearn.linear_model import RidgeCV

        mean, sd = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
        sd[sd == 0] = np.inf
        standard = ((x - mean) / sd).clip(-_FURTHEST_SD, _FURTHEST_SD)
        ridge = RidgeCV(_PENALTIES_A_CLIP * len(x)).fit(standard, predictions)
        variance = float(predictions.var())
        share = max(0.0, 1 + float(ridge.best_score_) / variance) if variance else 0.0
        return cls(names, mean, sd, ridge.coef_, float(predictions.mean()), variance**0.5, share)

    def explain(
        self, values: NDArray, sound_s: float
    ) -> tuple[list[Contribution], list[Reason], list[str]]:
        """SHAP values, the families that matter, and those that stand out. The largest lead."""
        words = [DESCRIPTORS[name] for name in self.names]
        families = np.array([one.family for one in words])
        far = (values - self.mean) / self.sd
        if sound_s < CLIP_SECONDS - 0.5:
            far[families == "repetition"] = 0  # these would measure the loop
        phrases = [one.high if sd > 0 else one.low for one, sd in zip(words, far, strict=True)]
        traits: dict[str, str] = {}
        for index in np.argsort(-abs(far))[: (abs(far) > _NOTABLE_SD).sum()]:
            traits.setdefault(families[index], phrases[index])
        effects = far.clip(-_FURTHEST_SD, _FURTHEST_SD) * self.weights
        order = np.argsort(-np.abs(effects), kind="stable")
        reasons = []
        for family in dict.fromkeys(families):
            total = float(effects[families == family].sum())
            fitting = (families == family) & (effects * total > 0) & (abs(far) > _NOTABLE_SD)
            if fitting.any() and abs(total) > _NOTABLE_SHARE * self.spread:
                leader = order[fitting[order]][0]
                reasons.append(Reason(phrases[leader], str(family), round(total, 4)))
        contributions = [
            Contribution(self.names[i], round(float(values[i]), 4), round(float(effects[i]), 5))
            for i in order
        ]
        reasons.sort(key=lambda reason: -abs(reason.effect))
        return contributions, reasons, list(traits.values())[:_TRAITS]
