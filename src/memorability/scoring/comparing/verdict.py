"""A comparison in words."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from memorability.core.names import writable
from memorability.scoring.comparing.results import Candidate, Comparison, Teaser
from memorability.scoring.model import Model
from memorability.scoring.wording import clock, printable


def short_names(files: Iterable[str]) -> dict[str, str]:
    """Each file's name, with only as many of its folders as tell it from the others."""
    parts = {file: Path(file).parts for file in files}
    names: dict[str, str] = {}
    for depth in range(max(map(len, parts.values()), default=0), 0, -1):
        tails = {file: "/".join(own[-depth:]) for file, own in parts.items()}
        counts = Counter(tails.values())
        names |= {file: tail for file, tail in tails.items() if counts[tail] == 1}
    return {file: printable(writable(names.get(file, file))) for file in parts}


def percent(chance: float) -> str:
    """The model is never certain."""
    return "<1%" if chance < 0.005 else ">99%" if chance >= 0.995 else f"{chance:.0%}"


def verdict(comparison: Comparison, model: Model) -> tuple[str, str]:
    """A headline, and the sentences that back it."""
    names, ranked = short_names(one.file for one in comparison), comparison.ranked
    if not ranked:
        return "Nothing could be ranked", "The model cannot judge speech, noise or a steady tone."
    first, target = ranked[0], model.predictor().target
    name = names[first.file]
    if len(ranked) == 1:
        if first.teasers:
            headline = f"The best teaser of {name} starts at {clock(first.teasers[0].start_s)}"
            return headline, f"{standing(first, model)} {about_teasers(first.teasers)}"
        return f"{name} has no rival to be ranked against", standing(first, model)
    chances = f"Its chance of coming first with listeners is {percent(first.p_best or 0)}."
    if len(ranked) > 2:
        second = ranked[1].file
        chances += f" Against {names[second]} alone, it is {percent(first.p_beats[second])}."
    if any(one.extrapolated for one in ranked[:2]):
        chances += (
            " That is only a hint, as a leading sound lies outside what the model learnt from."
        )
    if not comparison.too_close:
        return f"{name} is the favourite", chances
    level = len(comparison.level)
    who = f"the first {level}" if level < len(ranked) else "these sounds"
    test = "the memory game" if target.is_rate else "a round of ratings"
    return "Too close to call", (
        f"The model cannot tell {who} apart; a test with listeners, in {test}, can. "
        f"{name} leads narrowly. {chances}"
    )


def standing(candidate: Candidate, model: Model) -> str:
    return (
        f"Its predicted {model.predictor().target.label} is above that of "
        f"{candidate.percentile:.0f}% of the study's {model.about.unit}s."
    )


def about_teasers(teasers: list[Teaser]) -> str:
    level = [clock(one.start_s) for one in teasers if one.as_good]
    if level:
        verb = "are" if len(level) > 1 else "is"
        which = f"teaser{'s' * (len(level) > 1)} at {' and '.join(level)}"
        return f"The {which} {verb} about as good as the first, so choose by ear."
    return "The first has a clear lead." * (len(teasers) > 1)


def limits(model: Model) -> str:
    """In two sentences."""
    predictor, unit = model.predictor(), model.about.unit
    accuracy = predictor.accuracy
    spearman = "an undefined" if accuracy.spearman is None else f"a {accuracy.spearman:.2f}"
    untested = "teasers" if unit == "track" else "teasers and whole tracks"
    return (
        f"These figures come from a model that learnt from {accuracy.n_clips} {unit}s "
        f"({model.about.study}), and whose predictions for new ones of that kind have {spearman} "
        "rank correlation with listeners' results, where 1 would be perfect. It has not been "
        f"tested with listeners on other kinds of sound, or on {untested}, and it measures "
        f"{predictor.target.label} alone, not fit or success."
    )
