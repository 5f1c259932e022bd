"""Folds, metrics, intervals, the protocol audit and SHAP."""
