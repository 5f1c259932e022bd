"""A comparison as text for people."""

import shlex
import textwrap
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from memorability.scoring.comparing import verdict
from memorability.scoring.comparing.verdict import Candidate, Comparison, percent
from memorability.scoring.output import WIDTH, clock, figures, printable, table

# A table of pairs that is any wider cannot be read.
MOST_PAIRED = 10
_filled = partial(textwrap.fill, width=WIDTH, break_long_words=False, break_on_hyphens=False)


def headline(comparison: Comparison, files: Sequence[Path] = ()) -> str:
    """`files` are those that were typed. One folder can go into the command for a test."""
    text = _filled(f"{comparison.headline}. {comparison.verdict}")
    if not comparison.needs_listeners:
        return text
    folder = shlex.quote(str(files[0])) if len(files) == 1 and files[0].is_dir() else "FOLDER"
    return f"{text}\nListeners can settle it: memorability game serve {folder} --test"


def as_text(comparison: Comparison, files: Sequence[Path] = ()) -> str:
    model, parts = comparison.model, [headline(comparison, files)]
    if comparison.test:
        rows = [["chance best", "recognition", "95% interval", "listeners"]] + [
            [percent(heard.p_best), *figures(heard.value, heard.low, heard.high), str(heard.n)]
            for one in comparison
            if (heard := one.listeners)
        ]
        parts.append(table(rows, ["sound", *(one.name for one in comparison.tested)]))
        guess = ". ".join(comparison.guess())
        parts.append(_filled(f"Apart from the listeners, the model's guess: {guess}"))
    for ranking in comparison.rankings:
        rows = [["rank", "chance best", ranking[0].target, "90% interval", "percentile"]]
        names = ["track" if ranking[0].is_track else "sound"]
        for one in ranking:
            chance = percent(one.p_best or 0) if len(ranking) > 1 else "-"
            estimate = figures(one.value, one.low, one.high)
            rows.append([str(one.rank), chance, *estimate, f"{one.percentile:.0f}"])
            names.append(one.name + _notes(one, verdict.unexplained(one, ranking, model)))
        parts.append(table(rows, names))
        if len(paired := ranking[:MOST_PAIRED]) > 2:
            rows = [["", *(str(one.rank) for one in paired)]]
            rows += [[str(one.rank), *pair_cells(one, paired)] for one in paired]
            heading = "The chance that each row's candidate beats each column's:"
            parts.append(f"{heading}\n{table(rows)}")
    unranked = [one for one in comparison if one.unusual and not one.listeners]
    parts += [f"{one.name}: not ranked.{_notes(one)}" for one in unranked]
    closing = [verdict.meaning(model.predictor().target), verdict.NOT_ADVICE, verdict.limits(model)]
    return "\n\n".join(parts + [_filled(" ".join(closing))] * bool(comparison.rankings))


def pair_cells(one: Candidate, others: list[Candidate]) -> list[str]:
    return ["" if other is one else percent(one.p_beats[other.file]) for other in others]


def _notes(one: Candidate, unexplained: str = "") -> str:
    notes = [f"{label}: {'; '.join(words)}." for _, label, words in verdict.trait_groups(one)]
    notes.append(unexplained)
    for index, teaser in enumerate(one.teasers, 1):
        times = f"{clock(teaser.start_s)} to {clock(teaser.end_s)}"
        saved = f", saved as {printable(teaser.saved_as)}" if teaser.saved_as else ""
        notes.append(f"Teaser {index}: {times} ({teaser.value:z.2f}){saved}")
    if one.is_track and not one.teasers and not one.unusual:
        notes.append("No teasers: the model can judge no 5 s of it that start on a beat.")
    notes.append(verdict.about_teasers(one.teasers))
    return "".join(f"\n      {note}" for note in notes if note)
