"""SHAP values against each feature's own value."""

from matplotlib.figure import Figure

from memorability.core.style import footnote, new_figure
from memorability.report.results import Results


def build(results: Results) -> Figure:
    values, top = results.shap, list(results.table("shap")["feature"][:5])
    figure = new_figure(10, 2.8)
    panels = figure.subplots(1, len(top), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, top, strict=True):
        rows = values[values["feature"] == name]
        axes.axhline(0, color="grey", linewidth=0.5)
        axes.scatter(rows["value"], rows["shap"], s=6, alpha=0.7)
        axes.set_xlabel(name)
        axes.locator_params(axis="x", nbins=4)
    panels[0].set_ylabel("SHAP value")
    footnote(figure, results.explained.components)
    return figure
