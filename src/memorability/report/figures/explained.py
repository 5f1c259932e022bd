"""What each feature weighs in the models."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from memorability.core.style import COLOURS, footnote, new_figure, new_panels
from memorability.report.results import Results

_TOP_FEATURES = 8


def figure5(results: Results) -> Figure:
    """The paper's Figure 5: the SHAP values of the five most influential features."""
    values, top = results.shap, results.table("shap")[:5]
    figure = new_figure(7, 3.8)
    axes = figure.subplots()
    for place, name in enumerate(top["feature"]):
        rows = values[values["feature"] == name]
        height, rank = place + _swarm(rows["shap"].to_numpy()), rows["value"].rank(pct=True)
        points = axes.scatter(rows["shap"], height, 12, rank, cmap="coolwarm", vmin=0, vmax=1)
    axes.axvline(0, color="grey", linewidth=0.6, zorder=0)
    axes.set_yticks(range(len(top)), top["feature"])
    axes.set(xlabel=f"SHAP value (change in predicted {results.target.label})")
    axes.invert_yaxis()
    figure.colorbar(points, label="Feature value").set_ticks([0, 1], labels=["low", "high"])
    footnote(figure, top["components"][0])
    return figure


def _swarm(values: NDArray) -> NDArray:
    """Offsets that pile up near values on alternate sides of their row."""
    bins = np.digitize(values, np.linspace(values.min(), values.max(), 60))
    earlier = np.tril(bins == bins[:, None], -1).sum(axis=1)
    steps = (earlier + 1) // 2 * (-1) ** earlier
    return 0.4 * steps / max(4, np.abs(steps).max())


def shap_dependence(results: Results) -> Figure:
    """SHAP values against each feature's own value."""
    values, top = results.shap, results.table("shap")[:5]
    figure = new_figure(10, 2.8)
    panels = figure.subplots(1, len(top), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, top["feature"], strict=True):
        rows = values[values["feature"] == name]
        axes.axhline(0, color="grey", linewidth=0.5)
        axes.scatter(rows["value"], rows["shap"], s=6, alpha=0.7)
        axes.set_xlabel(name)
        axes.locator_params(axis="x", nbins=4)
    panels[0].set_ylabel("SHAP value")
    footnote(figure, top["components"][0])
    return figure


def more_shap_bars(results: Results) -> Figure:
    """The most influential features of each further experiment that is explained."""
    table = results.table("more_shap")
    experiments = table.groupby("experiment", sort=False)
    figure, panels = new_panels(len(experiments), width=3.4)
    for axes, (name, rows) in zip(panels, experiments, strict=True):
        top = rows[:_TOP_FEATURES][::-1]
        colours = [COLOURS[bool(direction < 0)] for direction in top["direction"]]
        axes.barh(top["feature"].str.replace("_", " "), top["mean_abs_shap"], color=colours)
        axes.set(xlabel="Mean absolute SHAP value", title=results.params.target_of(name).label)
        axes.locator_params(axis="x", nbins=4)
    keys = [
        Patch(color=COLOURS[0], label="more raises it"),
        Patch(color=COLOURS[1], label="more lowers it"),
    ]
    figure.legend(handles=keys, loc="outside upper right", ncols=2)
    footnote(figure, ". ".join(table["components"].dropna().unique()))
    return figure
