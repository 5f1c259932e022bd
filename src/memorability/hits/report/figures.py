"""Figures 10.3 to 10.5, and what the verdict rests on."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from memorability.core.style import COLOURS, new_figure
from memorability.hits.names import POPULARITY
from memorability.hits.results import HitScores, feature_name, words

# A set keeps its colour in every figure and data set.
_COLOUR = dict(zip(("generic", "specific", "supplied", "dummy", "lyrics"), COLOURS, strict=False))
_EXTRACTED_COLOURS = (COLOURS[5], "black", "#8C510A", "#5E3C99")
_BLUE, _RED, _GREY = COLOURS[0], COLOURS[1], COLOURS[-1]
_ROWS, _LETTERS = 10, 52
_LOWEST_PERCENT = 0.1


def ranked_figure(results: HitScores) -> Figure:
    """Figure 10.3: min-F against its rank, on log-log axes."""
    figure, axes = _frame(results, "Labels ranked by min-F", "Rank of the label", "Min-F (%)")
    for percent, style in _curves(results):
        ranks = np.arange(1, len(percent) + 1)
        axes.plot(ranks, np.sort(percent)[::-1].clip(_LOWEST_PERCENT), marker=".", **style)
    _log_scale(axes, "x", (1, 2, 3, 5))
    _log_scale(axes, "y", (1, 2, 3, 5, 7))
    axes.legend()
    return figure


def cumulated_figure(results: HitScores) -> Figure:
    """Figure 10.4: how many labels reach each min-F."""
    title = "Cumulated distribution of min-F"
    figure, axes = _frame(results, title, "Min-F (%)", "Labels that reach it (%)")
    for percent, style in _curves(results):
        left = np.linspace(100, 0, len(percent) + 1)
        axes.step([0, *np.sort(percent), 100], [*left, 0], where="post", **style)
    axes.set_xlim(0, 100)
    axes.legend()
    return figure


def gain_figure(results: HitScores) -> Figure:
    """Figure 10.5: gain over the oracle against the size of the training set."""
    labels = "Titles in the balanced training subset", "Gain (min-F points)"
    figure, axes = _frame(results, "Gain over the oracle against training size", *labels)
    for rows, style in _sets(results):
        for (popular, found), own in rows.groupby([rows["label"].isin(POPULARITY), "found"]):
            marker, fill = "D" if popular else "o", "full" if found else "none"
            axes.plot(own["n_train"], own["gain"], marker, c=style["color"], fillstyle=fill, ms=4.7)
        axes.plot([], [], "s", **style)
    axes.plot([], [], "o", color=_GREY, label="filled: passes the permutation test")
    if len(results.popularity):
        axes.plot([], [], "D", color=_GREY, fillstyle="none", label="diamond: popularity")
    axes.axhline(0, color=_GREY, linewidth=0.8)
    sizes = results.labels["n_train"]
    _log_scale(axes, "x", (1, 2, 5))
    axes.set_xlim(sizes.min() / 1.7, sizes.max() * 1.7)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _frame(results: HitScores, title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = new_figure(6.0, 3.8)
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    absent = [features for features in ("generic", "specific") if features not in results.by_set]
    axes.set_title(f"{title} ({' and '.join(absent)}: absent)" if absent else title)
    return figure, axes


def _sets(results: HitScores) -> Iterator[tuple[pd.DataFrame, dict]]:
    extracted = zip(results.extracted, cycle(_EXTRACTED_COLOURS))
    for features, colour in [*_COLOUR.items(), *extracted]:
        if features in results.by_set:
            yield results.by_set[features], {"color": colour, "label": words(features)}


def _curves(results: HitScores) -> Iterator[tuple[np.ndarray, dict]]:
    """Each set's min-F in percent, then the oracle's."""
    for rows, style in _sets(results):
        yield 100 * rows["min_f"].to_numpy(), style
    oracle = results.labels.drop_duplicates("label")["oracle"].to_numpy()
    yield 100 * oracle, {"color": _GREY, "label": "oracle", "linestyle": "--"}


def _log_scale(axes: Axes, which: str, steps: tuple[int, ...]) -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FormatStrFormatter("%g"))
    axis.set_minor_locator(NullLocator())


def features_figure(results: HitScores) -> Figure:
    table = results.importance
    best_alone = table.index == table["auc_alone"].idxmax()
    rows = table[(table.index < _ROWS) | best_alone]
    names = list(map(feature_name, rows["features"], rows["feature"]))
    figure, (alone, shuffled), places = _named_rows(names, panels=2)
    alone.barh(places, rows["auc_alone"] - 0.5, left=0.5, color=_BLUE, height=0.6)
    together = results.summary["forecast"]["auc"]
    alone.axvline(together, c=_RED, ls="--", label=f"all features together: {together:.2f}")
    alone.axvline(0.5, color=_GREY, linewidth=0.8)
    alone.set(title="Each feature alone", xlabel="Area under the ROC curve (chance: 0.5)")
    alone.set_xlim(min(0.5, rows["auc_alone"].min()) - 0.01, 1.01)
    shuffled.barh(places, rows["importance"], 0.6, xerr=rows["importance_sd"], ecolor=_GREY)
    shuffled.axvline(0, color=_GREY, linewidth=0.8)
    shuffled.set(title="Held-out importance", xlabel="Area lost when shuffled (± SD over folds)")
    figure.legend(loc="outside lower center")
    return figure


def chance_figure(results: HitScores) -> Figure:
    popular = len(results.popularity) > 0
    rows: pd.DataFrame = results.popularity if popular else results.labels
    rows = rows.sort_values("lift", ascending=False, kind="stable")
    rows = (rows if popular else rows.drop_duplicates("label")).head(_ROWS)
    names = rows["label"] + ", " + rows["features"].map(words)
    figure, (axes,), places = _named_rows(list(names), panels=1)
    axes.set(xlabel="Min-F, with its 95% interval", xlim=(0, 1))
    axes.set_title(f"{'Popularity' if popular else 'Labels'}: the scores furthest above chance")
    axes.hlines(places, rows["ci_low"], rows["ci_high"], color=_BLUE, zorder=1)
    for found, face, name in ((True, _BLUE, "passes"), (False, "white", "fails")):
        if (chosen := rows["found"].to_numpy() == found).any():
            label = f"{name} the permutation test"
            axes.plot(rows["min_f"][chosen], places[chosen], "o", c=_BLUE, mfc=face, label=label)
    axes.plot(rows["chance"], places, "|", c=_RED, markersize=11, markeredgewidth=2, label="chance")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _named_rows(names: list[str], *, panels: int) -> tuple[Figure, list[Axes], np.ndarray]:
    figure, places = new_figure(7.0, 1.4 + 0.24 * len(names)), np.arange(len(names))
    (axes,) = figure.subplots(1, panels, sharey=True, squeeze=False)
    cut = [name if len(name) <= _LETTERS else f"{name[: _LETTERS - 3]}..." for name in names]
    axes[0].set(yticks=places, yticklabels=cut, ylim=(len(names) - 0.4, -0.6))
    return figure, list(axes), places
