"""Regressors, as scikit-learn estimators."""
