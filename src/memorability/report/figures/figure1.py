"""The paper's Figure 1: the order of the game's slots."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Arc

from memorability.core.style import COLOURS, new_figure
from memorability.report.results import Results
from memorability.study.measures import intervals
from memorability.study.trials import ROLES

_ROLE_COLOURS = dict(zip(ROLES, [COLOURS[i] for i in (6, 1, 0, 2, 3)], strict=True))


def build(results: Results) -> Figure:
    schedule = results.schedule
    figure = new_figure(9, 3.6)
    axes, items = figure.subplots(), intervals.repeats(schedule)
    for item in items.dropna().itertuples():
        centre, colour = (item.first + item.second) / 2, _ROLE_COLOURS[item.role]
        size = item.interval, 2 * item.interval**0.5
        axes.add_patch(Arc((centre, 0), *size, theta2=180, color=colour, linewidth=0.6))
    height = np.nan_to_num(items["interval"].max(), nan=1) ** 0.5
    for role, colour in _ROLE_COLOURS.items():
        slots = schedule.loc[schedule["role"] == role, "slot"]
        label = f"{role} ({(items['role'] == role).sum()})"
        axes.bar(slots, -0.08 * height, width=1, color=colour, label=label)
    for stage, slots in schedule.groupby("stage")["slot"]:
        axes.text(slots.mean(), 1.06 * height, f"stage {stage}", ha="center")
        if slots.min() > 0:
            axes.axvline(slots.min() - 0.5, color="black", linestyle=":", linewidth=1)
    axes.set(xlim=(-1, len(schedule)), ylim=(-0.08 * height, 1.15 * height), yticks=[])
    axes.set_xlabel("Slot (arcs join an item's two hearings; dotted lines are breaks)")
    axes.spines["left"].set_visible(False)
    figure.legend(loc="outside upper center", ncols=5)
    return figure
