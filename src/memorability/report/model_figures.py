"""Figure 5, and the other figures about models."""

import textwrap

import numpy as np
import pandas as pd
import shap
from matplotlib.figure import Figure

from memorability.report.style import COLOURS, new_figure

TOP_FEATURES = 5


def shap_summary(values: pd.DataFrame, ranked: list[str], components: str) -> Figure:
    top = ranked[:TOP_FEATURES]
    columns = {
        name: np.column_stack([values.loc[values["feature"] == one, name] for one in top])
        for name in ("shap", "value")
    }
    figure = new_figure(7, 3.8)
    axes = figure.subplots()
    # shap jitters its points with numpy's global generator.
    np.random.seed(0)  # noqa: NPY002
    explanation = shap.Explanation(columns["shap"], data=columns["value"], feature_names=top)
    shap.plots.beeswarm(explanation, ax=axes, plot_size=None, show=False)
    axes.set_xlabel("SHAP value (change in predicted score)", fontsize=10)
    axes.tick_params(labelsize=9)
    _footnote(figure, components)
    return figure


def shap_dependence(values: pd.DataFrame, ranked: list[str], components: str) -> Figure:
    top = ranked[:TOP_FEATURES]
    figure = new_figure(10, 2.8)
    panels = figure.subplots(1, len(top), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, top, strict=True):
        rows = values[values["feature"] == name]
        axes.axhline(0, color="grey", linewidth=0.5)
        axes.scatter(rows["value"], rows["shap"], s=6, alpha=0.7)
        axes.set_xlabel(name)
        axes.locator_params(axis="x", nbins=4)
    panels[0].set_ylabel("SHAP value")
    _footnote(figure, components)
    return figure


def comparison(table3: pd.DataFrame) -> Figure:
    figure = new_figure(9, 1.6 + 0.28 * len(table3))
    left, right = figure.subplots(1, 2, sharey=True)
    rows = np.arange(len(table3))
    for axes, metric, low, high, label in [
        (left, "spearman", "ci_low", "ci_high", "Spearman (higher is better)"),
        (right, "mse", "mse_low", "mse_high", "MSE (lower is better)"),
    ]:
        axes.hlines(rows, table3[low], table3[high])
        axes.plot(table3[metric], rows, "o", label="here, with 95% interval")
        if table3[f"paper_{metric}"].notna().any():
            axes.plot(table3[f"paper_{metric}"], rows, "x", color=COLOURS[1], label="paper")
        axes.set_xlabel(label)
    left.axvline(0, color="grey", linewidth=0.6)
    right.axvline(table3.set_index("experiment")["mse"]["mean"], color="grey", linewidth=0.6)
    parts = table3["components"].fillna("")
    stars = np.where(parts.str.contains("stand-in|unverified"), " *", "")
    left.set_yticks(rows, table3["method"] + stars)
    left.invert_yaxis()
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    named = parts.str.split("; ").explode()
    if len(stand_ins := named[named.str.contains("stand-in|unverified")].unique()):
        _footnote(figure, "* " + "; ".join(stand_ins))
    return figure


def learning_curve(curve: pd.DataFrame, ceiling: float) -> Figure:
    figure = new_figure(7, 3)
    left, right = figure.subplots(1, 2)
    for axes, metric, label in [(left, "spearman", "Spearman"), (right, "mse", "MSE")]:
        axes.plot(curve["n_train"], curve[metric], "o-")
        axes.set(xlabel="Training clips", ylabel=label, xlim=(0, None))
    if ceiling > 0:
        left.axhline(ceiling, color="grey", linestyle="--", label="noise ceiling")
        left.set_ylim(min(0, curve["spearman"].min()), 1)
        left.legend(loc="center left")
    return figure


def _footnote(figure: Figure, text: str) -> None:
    figure.supxlabel(textwrap.fill(text, round(17 * figure.get_figwidth())), size=7, color="#555")
