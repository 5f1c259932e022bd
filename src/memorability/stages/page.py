"""Write results/README.md, which shows every table and figure."""

from pathlib import Path

from memorability.data.study import study_entries
from memorability.files import read_json, write_text
from memorability.graph import paths
from memorability.graph.analysis import figure_names, table_names
from memorability.params.study import Params
from memorability.report.page import nested, readable_comparison, with_footnotes
from memorability.report.tables import escape_markdown
from memorability.stages.inputs import read_table

TITLES = {
    "table3": "Table 3: predicting memorability",
    "comparison": "Table 3 as a figure",
    "table4": "Table 4: the number of selected features",
    "best": "The recommended model",
    "learning_curve": "Its learning curve",
    "audit": "Audit of the paper's protocol",
    "table2": "Table 2: the handcrafted features",
    "figure5": "Figure 5: SHAP summary",
    "shap_dependence": "SHAP dependence",
    "shap": "SHAP values",
    "figure1": "Figure 1: the memory game",
    "table1": "Table 1: repeat intervals",
    "figure2": "Figure 2: the clips",
    "consistency": "Consistency of the labels",
    "figure3": "Figure 3: scores at three intervals",
    "figure4": "Figure 4: forgetting",
}


def run(params: Params, *other_pages: str) -> None:
    parts = [f"# Results: {escape_markdown(params.data.name)}\n", _introduction(params)]
    tables, figures = table_names(params), figure_names(params)
    for name, title in TITLES.items():
        if name in tables + figures:
            caption = Path(paths.caption(name)).read_text(encoding="utf-8")
            body = _table(name) if name in tables else f"![{title}](figures/{name}.png)\n"
            parts += [f"## {title}\n", caption, body]
    for page in map(Path, other_pages):
        folder = page.parent.relative_to("results").as_posix()
        parts.append(nested(page.read_text(encoding="utf-8"), folder))
    write_text(Path(paths.PAGE), "\n".join(parts))


def _introduction(params: Params) -> str:
    used, listed = read_table("table3")["n"].iloc[0], len(study_entries(params))
    text = (
        f"The workflow writes this page; do not edit it. {used} of the manifest's {listed} clips "
        f"have audio features. All models share {params.cv.folds} shuffled folds, drawn "
        f"{params.cv.repeats} times from seed {params.seed}. Each table is also in "
        "[tables](tables) as CSV and LaTeX, and each figure in [figures](figures) as PDF.\n"
    )
    if params.data.paper:
        source = escape_markdown(read_json(Path(params.data.paper))["source"])
        text += f"\nThe trials and the columns marked as the paper's are from {source}.\n"
    return text


def _table(name: str) -> str:
    table = read_table(name)
    if name in ("table3", "table4"):
        table = readable_comparison(table, with_k=name == "table4")
    if name == "table1":
        table = table.convert_dtypes()
    return with_footnotes(table)
