"""Draw every figure that the study's data allow."""

from pathlib import Path

import matplotlib as mpl
import pandas as pd

from memorability.data.frames import read_csv
from memorability.data.study import study_entries, study_trials
from memorability.data.trials import read_schedule
from memorability.files import read_json
from memorability.graph import paths
from memorability.graph.analysis import figure_names
from memorability.params.runs import resolve
from memorability.params.study import BEST, Params
from memorability.report import model_figures, study_figures
from memorability.report.style import save_figure
from memorability.stages import inputs


def run(params: Params) -> None:
    mpl.use("agg")  # shap draws through pyplot, which would look for a display
    entries = study_entries(params)
    trials = pd.DataFrame(study_trials(params, entries))
    schedule = params.data.schedule and pd.DataFrame(read_schedule(Path(params.data.schedule)))
    explained = (
        read_csv(Path(paths.SHAP)),
        list(inputs.read_table("shap")["feature"]),
        resolve(params, params.explain.experiment).components,
    )
    reliability = inputs.read_reliability(params)
    drawers = {
        "figure1": lambda: study_figures.timeline(schedule),
        "figure2": lambda: study_figures.clips(pd.DataFrame(entries), inputs.read_clips()["score"]),
        "figure3": lambda: study_figures.terms(trials),
        "figure4": lambda: study_figures.forgetting(
            trials, schedule if params.data.schedule else None
        ),
        "figure5": lambda: model_figures.shap_summary(*explained),
        "shap_dependence": lambda: model_figures.shap_dependence(*explained),
        "comparison": lambda: model_figures.comparison(inputs.read_table("table3")),
        "learning_curve": lambda: model_figures.learning_curve(
            _curve(), max(0, reliability) ** 0.5
        ),
    }
    for name in figure_names(params):
        save_figure(drawers[name], Path(paths.figure(name)))


def _curve() -> pd.DataFrame:
    """The partial training sets, then the full one from Table 3."""
    full = inputs.read_table("table3").set_index("experiment").loc[BEST]
    folds = inputs.read_predictions(BEST)["fold"].nunique()
    last = {
        "n_train": full["n"] * (1 - 1 / folds),
        "spearman": full["spearman"],
        "mse": full["mse"],
    }
    partial = pd.DataFrame(read_json(Path(paths.CHECKS))["learning_curve"])
    return pd.concat([partial, pd.DataFrame([last])])
