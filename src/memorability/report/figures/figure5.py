"""The paper's Figure 5: the SHAP values of the five most influential features."""

import numpy as np
import shap
from matplotlib.figure import Figure

from memorability.core.style import footnote, new_figure
from memorability.report.results import Results


def build(results: Results) -> Figure:
    values, top = results.shap, list(results.table("shap")["feature"][:5])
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
    footnote(figure, results.explained.components)
    return figure
