"""The paper's Figure 2: the scores, with countries and views where the manifest has them."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from memorability.core.style import new_figure
from memorability.report.results import Results

_MOST_COUNTRIES = 15


def build(results: Results) -> Figure:
    manifest, scores = pd.DataFrame(results.entries), results.clips[results.target.name].dropna()
    countries, views = manifest["country"].dropna(), manifest["views"].dropna().astype(float)
    panels = 1 + bool(len(countries)) + bool(len(views))
    figure = new_figure(max(4.5, 3.2 * panels), 3.6)
    free = list(figure.subplots(1, panels, squeeze=False)[0])
    if len(countries):
        counts = countries.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        shown, rest = counts[:_MOST_COUNTRIES], counts[_MOST_COUNTRIES:]
        if len(rest):
            shown = pd.concat([shown, pd.Series({f"{len(rest)} others": rest.sum()})])
        axes = free.pop(0)
        axes.barh(shown.index[::-1], shown[::-1])
        axes.set(xlabel="Clips", title=f"Country ({len(manifest) - len(countries)} unknown)")
    if len(views):
        axes, views = free.pop(0), views.clip(lower=1)
        axes.hist(views, np.geomspace(views.min() / 1.01, views.max() * 1.01, 21))
        axes.set(xscale="log", xlabel="Views", ylabel="Clips", title="Views of the video")
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    free[0].hist(scores, np.linspace(0, 1, 21) if scores.between(0, 1).all() else 20)
    free[0].set(
        xlabel=results.target.label.capitalize(), ylabel="Clips", title=f"n = {len(scores)}"
    )
    return figure
