"""Table 3 as a figure."""

import numpy as np
from matplotlib.figure import Figure

from memorability.core.style import COLOURS, footnote, new_figure
from memorability.report.results import Results


def build(results: Results) -> Figure:
    table3 = results.table("table3")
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
    figure.suptitle(f"Predicting {results.target.label}", x=0.01, ha="left", size=10)
    left.axvline(0, color="grey", linewidth=0.6)
    right.axvline(table3.set_index("experiment")["mse"]["mean"], color="grey", linewidth=0.6)
    parts = table3["components"].fillna("")
    stars = np.where(parts.str.contains("stand-in|unverified"), " *", "")
    left.set_yticks(rows, table3["method"] + stars)
    left.invert_yaxis()
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    named = parts.str.split("; ").explode()
    if len(stand_ins := named[named.str.contains("stand-in|unverified")].unique()):
        footnote(figure, "* " + "; ".join(stand_ins))
    return figure
