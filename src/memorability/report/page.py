"""The generated results page."""

import re
from collections.abc import Mapping
from pathlib import Path
from string import ascii_lowercase

import pandas as pd

from memorability.core.tables import escape_markdown, to_markdown
from memorability.report.contents import Item, contents
from memorability.report.findings import findings
from memorability.report.results import Results
from memorability.study.notes import study_notes


def results_page(results: Results, sections: Mapping[str, Path]) -> str:
    """`sections` are other pages, by their folder as seen from this one."""
    items, others = contents(results.params), []
    for folder, file in sections.items():
        others.append(nested(file.read_text(encoding="utf-8"), folder))
    label = escape_markdown(results.target.label)
    own = [
        f"## {item.title.format(target=label)}\n\n{item.caption}\n{_body(item, results)}"
        for item in items
    ]
    parts = [
        f"# Results: {escape_markdown(results.params.data.name)}\n",
        "".join(f"- {sentence}\n" for sentence in findings(results)),
        _introduction(results),
        _table_of_contents([*own, *others]),
    ]
    return "\n".join(parts + own + others)


def _table_of_contents(sections: list[str]) -> str:
    """The anchors are those that GitHub gives to headings."""
    titles = [section.partition("\n")[0].lstrip("# ") for section in sections]
    anchors = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]
    return "## Contents\n\n" + "".join(map("- [{}](#{})\n".format, titles, anchors))


def _introduction(results: Results) -> str:
    params, used = results.params, results.table("table3")["n"].iloc[0]
    text = (
        f"The workflow writes this page; do not edit it. {used} of the manifest's "
        f"{len(results.entries)} clips have audio features. All models share {params.cv.folds} "
        f"shuffled folds, drawn {params.cv.repeats} times from seed {params.seed}. Each table is "
        "also in [tables](tables) as CSV and LaTeX, and each figure in [figures](figures) as PDF.\n"
    )
    if results.paper:
        source = escape_markdown(results.paper["source"])
        text += f"\nThe trials and the columns marked as the paper's are from {source}.\n"
    if notes := study_notes(params):
        text += "\n" + "".join(f"- {escape_markdown(note)}\n" for note in notes)
    return text


def _body(item: Item, results: Results) -> str:
    """A table's module may have a function `readable`, which gives its form on this page."""
    if item.kind == "figures":
        return f"![{item.name}](figures/{item.name}.png)\n"
    readable = getattr(item.load(), "readable", lambda table: table)
    return with_footnotes(readable(results.table(item.name)))


def with_footnotes(table: pd.DataFrame) -> str:
    """A table whose long `components` cells become letters, spelt out below it."""
    if "components" not in table:
        return to_markdown(table)
    parts = list(table["components"].dropna().unique())
    if len(parts) == 1 and table["components"].notna().all():
        body = to_markdown(table.drop(columns="components"))
        return f"{body}\nParts: {escape_markdown(parts[0])}.\n"
    letters = {part: ascii_lowercase[i % 26] * (1 + i // 26) for i, part in enumerate(parts)}
    short = table.assign(components=table["components"].map(letters))
    notes = "".join(f"- ({letter}) {escape_markdown(part)}\n" for part, letter in letters.items())
    return f"{to_markdown(short.rename(columns={'components': 'parts'}))}\n{notes}"


def nested(page: str, folder: str) -> str:
    """Another page as a section of this one: headings one level down, links from here."""
    page = re.sub(r"^#", "##", page, flags=re.MULTILINE)
    return re.sub(r"(?<!\\)\]\((?!https?:|#)", f"]({folder}/", page)
