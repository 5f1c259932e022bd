"""Predict the training clips' mean score: the row that every model has to beat."""

from sklearn.dummy import DummyRegressor


def build() -> DummyRegressor:
    return DummyRegressor(strategy="mean")
