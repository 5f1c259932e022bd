"""How well the models predict."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from memorability.core.style import COLOURS, footnote, new_figure, new_panels
from memorability.models.evaluation.chances import chance_above, fit_chances
from memorability.models.evaluation.metrics import mean_scores
from memorability.report.results import Results

EDGES = np.array([0.5, 0.55, 0.65, 0.75, 0.85, 1])
# A large study's folds give millions of pairs, and a sample of clips shows as much.
_MOST_CLIPS_A_FOLD = 100
_FEWEST_PAIRS = 20


def comparison(results: Results) -> Figure:
    """Table 3 as a figure."""
    table3 = results.table("table3")
    figure = new_figure(9, 1.6 + 0.28 * len(table3))
    left, right = figure.subplots(1, 2, sharey=True)
    rows = np.arange(len(table3))
    for axes, metric, low, high, label in [
        (left, "spearman", "ci_low", "ci_high", "Spearman (higher is better)"),
        (right, "mse", "mse_low", "mse_high", "MSE (lower is better)"),
    ]:
        axes.hlines(rows, table3[low], table3[high])
        axes.plot(table3[metric], rows, "o", label="held-out clips, with 95% interval")
        if table3[f"paper_{metric}"].notna().any():
            axes.plot(table3[f"paper_{metric}"], rows, "x", color=COLOURS[1], label="paper")
        axes.set_xlabel(label)
    figure.suptitle(f"Predicting {results.target.label}", x=0.01, ha="left", size=10)
    left.axvline(0, color="grey", linewidth=0.6)
    right.axvline(table3.set_index("experiment")["mse"]["mean"], color="grey", linewidth=0.6)
    methods, notes = results.marked(table3)
    left.set_yticks(rows, methods)
    left.invert_yaxis()
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    footnote(figure, " ".join(notes))
    return figure


def learning_curve(results: Results) -> Figure:
    """The recommended model against the number of training clips, up to all of a fold's."""
    figure, panels = new_panels(len(results.params.recommended), height=2.8)
    for axes, name in zip(panels, results.params.recommended, strict=True):
        predictions, target = results.predictions[name], results.params.target_of(name)
        n_train = results.n(name) * (1 - 1 / results.params.cv.folds)
        curve = pd.DataFrame(results.checks[name]["learning_curve"], dtype=float)
        curve.loc[len(curve)] = [n_train, *mean_scores(predictions)]
        axes.plot(curve["n_train"], curve["spearman"], "o-")
        axes.set(title=target.label, xlabel="Training clips", xlim=(0, None))
        axes.set(ylabel="Spearman", ylim=(min(0, *curve["spearman"]), 1))
        if (ceiling := results.ceiling(target.name)) > 0:
            axes.axhline(ceiling, color="grey", linestyle="--", label="noise ceiling")
            axes.legend()
    return figure


def calibration(results: Results) -> Figure:
    """Whether the chances that `compare` gives come true, on pairs of held-out clips."""
    names = results.params.recommended
    figure, panels = new_panels(len(names))
    for axes, name in zip(panels, names, strict=True):
        bins = calibrated(results.predictions[name], results.groups)
        bins = bins[bins["pairs"] >= _FEWEST_PAIRS]
        axes.plot([0.5, 1], [0.5, 1], color="grey", linestyle="--", linewidth=1)
        axes.plot(bins["given"], bins["won"], "o-")
        for row in bins.itertuples():
            place: dict = {"xytext": (5, -11), "textcoords": "offset points", "size": 7}
            axes.annotate(f"{row.pairs:,}", (row.given, row.won), **place)
        axes.set(title=results.params.target_of(name).label, xlim=(0.47, 1))
        axes.set(xlabel="Chance given to the favourite", ylabel="How often it won")
        axes.set_ylim(min([0.5, *bins["won"]]) - 0.05, 1.02)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def calibrated(predictions: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """For each band of chances: their mean, the share that came true, and the number of pairs."""
    pairs = []
    for _, repeat in predictions.groupby("repeat"):
        for fold, own in repeat.groupby("fold"):
            sharpness, doubt = fit_chances(repeat[repeat["fold"] != fold], groups)
            values = own[["y_pred", "y_true"]].to_numpy()[:_MOST_CLIPS_A_FOLD]
            first, second = np.triu_indices(len(values), 1)
            predicted, real = (values[first] - values[second]).T
            won = (1 + np.sign(predicted * real)) / 2
            given = chance_above(np.abs(predicted), sharpness, doubt=doubt)
            pairs.append(np.column_stack([given, won]))
    table = pd.DataFrame(np.concatenate(pairs), columns=["given", "won"])
    bands = table.groupby(np.digitize(table["given"], EDGES[1:-1]))
    return bands.mean().assign(pairs=bands.size())
