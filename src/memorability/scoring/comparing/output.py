"""A comparison as text for people, or as JSON."""

import json
import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from memorability.scoring import wording
from memorability.scoring.comparing import verdict
from memorability.scoring.comparing.results import Candidate, Comparison
from memorability.scoring.comparing.verdict import percent
from memorability.scoring.model import Model
from memorability.scoring.output import WIDTH, aligned

# A table of pairs that is any wider cannot be read.
MOST_PAIRED = 10


def as_json(comparison: Comparison) -> str:
    return json.dumps([asdict(one) for one in comparison], indent=1)


def headline(comparison: Comparison, model: Model, files: Sequence[Path] = ()) -> str:
    """`files` are those that were typed. One folder can go into the command for a test."""
    text = _filled(f"{comparison.headline}. {comparison.verdict}")
    if not verdict.needs_listeners(comparison, model):
        return text
    folder = shlex.quote(str(files[0])) if len(files) == 1 and files[0].is_dir() else "FOLDER"
    return f"{text}\nListeners can settle it: memorability game serve {folder} --test"


def as_text(comparison: Comparison, model: Model, files: Sequence[Path] = ()) -> str:
    target, parts = model.predictor().target, [headline(comparison, model, files)]
    if comparison.test:
        cells = [["chance best", "recognition", "95% interval", "listeners"]] + [
            [percent(heard.p_best), *_figures(heard.value, heard.low, heard.high), str(heard.n)]
            for one in comparison
            if (heard := one.listeners)
        ]
        names = ["sound", *(one.name for one in comparison.tested)]
        parts.append("\n".join(map("  ".join, zip(aligned(cells), names, strict=True))))
        guess = ". ".join(verdict.guess(comparison, model))
        parts.append(_filled(f"Apart from the listeners, the model's guess: {guess}"))
    for ranking in comparison.rankings:
        parts += _ranking(ranking, model)
    for one in comparison:
        if one.unusual and not one.listeners:
            parts.append(f"{one.name}: not ranked.{_indented(_notes(one))}")
    closing = [verdict.meaning(target), verdict.NOT_ADVICE, verdict.limits(model)]
    return "\n\n".join(parts + [_filled(" ".join(closing))] * bool(comparison.rankings))


def pair_cells(one: Candidate, others: list[Candidate]) -> list[str]:
    return ["" if other is one else percent(one.p_beats[other.file]) for other in others]


def _ranking(ranking: list[Candidate], model: Model) -> list[str]:
    header, *rows = aligned(
        [["rank", "chance best", model.predictor().target.name, "90% interval", "percentile"]]
        + [_cells(one, alone=len(ranking) == 1) for one in ranking]
    )
    table = f"{header}  {'track' if ranking[0].is_track else 'sound'}"
    for row, one in zip(rows, ranking, strict=True):
        notes = _notes(one, verdict.unexplained(one, ranking, model))
        table += f"\n{row}  {one.name}{_indented(notes)}"
    if len(paired := ranking[:MOST_PAIRED]) < 3:
        return [table]
    cells = [["", *(str(one.rank) for one in paired)]]
    cells += [[str(one.rank), *pair_cells(one, paired)] for one in paired]
    heading = "The chance that each row's candidate beats each column's:"
    return [table, "\n".join([heading, *aligned(cells)])]


def _filled(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def _indented(notes: list[str]) -> str:
    return "".join(f"\n      {note}" for note in notes if note)


def _figures(value: float, low: float, high: float) -> list[str]:
    return [f"{value:z.2f}", f"{low:z.2f} to {high:z.2f}"]


def _cells(one: Candidate, *, alone: bool) -> list[str]:
    chance = "-" if alone else percent(one.p_best or 0)
    return [str(one.rank), chance, *_figures(one.value, one.low, one.high), f"{one.percentile:.0f}"]


def _notes(one: Candidate, unexplained: str = "") -> list[str]:
    notes = [f"{label}: {'; '.join(words)}." for _, label, words in verdict.trait_groups(one)]
    notes.append(unexplained)
    for index, teaser in enumerate(one.teasers, 1):
        times = f"{wording.clock(teaser.start_s)} to {wording.clock(teaser.end_s)}"
        saved = f", saved as {wording.printable(teaser.saved_as)}" if teaser.saved_as else ""
        notes.append(f"Teaser {index}: {times} ({teaser.value:z.2f}){saved}")
    if one.is_track and not one.teasers and not one.unusual:
        notes.append("No teasers: the model can judge no 5 s of it that start on a beat.")
    return [*notes, verdict.about_teasers(one.teasers)]
