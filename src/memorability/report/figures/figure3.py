"""The paper's Figure 3: each clip's score at three intervals."""

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from memorability.core.style import new_figure
from memorability.report.results import Results
from memorability.study.measures import intervals


def build(results: Results) -> Figure:
    by_term = intervals.scores_by_term(results.trials)
    figure = new_figure(6.5, 4.5)
    axes = figure.subplots()
    lines = LineCollection(
        [np.column_stack([range(3), row]) for row in by_term.to_numpy()],
        array=by_term["short"].rank(ascending=False),
        cmap=colormaps["viridis_r"],
        linewidths=0.7,
        alpha=0.7,
    )
    axes.add_collection(lines)
    axes.plot(by_term.mean().to_numpy(), "o-", color="black", label="mean")
    axes.set(xlim=(-0.1, 2.1), ylim=(-0.02, 1.02), ylabel="Score")
    axes.set_xticks(range(3), [f"{term}-term" for term in intervals.TERMS])
    pairs = intervals.term_correlations(by_term).items()
    summary = ", ".join(f"{name.replace('_', '/')} {value:.4f}" for name, value in pairs)
    axes.set_title(f"{len(by_term)} clips with all three terms\nSpearman: {summary}")
    axes.legend(loc="lower left")
    figure.colorbar(lines, label="Short-term rank (1 is the most memorable)")
    return figure
