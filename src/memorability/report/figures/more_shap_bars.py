"""The most influential features of each further experiment that is explained."""

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from memorability.core.style import COLOURS, footnote, new_figure
from memorability.report.results import Results

TOP_FEATURES = 8


def build(results: Results) -> Figure:
    table = results.table("more_shap")
    experiments = table.groupby("experiment", sort=False)
    figure = new_figure(max(5, 3.4 * len(experiments)), 3.4)
    panels = figure.subplots(1, len(experiments), squeeze=False)[0]
    for axes, (name, rows) in zip(panels, experiments, strict=True):
        top = rows[:TOP_FEATURES][::-1]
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
