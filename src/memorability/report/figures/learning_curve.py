"""The recommended model's scores against the number of training clips, a column a target."""

import pandas as pd
from matplotlib.figure import Figure

from memorability.core.style import new_figure
from memorability.models.evaluation.metrics import mean_scores
from memorability.report.results import Results


def build(results: Results) -> Figure:
    names = results.params.recommended
    figure = new_figure(max(4.5, 3.2 * len(names)), 4.6)
    columns = figure.subplots(2, len(names), sharex=True, squeeze=False).T
    for (upper, lower), name in zip(columns, names, strict=True):
        curve, target = _curve(results, name), results.params.target_of(name)
        upper.plot(curve["n_train"], curve["spearman"], "o-")
        upper.set(title=target.label, ylabel="Spearman", ylim=(min(0, *curve["spearman"]), 1))
        lower.plot(curve["n_train"], curve["mse"], "o-")
        lower.set(xlabel="Training clips", ylabel="MSE", xlim=(0, None))
        if (reliability := results.reliability(target.name)) > 0:
            upper.axhline(reliability**0.5, color="grey", linestyle="--", label="noise ceiling")
            upper.legend(loc="upper left", bbox_to_anchor=(0, 0.9))
    return figure


def _curve(results: Results, name: str) -> pd.DataFrame:
    """The partial training sets, then the full one."""
    predictions = results.predictions[name]
    n_train = predictions["clip_id"].nunique() * (1 - 1 / results.params.cv.folds)
    curve = pd.DataFrame(results.checks[name]["learning_curve"])
    curve.loc[len(curve)] = [n_train, *mean_scores(predictions)]
    return curve
