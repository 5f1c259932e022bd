"""The generated results page."""

import re
from collections.abc import Mapping
from pathlib import Path

from memorability.core.tables import escape_markdown
from memorability.report.contents import Item, contents, has_recipe
from memorability.report.findings import findings
from memorability.report.results import Results
from memorability.study.notes import study_notes


def results_page(results: Results, sections: Mapping[str, Path]) -> str:
    """`sections` are other pages, by their folder as seen from this one."""
    absent = {item: results.why_absent(item) for item in contents(results.params)}
    own = [_section(item, results) for item, why in absent.items() if not why]
    others = [nested(file.read_text(encoding="utf-8"), folder) for folder, file in sections.items()]
    unexplained = [name for name in results.params.explain.also if name not in results.more_shap]
    notes = [*study_notes(results.params), *dict.fromkeys(filter(None, absent.values()))]
    notes += [f"Too weak to explain: {', '.join(unexplained)}."] * bool(unexplained)
    parts = [
        f"# Results: {escape_markdown(results.params.data.name)}\n",
        # A reproduction opens with what came back, and any other study with its own table.
        *([] if results.paper else [own.pop(0), "## Findings\n"]),
        "".join(f"- {sentence}\n" for sentence in findings(results)),
        _introduction(results),
        "".join(f"- {escape_markdown(note)}\n" for note in notes),
        _table_of_contents([*own, *others]),
    ]
    return "\n".join(filter(None, parts + own + others))


def _table_of_contents(sections: list[str]) -> str:
    """The anchors are those that GitHub gives to headings."""
    titles = [section.partition("\n")[0].lstrip("# ") for section in sections]
    anchors = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]
    return "## Contents\n\n" + "".join(map("- [{}](#{})\n".format, titles, anchors))


def _introduction(results: Results) -> str:
    params = results.params
    text = (
        f"The workflow writes this page; do not edit it. {results.n} of the manifest's "
        f"{len(results.entries)} clips have audio features. All models share {params.cv.folds} "
        f"shuffled folds, drawn {params.cv.repeats} times from seed {params.seed}. Each table is "
        "also in [tables](tables) as CSV and LaTeX, and each figure in [figures](figures) as PDF.\n"
    )
    if results.paper:
        source = escape_markdown(results.paper["source"])
        text += f"\nThe trials and the columns marked as the paper's are from {source}.\n"
    return text


def _section(item: Item, results: Results) -> str:
    title = item.title.format(target=escape_markdown(results.target.label))
    numbered = f"{item.number}: {title}" if item.number and has_recipe(results.params) else title
    body = f"![{item.name}](figures/{item.name}.png)\n"
    if item.kind == "tables":
        file = next(one for one in results.files.tables if one.name == f"{item.name}.md")
        body = file.read_text(encoding="utf-8")
    return f"## {numbered[0].upper()}{numbered[1:]}\n\n{item.caption}\n{body}"


def nested(page: str, folder: str) -> str:
    """Another page as a section of this one: headings one level down, links from here."""
    page = re.sub(r"^#", "##", page, flags=re.MULTILINE)
    return re.sub(r"(?<!\\)\]\((?!https?:|#)", f"]({folder}/", page)
