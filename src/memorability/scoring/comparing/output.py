"""A comparison as text for people, or as JSON."""

import json
import textwrap
from dataclasses import asdict

from memorability.scoring import wording
from memorability.scoring.comparing.results import Candidate, Comparison
from memorability.scoring.comparing.verdict import about_teasers, limits, percent, short_names
from memorability.scoring.model import Model
from memorability.scoring.output import WIDTH, aligned

# A table of pairs that is any wider cannot be read.
MOST_PAIRED = 10


def as_json(comparison: Comparison) -> str:
    return json.dumps([asdict(one) for one in comparison], indent=1)


def headline(comparison: Comparison, model: Model) -> str:
    text = _filled(f"{comparison.headline}. {comparison.verdict}")
    game = comparison.too_close and model.predictor().target.is_rate
    return text + "\nSee `memorability game --help`." * game


def as_text(comparison: Comparison, model: Model) -> str:
    target, names = model.predictor().target, short_names(one.file for one in comparison)
    header, *rows = aligned(
        [["rank", "chance best", target.name, "90% interval", "percentile"]]
        + [_cells(one) for one in comparison]
    )
    lines = [headline(comparison, model), "", f"{header}  file"]
    for row, one in zip(rows, comparison, strict=True):
        lines += [f"{row}  {names[one.file]}", *(f"      {note}" for note in _notes(one))]
    if len(paired := comparison.ranked[:MOST_PAIRED]) > 2:
        cells = [["", *(str(one.rank) for one in paired)]]
        cells += [[str(one.rank), *pair_cells(one, paired)] for one in paired]
        lines += ["", "The chance that each row's candidate beats each column's:", *aligned(cells)]
    closing = [f"{target.label.capitalize()} is {target.meaning}.", accounted(model), limits(model)]
    return "\n".join([*lines, "", _filled(" ".join(closing))])


def pair_cells(one: Candidate, others: list[Candidate]) -> list[str]:
    return ["" if other is one else percent(one.p_beats[other.file]) for other in others]


def accounted(model: Model) -> str:
    surrogate = model.predictor().surrogate
    return wording.accounted_in_general(surrogate.share if surrogate else None)


def _filled(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def _cells(one: Candidate) -> list[str]:
    values = [f"{one.value:z.2f}", f"{one.low:z.2f} to {one.high:z.2f}"]
    if one.p_best is None:
        return ["-"] * 5
    return [str(one.rank), percent(one.p_best), *values, f"{one.percentile:.0f}"]


def _notes(one: Candidate) -> list[str]:
    if one.unusual:
        return [f"! {wording.UNUSUAL}: not ranked."]
    notes = [f"{wording.EXTRAPOLATED}."] * one.extrapolated
    for label, sign in (("Raised by", 1), ("Lowered by", -1)):
        if words := [reason.words for reason in one.reasons if sign * reason.effect > 0]:
            notes.append(f"{label} {'; '.join(words)}.")
    for index, teaser in enumerate(one.teasers, 1):
        times = f"{wording.clock(teaser.start_s)} to {wording.clock(teaser.end_s)}"
        saved = f", saved as {wording.printable(teaser.saved_as)}" if teaser.saved_as else ""
        notes.append(f"Teaser {index}: {times} ({teaser.value:z.2f}){saved}")
    if len(one.windows) > 1 and not one.teasers:
        notes.append("No teasers: no 5 s of it start on a beat.")
    return notes + [note for note in [about_teasers(one.teasers)] if note]
