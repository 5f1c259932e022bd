"""The linear SVR from audio descriptors to valence and arousal."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVR


@dataclass(frozen=True)
class LinearMood:
    """Descriptors are held to the training range, since a line extrapolates without bound."""

    lowest: NDArray
    highest: NDArray
    weights: NDArray
    intercepts: NDArray

    def predict(self, features: NDArray) -> NDArray:
        """(rows, descriptors) to (rows, 2): valence, arousal."""
        return np.clip(features, self.lowest, self.highest) @ self.weights + self.intercepts


def fit_mood(features: NDArray, targets: NDArray) -> LinearMood:
    features, targets = np.asarray(features, float), np.asarray(targets, float)
    x_scale, y_scale = StandardScaler().fit(features), StandardScaler().fit(targets)
    x = x_scale.transform(features)
    # C falls with the width, so that 80 descriptors and 6,373 are held equally tight.
    svrs = [
        LinearSVR(C=1 / x.shape[1], epsilon=0.1, max_iter=20_000, random_state=0).fit(x, y)
        for y in y_scale.transform(targets).T
    ]
    weights = np.stack([svr.coef_ / x_scale.scale_ for svr in svrs], axis=1) * y_scale.scale_
    offsets = np.concatenate([svr.intercept_ for svr in svrs]) * y_scale.scale_ + y_scale.mean_
    return LinearMood(features.min(0), features.max(0), weights, offsets - x_scale.mean_ @ weights)


def cross_validated_r2(features: NDArray, targets: NDArray) -> tuple[float, float]:
    """R² of valence and of arousal over five shuffled folds."""
    features, targets = np.asarray(features, float), np.asarray(targets, float)
    predicted = np.empty_like(targets)
    for train, test in KFold(5, shuffle=True, random_state=0).split(features):
        predicted[test] = fit_mood(features[train], targets[train]).predict(features[test])
    valence, arousal = r2_score(targets, predicted, multioutput="raw_values")
    return float(valence), float(arousal)
