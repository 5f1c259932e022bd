"""One data set's README.md."""

import pandas as pd

from memorability.core.tables import escape_markdown, to_markdown
from memorability.hits.names import ALPHA, SMALLEST_SUBSET
from memorability.hits.report import verdict
from memorability.hits.report.results import HitScores, musical, words
from memorability.hits.report.tables import (
    calibration_table,
    evidence_table,
    gains_table,
    importance_table,
    popularity_table,
)
from memorability.study.params.hits import CatalogueSpec, Protocol

_BEST_LABELS, _BEST_FEATURES = 10, 20
# What each extractor of the main study is made of, stand-ins included.
Parts = dict[str, list[str]]
_CREDITS = {
    "ytmm": "The 5 s clips of the YouTube Music Memorability data set (Tseng et al., ISMIR 2023). "
    "Popularity is each video's views, cut in thirds.",
    "fma": "The rock and hip-hop titles of the Free Music Archive data set (Defferrard et al., "
    "2017; metadata CC BY 4.0) that have Echo Nest features, which are the supplied set. "
    "Popularity is listens, cut in thirds, and a title's date is that of its upload. The other "
    "labels are tags, and genres by their FMA number.",
    "cal500": "CAL500, labelled by the annotators of Turnbull et al. (2008). The supplied set is "
    "the audio features of its Mulan release, whose labels slip by one row near row 220. We pair "
    "rows 241 to 480 with the next row's labels, and leave out the 62 rows round them.",
}


def summary_page(name: str, results: HitScores, parts: Parts) -> str:
    """What results/README.md shows of a data set."""
    return _joined(
        [*_opening(name, results, parts), "[All tables and figures, and the method](README.md)"]
    )


def page(
    name: str,
    dataset: CatalogueSpec,
    protocol: Protocol,
    results: HitScores,
    views: pd.DataFrame | None,
    parts: Parts,
) -> str:
    findings = verdict.findings(results, views)
    blocks = [
        *_opening(name, results, parts),
        "\n".join(f"- {escape_markdown(line)}" for line in findings),
        *_forecast(results),
        "## Data and method",
        *map(escape_markdown, _method(dataset, protocol, results)),
        "## Table 10.1: labels by gain over the oracle",
        "Each column counts the labels whose gain, in min-F points, is from its number up to the "
        "next. The chapter's rows are for its own 632 labels and 32,978 titles.",
        to_markdown(gains_table(results)),
        "## Table 10.2: min-F (%) for popularity",
        "The chapter's three levels were unequal, so compare each value with its own oracle.",
        to_markdown(popularity_table(results), decimals=1),
        *_evidence(results),
        "## Figures 10.3 to 10.5",
        "![Figure 10.3: labels ranked by min-F](figure10_3.png)",
        "![Figure 10.4: cumulated distribution of min-F](figure10_4.png)",
        "![Figure 10.5: gain over the oracle against training size](figure10_5.png)",
    ]
    return _joined(blocks)


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(block.strip() for block in blocks) + "\n"


def _opening(name: str, results: HitScores, parts: Parts) -> list[str]:
    headline = verdict.headline(results)
    return [
        f"# Hit Song Science: {escape_markdown(name)}",
        *(
            f"**{escape_markdown(line)}**" if line == headline else escape_markdown(line)
            for line in verdict.short(results)
        ),
        "![What the verdict rests on](verdict.png)",
        *(
            escape_markdown(f"The {extractor} set ({'; '.join(used)}) is among those tested.")
            for extractor, used in parts.items()
            if used
        ),
    ]


def _forecast(results: HitScores) -> list[str]:
    if not (forecast := results.summary["forecast"]):
        return []
    duets = forecast["duets_across_folds"]
    doubt = "**There is no evidence that anything does, so these values may be noise.** "
    doubt = "" if results.explains else doubt
    return [
        "## What tells hits from other titles",
        f"{doubt}One model of all the music's features gives "
        f"an area under the ROC curve of {forecast['auc']:.2f} over five folds. Importance is how "
        "much of that is lost when a feature is shuffled among held-out titles; features that "
        "repeat each other share it. The last two columns are for the feature alone. "
        "importance.csv has all rows.",
        to_markdown(importance_table(results, _BEST_FEATURES), decimals=3),
        "## Held-out probabilities",
        "held_out.csv gives each title's probability of being a hit, from a model that saw neither "
        "it nor its group. Where probabilities are calibrated, the last two columns agree."
        + f" {duets:,} duets have a guest whose other titles lie in another fold."
        * bool(duets),
        to_markdown(calibration_table(results), decimals=2),
    ]


def _method(dataset: CatalogueSpec, protocol: Protocol, results: HitScores) -> list[str]:
    summary = results.summary
    sizes = "; ".join(f"{words(name)}, {size}" for name, size in summary["features"].items())
    columns = "; ".join(f"{role}, {name}" for role, name in summary["columns"].items())
    data = [
        _CREDITS.get(dataset.source),
        f"Titles: {summary['titles']:,}. Labels scored: {results.labels['label'].nunique()}.",
        summary["too_rare"]
        and f"Labels left out, for a training subset under {SMALLEST_SUBSET} titles: "
        f"{len(summary['too_rare'])}, listed in summary.json.",
        f"Values in each feature set: {sizes}.",
        "The specific set is our stand-in for Sony's, which is private.",
        columns and f"Columns: {columns}.",
    ]
    return [
        " ".join(filter(None, data)),
        f"Scores are means over {protocol.splits} balanced halvings (seed {protocol.seed}), with "
        "95% intervals, which are empty where there are too few artists to tell. Chance is the "
        "min-F of the same predictions given to titles at random. "
        f"P-values come from {protocol.permutations:,} permutations a halving, and are corrected "
        f"for all {len(results.labels)} pairs of label and feature set. A label is found at "
        f"p ≤ {ALPHA}. This page is generated from the files beside it.",
    ]


def _evidence(results: HitScores) -> list[str]:
    others = musical(results.others)
    best = others.sort_values("lift", ascending=False, kind="stable").drop_duplicates("label")
    sections = {
        "Popularity against chance": results.popularity,
        "The earlier claim: high popularity by area under the ROC curve": results.claim,
        "The other labels furthest above chance": best.head(_BEST_LABELS),
    }
    return [
        f"## {title}\n\n{to_markdown(evidence_table(rows), decimals=3)}"
        for title, rows in sections.items()
        if len(rows)
    ]
