"""The generated results page."""

import re
from collections.abc import Mapping
from math import isnan
from pathlib import Path

from memorability.core.tables import bullets, escape_markdown
from memorability.report.contents import Item, contents, has_recipe
from memorability.report.results import Results
from memorability.study.measures.labels import best_in_both
from memorability.study.notes import study_notes
from memorability.study.params.study import BEST
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION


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
        bullets(_findings(results)),
        _introduction(results),
        bullets(notes),
        _table_of_contents([*own, *others]),
    ]
    return "\n".join(filter(None, parts + own + others))


def _findings(results: Results) -> list[str]:
    """A sentence for each target, and others as the study's data allow."""
    params, sentences = results.params, []
    if params.data.trials:
        halves = results.consistency.set_index("measure")["value"]["split_half"]
        sentences.append(
            "Two random halves of the listeners' answers agree on which clips are remembered, "
            f"with a Spearman rank correlation of {halves:.2f}."
        )
    for name in params.recommended:
        apart = "; this is another target than the paper's" * bool(results.paper and name != BEST)
        sentences.append(f"{_claim(results, name, 'the recommended model')}{apart}.")
    if rival := has_recipe(params) and params.recommended and params.rival_of(BEST):
        published = results.paper.get("experiments", {}).get(rival, {}).get("spearman")
        stand_ins = ", here with stand-ins" * bool(results.stand_ins(rival))
        recipe = f"the paper's recipe ({results.runs[rival].method}{stand_ins})"
        beside = f"; the paper reports {published:.2f}" if published else ""
        sentences.append(f"{_claim(results, rival, recipe)}{beside}.")
    if params.data.first_hearings:
        clips, (stay, top) = results.clips, best_in_both(results.clips)
        sentences.append(
            f"Listeners also call {clips[FALSE_ALARMS].mean():.0%} of first hearings a repeat, and "
            f"once these false alarms are subtracted, {stay} of the {top} clips with the best "
            f"score are among the {top} best by {RECOGNITION}."
        )
    return sentences


def _claim(results: Results, name: str, model: str) -> str:
    score, label = results.judge(name), results.params.target_of(name).label
    if isnan(score.value):
        return f"On {label}, {model} predicts the same for every clip"
    if not score.is_told:
        count = results.groups[results.predictions[name]["clip_id"]].nunique()
        return (
            f"There are too few artists or other groups of clips ({count}) to tell how well "
            f"{model} predicts {label}"
        )
    figure = (
        f"a Spearman of {score.value:z.2f} (95% interval {score.low:z.2f} to {score.high:z.2f})"
    )
    if score.low > 0:
        return f"On held-out clips {model} predicts {label} at {figure}"
    return f"On {label}, {model} cannot be told from noise, at {figure}"


def _table_of_contents(sections: list[str]) -> str:
    """The anchors are those that GitHub gives to headings."""
    titles = [section.partition("\n")[0].lstrip("# ") for section in sections]
    anchors = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]
    return "## Contents\n\n" + "".join(map("- [{}](#{})\n".format, titles, anchors))


def _introduction(results: Results) -> str:
    params = results.params
    text = (
        f"The workflow writes this page; do not edit it. {results.n()} of the manifest's "
        f"{len(results.clips)} clips have audio features. All models share {params.cv.folds} "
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
        body = results.tables[f"{item.name}.md"].read_text(encoding="utf-8")
    return f"## {numbered[0].upper()}{numbered[1:]}\n\n{item.caption}\n{body}"


def nested(page: str, folder: str) -> str:
    """Another page as a section of this one: headings one level down, links from here."""
    page = re.sub(r"^#", "##", page, flags=re.MULTILINE)
    return re.sub(r"(?<!\\)\]\((?!https?:|#)", f"]({folder}/", page)
