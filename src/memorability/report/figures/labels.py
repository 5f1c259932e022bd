"""What the listeners' answers say, before any model."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Arc
from matplotlib.ticker import EngFormatter, NullFormatter

from memorability.core.style import COLOURS, new_figure, new_panels
from memorability.report.results import Results
from memorability.study.measures import intervals
from memorability.study.measures.labels import best_in_both, has, rank_changes
from memorability.study.trials import ROLES

_ROLE_COLOURS = dict(zip(ROLES, [COLOURS[i] for i in (6, 1, 0, 2, 3)], strict=True))
_MOST_COUNTRIES = 15


def figure1(results: Results) -> Figure:
    """The paper's Figure 1: the order of the game's slots."""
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


def figure2(results: Results) -> Figure:
    """The paper's Figure 2: the scores, with countries and views where the manifest has them."""
    data = results.params.data
    manifest, targets = pd.DataFrame(results.study.entries), data.ratings or [results.target.name]
    countries, views = manifest["country"].dropna(), manifest["views"].dropna().astype(float)
    figure, free = new_panels(len(targets) + bool(len(countries)) + bool(len(views)))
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
        axes.hist(views, np.geomspace(views.min() / 1.01, views.max() * 1.01, 21).tolist())
        axes.set(xscale="log", xlabel="Views", ylabel="Clips", title="Views of the video")
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    for axes, name in zip(free, targets, strict=True):
        scores, label = results.clips[name].dropna(), data.targets[name].label
        axes.hist(scores, np.linspace(0, 1, 21).tolist() if scores.between(0, 1).all() else 20)
        axes.set(xlabel=label.capitalize(), ylabel="Clips", title=f"n = {len(scores)}")
    return figure


def figure3(results: Results) -> Figure:
    """The paper's Figure 3: each clip's score at three intervals."""
    by_term = intervals.scores_by_term(results.study.trials)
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


def figure4(results: Results) -> Figure:
    """The paper's Figure 4: recall against the interval.

    Trials without fatigue take the mean of the schedule's targets with their interval.
    """
    trials = results.study.trials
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


def recognition(results: Results) -> Figure:
    """False alarms against the score, what subtracting them does to the ranks, and the noise."""
    clips, measures = rank_changes(results.clips), results.table("measures").set_index("measure")
    moved = clips["clip_id"].isin(results.table("rank_changes")["clip_id"])
    figure = new_figure(10, 3.7)
    rates, ranks, noise = figure.subplots(1, 3)
    for axes, x, y in [
        (rates, "score", "false_alarm_rate"),
        (ranks, "rank_by_score", "rank_by_recognition"),
    ]:
        for shown, colour, label in [
            (~moved, COLOURS[6], ""),
            (moved & (clips["change"] < 0), COLOURS[1], "falls most"),
            (moved & (clips["change"] >= 0), COLOURS[0], "rises most"),
        ]:
            size = 18 if label else 7
            axes.scatter(clips[x][shown], clips[y][shown], size, color=colour, label=label)
    together = measures["with_score"]["false_alarm_rate"]
    rates.set(
        xlabel="Score (hit rate)", ylabel="False-alarm rate", title=f"Spearman {together:.2f}"
    )
    rates.legend(loc="upper left")
    stay, top = best_in_both(results.clips)
    ranks.axline((1, 1), slope=1, color="grey", linewidth=0.6)
    ranks.set(xlabel="Rank by score", ylabel="Rank by recognition")
    ranks.set_title(f"{stay} of the best {top} by score stay there")
    ranks.invert_xaxis()
    ranks.invert_yaxis()
    names = ["Score", "False alarms", "Recognition"]
    noise.bar_label(
        noise.bar(names, measures["split_half"], 0.6, label="two halves agree"),
        fmt="%.2f",
        label_type="center",
        color="white",
    )
    noise.plot(names, measures["noise_ceiling"], "k_", markersize=34, label="noise ceiling")
    noise.set(
        ylim=(0, 1.15), yticks=[0, 0.25, 0.5, 0.75, 1], ylabel="Spearman", title="Consistency"
    )
    noise.legend(loc="upper center", ncols=2, markerscale=0.4, borderaxespad=0, columnspacing=1)
    return figure
