"""Write every table and figure that the study's data allow, and the page that shows them."""

from functools import partial
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import pandas as pd

from memorability.core.files import write_json, write_text
from memorability.core.tables import Noted, write_table
from memorability.models.evaluation.metrics import mean_scores
from memorability.report.contents import Item, contents
from memorability.report.page import results_page
from memorability.report.results import Forms, Results
from memorability.study.params.study import Params


def tables(*, written: list[Path], metrics: Path, params: Params, **files: Any) -> None:
    results = Results(params, **files)
    for item in contents(params):
        if item.kind == "tables":
            why = results.why_absent(item)
            built = pd.DataFrame({"note": [why]}) if why else item.build(results)
            data, shown, printed = built if isinstance(built, Forms) else Forms(built, built)
            stem = written[0].with_name(item.name)
            write_table(stem, data, shown=_with_footnotes(shown), printed=printed)
    scores = {
        name: pd.Series(mean_scores(results.predictions[name]), ["spearman", "mse"])
        for name in params.experiments
    }
    write_json(metrics, {name: own.dropna().round(6).to_dict() for name, own in scores.items()})


def _with_footnotes(table: pd.DataFrame) -> Noted:
    """A table whose long `components` cells become letters, spelt out below it."""
    if "components" not in table:
        return Noted(table)
    components = table["components"].mask(table["components"] == "")
    parts = list(components.dropna().unique())
    if len(parts) == 1 and components.notna().all():
        return Noted(table.drop(columns="components"), [f"Parts: {parts[0]}."])
    letters = {part: ascii_lowercase[i % 26] * (1 + i // 26) for i, part in enumerate(parts)}
    short = table.assign(components=components.map(letters)).rename(columns={"components": "parts"})
    return Noted(short, [f"({letter}) {part}" for part, letter in letters.items()])


def figures(*, written: list[Path], params: Params, **files: Any) -> None:
    from memorability.core.style import new_figure, save_figure

    def draw(item: Item) -> Any:
        if why := results.why_absent(item):
            return new_figure(5, 0.5).suptitle(why).figure
        return item.build(results)

    results = Results(params, **files)
    for item in contents(params):
        if item.kind == "figures":
            save_figure(partial(draw, item), written[0].with_name(item.name))


def page(*, page: Path, sections: list[Path], params: Params, **files: Any) -> None:
    nested = {file.parent.relative_to(page.parent).as_posix(): file for file in sections}
    write_text(page, results_page(Results(params, **files), nested))
