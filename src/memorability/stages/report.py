"""Write every table and figure that the study's data allow, and the page that shows them."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from memorability.core.files import write_json, write_text
from memorability.core.tables import write_table
from memorability.report.contents import contents
from memorability.report.page import results_page
from memorability.report.results import Results
from memorability.study.params.study import Params


def tables(*, written: list[Path], metrics: Path, params: Params, **files: Any) -> None:
    results = Results(params, **files)
    for item in contents(params):
        if item.kind == "tables":
            write_table(written[0].with_name(item.name), item.load().build(results))
    scores = {
        name: dict(zip(("spearman", "mse"), results.compared.scores[name], strict=True))
        for name in params.experiments
    }
    defined = {
        name: {metric: round(float(value), 6) for metric, value in own.items() if pd.notna(value)}
        for name, own in scores.items()
    }
    write_json(metrics, defined)


def figures(*, written: list[Path], params: Params, **files: Any) -> None:
    import matplotlib as mpl

    from memorability.core.style import save_figure

    mpl.use("agg")  # shap draws through pyplot, which would look for a display
    results = Results(params, **files)
    for item in contents(params):
        if item.kind == "figures":
            save_figure(partial(item.load().build, results), written[0].with_name(item.name))


def page(*, page: Path, sections: list[Path], params: Params, **files: Any) -> None:
    nested = {file.parent.relative_to(page.parent).as_posix(): file for file in sections}
    write_text(page, results_page(Results(params, **files), nested))
