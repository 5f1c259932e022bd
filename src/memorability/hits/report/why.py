"""The verdict's figure: what tells hits from other titles, or else what came nearest."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from memorability.core.style import COLOURS, new_figure
from memorability.hits.report.results import Results, words

_ROWS, _LETTERS = 10, 52
_BLUE, _RED, _GREY = COLOURS[0], COLOURS[1], COLOURS[-1]


def verdict_figure(results: Results) -> Figure:
    return _features_figure(results) if results.explains else _chance_figure(results)


def _features_figure(results: Results) -> Figure:
    table = results.importance
    best_alone = table.index == table["auc_alone"].idxmax()
    rows = table[(table.index < _ROWS) | best_alone]
    figure = _figure(len(rows))
    alone, shuffled = figure.subplots(1, 2, sharey=True)
    places = _label_rows(
        alone, [results.feature_name(*row) for row in rows[["features", "feature"]].to_numpy()]
    )
    alone.barh(places, rows["auc_alone"] - 0.5, left=0.5, color=_BLUE, height=0.6)
    together = results.summary["forecast"]["auc"]
    alone.axvline(
        together, color=_RED, linestyle="--", label=f"all features together: {together:.2f}"
    )
    alone.axvline(0.5, color=_GREY, linewidth=0.8)
    alone.set(title="Each feature alone", xlabel="Area under the ROC curve (chance: 0.5)")
    alone.set_xlim(min(0.5, rows["auc_alone"].min()) - 0.01, 1.01)
    shuffled.barh(
        places,
        rows["importance"],
        xerr=rows["importance_sd"],
        color=_BLUE,
        ecolor=_GREY,
        height=0.6,
    )
    shuffled.axvline(0, color=_GREY, linewidth=0.8)
    shuffled.set(title="Held-out importance", xlabel="Area lost when shuffled (± SD over folds)")
    figure.legend(loc="outside lower center")
    return figure


def _chance_figure(results: Results) -> Figure:
    popular = len(results.popularity) > 0
    rows: pd.DataFrame = results.popularity if popular else results.labels
    rows = rows.sort_values("lift", ascending=False, kind="stable")
    rows = (rows if popular else rows.drop_duplicates("label")).head(_ROWS)
    figure = _figure(len(rows))
    axes = figure.add_subplot(xlabel="Min-F, with its 95% interval", xlim=(0, 1))
    axes.set_title(f"{'Popularity' if popular else 'Labels'}: the scores furthest above chance")
    places = _label_rows(
        axes, [f"{row.label}, {words(str(row.features))}" for row in rows.itertuples()]
    )
    axes.hlines(places, rows["ci_low"], rows["ci_high"], color=_BLUE, zorder=1)
    for found, face, name in ((True, _BLUE, "passes"), (False, "white", "fails")):
        if (chosen := rows["found"].to_numpy() == found).any():
            label = f"{name} the permutation test"
            axes.plot(rows["min_f"][chosen], places[chosen], "o", c=_BLUE, mfc=face, label=label)
    axes.plot(
        rows["chance"], places, "|", color=_RED, markersize=11, markeredgewidth=2, label="chance"
    )
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _figure(rows: int) -> Figure:
    return new_figure(7.0, 1.4 + 0.24 * rows)


def _label_rows(axes: Axes, names: list[str]) -> np.ndarray:
    places = np.arange(len(names))
    axes.set_yticks(
        places, [name if len(name) <= _LETTERS else f"{name[: _LETTERS - 3]}..." for name in names]
    )
    axes.set_ylim(len(names) - 0.4, -0.6)
    return places
