"""The paper's Figure 4: recall against the interval."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from memorability.core.style import new_figure
from memorability.report.results import Results
from memorability.study.measures import intervals
from memorability.study.measures.labels import has


def build(results: Results) -> Figure:
    """Trials without fatigue take the mean of the schedule's targets with their interval."""
    trials = results.trials
    by_interval = trials.groupby("interval")
    rates, fatigue = by_interval["hit"].mean(), None
    if has(trials, "fatigue"):
        fatigue = by_interval["fatigue"].mean()
    elif results.params.data.schedule:
        items = intervals.repeats(results.schedule)
        targets = items[items["role"].isin(intervals.TERMS)]
        fatigue = targets.groupby("interval")["fatigue"].mean().reindex(rates.index)
    figure = new_figure(6.5, 4.2)
    axes = figure.subplots()
    points = axes.scatter(rates.index, rates, c=fatigue, plotnonfinite=True)
    if fatigue is not None:
        points.set_cmap(colormaps["viridis"].with_extremes(bad="grey"))
        figure.colorbar(points, label="Fatigue (slots since the last break)")
    intercept, slope = intervals.forgetting_line(trials).values()
    label = f"{intercept:.3f} {'-' if slope < 0 else '+'} {abs(slope):.3f} log10(interval)"
    axes.plot(rates.index, intercept + slope * np.log10(rates.index), color="black", label=label)
    axes.set(xscale="log", xlabel="Interval (slots between the hearings)", ylabel="Hit rate")
    ticks = [step * 10**power for power in range(5) for step in (1, 2, 5)]
    axes.set_xticks([one for one in ticks if rates.index[0] / 1.2 <= one <= rates.index[-1] * 1.2])
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    axes.legend(loc="lower left")
    return figure
