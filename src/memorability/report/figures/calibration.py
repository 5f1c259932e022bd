"""Whether the chances that `compare` gives come true, on pairs of held-out clips."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from memorability.core.style import new_figure
from memorability.models.evaluation.chances import chance_above, fit_sharpness
from memorability.report.results import Results

EDGES = np.array([0.5, 0.55, 0.65, 0.75, 0.85, 1])
# A large study's folds give millions of pairs, and a sample of clips shows as much.
_MOST_CLIPS_A_FOLD = 100
_FEWEST_PAIRS = 20


def build(results: Results) -> Figure:
    names = results.params.recommended
    figure = new_figure(max(4, 3.1 * len(names)), 3.4)
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        bins = calibration(results.predictions[name]).query(f"pairs >= {_FEWEST_PAIRS}")
        axes.plot([0.5, 1], [0.5, 1], color="grey", linestyle="--", linewidth=1)
        axes.plot(bins["given"], bins["won"], "o-")
        for row in bins.itertuples():
            place = {"xytext": (5, -11), "textcoords": "offset points", "size": 7}
            axes.annotate(f"{row.pairs:,}", (row.given, row.won), **place)
        axes.set(title=results.params.target_of(name).label, xlim=(0.47, 1))
        axes.set(xlabel="Chance given to the favourite", ylabel="How often it won")
        axes.set_ylim(min([0.5, *bins["won"]]) - 0.05, 1.02)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def calibration(predictions: pd.DataFrame) -> pd.DataFrame:
    """For each band of chances: their mean, the share that came true, and the number of pairs."""
    pairs = []
    for _, repeat in predictions.groupby("repeat"):
        for fold, own in repeat.groupby("fold"):
            sharpness = fit_sharpness(repeat[repeat["fold"] != fold])
            values = own[["y_pred", "y_true"]].to_numpy()[:_MOST_CLIPS_A_FOLD]
            first, second = np.triu_indices(len(values), 1)
            predicted, real = (values[first] - values[second]).T
            won = (1 + np.sign(predicted * real)) / 2
            pairs.append(np.column_stack([chance_above(np.abs(predicted), sharpness), won]))
    table = pd.DataFrame(np.concatenate(pairs), columns=["given", "won"])
    bands = table.groupby(np.digitize(table["given"], EDGES[1:-1]))
    return bands.mean().assign(pairs=bands.size())
