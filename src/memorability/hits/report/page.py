"""One data set's pages, with Tables 10.1 and 10.2 beside the chapter's values."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.core.files import write_text
from memorability.core.style import save_figure
from memorability.core.tables import escape_markdown, to_markdown, write_table
from memorability.errors import InputError
from memorability.hits.names import ALPHA, LEVELS, POPULARITY, SMALLEST_SUBSET
from memorability.hits.recipes import viewed_clips
from memorability.hits.report import figures, verdict
from memorability.hits.results import ABSENT, WORDS, HitScores, musical, words
from memorability.models.evaluation.metrics import correlation
from memorability.study.measures.labels import scores
from memorability.study.params.hits import CatalogueSpec, Protocol
from memorability.study.trials import read_trials

# From Pachet's "Hit Song Science" (Music Data Mining, chapter 10).
# Table 10.1: labels by their gain over the oracle, in min-F points.
GAINS = (50, 40, 30, 20, 10, 0)
LABELS_BY_GAIN = {"specific": (8, 12, 43, 111, 330, 128), "generic": (0, 15, 20, 79, 360, 158)}
# Table 10.2: min-F (%) for low, medium and high popularity.
POPULARITY_MIN_F = {
    "generic": (36, 36, 4),
    "specific": (35, 34, 3),
    "corrected_specific": (31, 38, 3),
    "human": (41, 37, 3),
    "dummy": (32, 28, 3),
    "oracle": (27, 22, 3),
}
_BEST_LABELS, _BEST_FEATURES, _FEWEST_CLIPS = 10, 20, 10
_SHOWN = ["label", "features", "min_f", "ci_low", "ci_high", "chance", "oracle", "auc", "p_value"]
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


def write_report(
    name: str, dataset: CatalogueSpec, protocol: Protocol, folder: Path, parts: dict[str, list[str]]
) -> None:
    """`parts` says what each extractor of the main study is made of, stand-ins included."""
    results = HitScores.read(folder)
    views = _memorability_and_views(dataset) if dataset.trials else None
    if views is not None:
        write_table(folder / "memorability", views)
    write_table(folder / "table10_1", gains := gains_table(results))
    write_table(folder / "table10_2", popularity := _popularity_table(results), decimals=1)
    why = figures.features_figure if results.explains else figures.chance_figure
    save_figure(lambda: why(results), folder / "verdict")
    save_figure(lambda: figures.ranked_figure(results), folder / "figure10_3")
    save_figure(lambda: figures.cumulated_figure(results), folder / "figure10_4")
    save_figure(lambda: figures.gain_figure(results), folder / "figure10_5")
    opening = list(_opening(name, results, parts))
    page = [
        "\n".join(f"- {escape_markdown(line)}" for line in verdict.findings(results, views)),
        *(_forecast(results) if results.summary["forecast"] else []),
        "## Data and method",
        escape_markdown(" ".join(_data(dataset, results))),
        f"Scores are means over {protocol.splits} balanced halvings (seed {protocol.seed}), with "
        "95% intervals, which are empty where there are too few artists to tell. Chance is the "
        "min-F of the same predictions given to titles at random. "
        f"P-values come from {protocol.permutations:,} permutations a halving, and are corrected "
        f"for all {len(results.labels)} pairs of label and feature set. A label is found at "
        f"p ≤ {ALPHA}. This page is generated from the files beside it.",
        "## Table 10.1: labels by gain over the oracle",
        "Each column counts the labels whose gain, in min-F points, is from its number up to the "
        "next. The chapter's rows are for its own 632 labels and 32,978 titles.",
        to_markdown(gains),
        "## Table 10.2: min-F (%) for popularity",
        "The chapter's three levels were unequal, so compare each value with its own oracle.",
        to_markdown(popularity, decimals=1),
        *_evidence(results),
        "## Figures 10.3 to 10.5",
        "![Figure 10.3: labels ranked by min-F](figure10_3.png)",
        "![Figure 10.4: cumulated distribution of min-F](figure10_4.png)",
        "![Figure 10.5: gain over the oracle against training size](figure10_5.png)",
    ]
    link = "[All tables and figures, and the method](README.md)"
    for file, blocks in {"README.md": page, "summary.md": [link]}.items():
        write_text(folder / file, "\n\n".join(map(str.strip, opening + blocks)) + "\n")


def _opening(name: str, results: HitScores, parts: dict[str, list[str]]) -> Iterator[str]:
    yield f"# Hit Song Science: {escape_markdown(name)}"
    for line in verdict.short(results):
        bold = "**" if line == verdict.headline(results) else ""
        yield bold + escape_markdown(line) + bold
    yield "![What the verdict rests on](verdict.png)"
    for extractor, used in parts.items():
        if used:
            yield escape_markdown(f"The {extractor} set ({'; '.join(used)}) is among those tested.")


def _forecast(results: HitScores) -> list[str]:
    forecast, titles = results.summary["forecast"], results.held_out
    doubt = "**There is no evidence that anything does, so these values may be noise.** "
    duets = forecast["duets_across_folds"]
    steps = (5 * titles["probability"]).astype(int).clip(upper=4)
    bands = titles.groupby(steps.map(lambda step: f"{step / 5:.1f} to {(step + 1) / 5:.1f}"))
    calibration = {
        "titles": bands.size(),
        "mean_probability": bands["probability"].mean(),
        "share_of_hits": bands["hit"].mean(),
    }
    return [
        "## What tells hits from other titles",
        f"{'' if results.explains else doubt}One model of all the music's features gives "
        f"an area under the ROC curve of {forecast['auc']:.2f} over five folds. Importance is how "
        "much of that is lost when a feature is shuffled among held-out titles; features that "
        "repeat each other share it. The last two columns are for the feature alone. "
        "importance.csv has all rows.",
        _in_words(results.importance.head(_BEST_FEATURES)),
        "## Held-out probabilities",
        "held_out.csv gives each title's probability of being a hit, from a model that saw neither "
        "it nor its group. Where probabilities are calibrated, the last two columns agree."
        + (
            f" {duets:,} duets have a guest whose other titles lie in another fold."
            if duets
            else ""
        ),
        to_markdown(pd.DataFrame(calibration).reset_index(), decimals=2),
    ]


def _data(dataset: CatalogueSpec, results: HitScores) -> Iterator[str]:
    summary = results.summary
    yield _CREDITS.get(dataset.source, "")
    yield f"Titles: {summary['titles']:,}. Labels scored: {results.labels['label'].nunique()}."
    if rare := len(summary["too_rare"]):
        cause = f"for a training subset under {SMALLEST_SUBSET} titles"
        yield f"Labels left out, {cause}: {rare}, listed in summary.json."
    sizes = "; ".join(f"{words(name)}, {size}" for name, size in summary["features"].items())
    yield f"Values in each feature set: {sizes}."
    yield "The specific set is our stand-in for Sony's, which is private."
    if columns := "; ".join(map(", ".join, summary["columns"].items())):
        yield f"Columns: {columns}."


def _evidence(results: HitScores) -> list[str]:
    best = musical(results.others).sort_values("lift", ascending=False, kind="stable")
    best = best.drop_duplicates("label").head(_BEST_LABELS)
    sections = {
        "Popularity against chance": results.popularity[_SHOWN],
        "The earlier claim: high popularity by area under the ROC curve": results.claim,
        "The other labels furthest above chance": best[_SHOWN],
    }
    return [f"## {title}\n\n{_in_words(rows)}" for title, rows in sections.items() if len(rows)]


def _in_words(rows: pd.DataFrame) -> str:
    """A column of whole numbers, such as p-values that are all 1, keeps its decimals."""
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("number"), float))
    return to_markdown(rows.assign(features=rows["features"].map(words)), decimals=3)


def gains_table(results: HitScores) -> pd.DataFrame:
    """Table 10.1. A column holds the gains from its number up to the next."""
    columns, edges = [*map(str, GAINS), "below 0"], [-np.inf, *reversed(GAINS), np.inf]
    rows: list[list[object]] = []
    for name in ("specific", "generic", "supplied", *results.extracted, "lyrics", "dummy"):
        if name in results.by_set:
            counts, _ = np.histogram(results.by_set[name]["gain"], edges)
            rows.append([words(name), "ours", *counts[::-1].tolist()])
        elif name in LABELS_BY_GAIN:
            rows.append([words(name), "ours", *[ABSENT] * len(columns)])
        if name in LABELS_BY_GAIN:
            rows.append([name, "chapter", *LABELS_BY_GAIN[name], None])
    return pd.DataFrame(rows, columns=["features", "source", *columns], dtype=object)


def _popularity_table(results: HitScores) -> pd.DataFrame:
    """Table 10.2, min-F in percent, with a row a feature set."""
    scored = results.popularity
    ours = {(row.label, row.features): row.min_f for row in scored.itertuples()}
    ours |= {(row.label, "oracle"): row.oracle for row in scored.itertuples()}
    shown, rows = {*POPULARITY_MIN_F, *scored["features"]}, []
    for name in filter(shown.__contains__, [*results.extracted, *WORDS]):
        row: dict[str, object] = {"features": words(name)}
        chapter = POPULARITY_MIN_F.get(name, (None,) * len(LEVELS))
        for level, label, theirs in zip(LEVELS, POPULARITY, chapter, strict=True):
            row[level] = round(100 * ours[label, name], 1) if (label, name) in ours else ABSENT
            row[f"chapter_{level}"] = theirs
        rows.append(row)
    return pd.DataFrame(rows, dtype=object)


def _memorability_and_views(dataset: CatalogueSpec) -> pd.DataFrame:
    """One row: Spearman's correlation, its 95% interval and its two-sided p-value."""
    views = {entry.clip_id: entry.views for entry in viewed_clips(dataset).values()}
    clips = scores(pd.DataFrame(read_trials(Path(str(dataset.trials)), known=views)))
    pairs = np.array([clips["score"], clips["clip_id"].map(views)])
    if len(clips) < _FEWEST_CLIPS or not np.ptp(pairs, axis=1).all():
        cause = f"a correlation needs {_FEWEST_CLIPS} clips whose scores and views differ"
        raise InputError(f"{dataset.trials}: {cause}")
    columns = ["n", "spearman", "ci_low", "ci_high", "p_value"]
    return pd.DataFrame([(len(clips), *correlation(*pairs))], columns=columns).round(4)
