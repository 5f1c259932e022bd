"""What `compare` returns, and the words for it that a client can read.

docs/compare.md describes each field.
"""

import math
from dataclasses import dataclass, field

from memorability.scoring.comparing.teasers import CLEAR, Teaser
from memorability.scoring.model import Model
from memorability.scoring.output import clock
from memorability.scoring.results import Reason, Window
from memorability.study.measures.listeners import MORE_LISTENERS, ListenerTest, Recognition
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION, SCORE, Target

NOT_ADVICE = "Traits are no advice: changing one can move a sound either way."
_KNEW = "the share of listeners who know a sound when it comes back"
_ERRED = "the share who think that they have heard a sound before, when they have not"
MEANINGS = {SCORE: _KNEW, FALSE_ALARMS: _ERRED, RECOGNITION: f"{_KNEW}, less {_ERRED}"}


@dataclass(kw_only=True)
class Candidate:
    """Rank and chances are the model's, among sounds of one kind. An `unusual` one has none."""

    file: str
    name: str
    is_track: bool
    rank: int | None = None
    p_best: float | None = None
    p_beats: dict[str, float] = field(default_factory=dict)
    target: str
    value: float
    low: float
    high: float
    percentile: float | None
    unusual: bool
    extrapolated: bool
    reasons: list[Reason]
    traits: list[str]
    accounts_for: float | None
    windows: list[Window]
    teasers: list[Teaser] = field(default_factory=list)
    listeners: Recognition | None = None


class Comparison(list[Candidate]):
    """The candidates, best first, with the verdict on them in a headline and a paragraph."""

    model: Model
    headline = ""
    verdict = ""
    test: ListenerTest | None = None

    @property
    def tested(self) -> list[Candidate]:
        return [one for one in self if one.listeners]

    @property
    def rankings(self) -> list[list[Candidate]]:
        """The model's order of the short sounds and of the tracks. A real contest comes first."""
        ranked = sorted((one for one in self if one.rank), key=lambda one: one.rank or 0)
        kinds = [[one for one in ranked if one.is_track == is_track] for is_track in (False, True)]
        return sorted(filter(None, kinds), key=lambda kind: len(kind) == 1)

    @property
    def too_close(self) -> bool:
        if self.test:
            return not self.test.outcome.has_winner
        return any(len(level(ranking)) > 1 for ranking in self.rankings[:1])

    @property
    def needs_listeners(self) -> bool:
        """Whether a listener test would answer what the model cannot."""
        unsettled = self.too_close or any(one.unusual for one in self)
        return unsettled and not self.test and self.model.predictor().target.is_rate

    def guess(self) -> tuple[str, str]:
        """The model's own verdict."""
        unjudged = [one.name for one in self if one.unusual]
        if not self.rankings:
            these, are = ("these sounds", "They are") if len(self) > 1 else ("this sound", "It is")
            return f"The model cannot judge {these}", (
                f"{are} unlike the music that it learnt from, so any ranking would be a guess."
            )
        (headline, text), *others = (_of_ranking(one, self.model) for one in self.rankings)
        first, *rivals = self.rankings[0]
        if not rivals and any(one.unusual and one.is_track == first.is_track for one in self):
            headline = "The model cannot rank these sounds"
            text = f"It can judge {first.name}. {text}"
        for other, _ in others:
            text += f" Short sounds and whole tracks are compared apart. {other}."
        if unjudged:
            which = " or ".join(unjudged) if len(unjudged) < 4 else f"{len(unjudged)} of the sounds"
            text += f" The model cannot judge {which}."
        return headline, text


def level(ranking: list[Candidate]) -> list[Candidate]:
    """The first candidate, and those over which it has no clear lead."""
    return [one for one in ranking if ranking[0].p_beats.get(one.file, 0) < CLEAR]


def percent(chance: float) -> str:
    """Nothing here is certain."""
    return "<1%" if chance < 0.005 else ">99%" if chance >= 0.995 else f"{chance:.0%}"


def of_listeners(test: ListenerTest, first: Candidate) -> tuple[str, str]:
    outcome = test.outcome
    chance = percent(outcome.candidates[outcome.leader].p_best)
    heard = f"{test.passed} listener{'s' * (test.passed > 1)}"
    if outcome.has_winner:
        headline = f"{first.name} wins with listeners"
        text = (
            f"After {heard}, its lead over every other sound is more than luck would give. "
            f"Its chance of being the best recognised is {chance}."
        )
    else:
        headline = "No winner yet"
        more = f"About {outcome.more}" if outcome.more else f"Not even {MORE_LISTENERS[-1]:,}"
        text = (
            f"After {heard}, {first.name} leads, and its chance of being the best recognised is "
            f"{chance}. {more} more listeners would give even odds of a clear winner. "
            f"Choosing it now gives up {outcome.loss:.2f} of recognition, on average."
        )
    if outcome.too_easy:
        headline = headline if outcome.has_winner else "No winner: the foils were too easy"
        text = (
            "Nearly everyone recognised every sound, so the foils, the other sounds in the test, "
            "were too easy to tell from them. Test again with foils that are more like them."
        ) + f" {text}" * outcome.has_winner
    return headline, text


def _of_ranking(ranking: list[Candidate], model: Model) -> tuple[str, str]:
    first, kind = ranking[0], "tracks" if ranking[0].is_track else "sounds"
    if len(ranking) == 1:
        standing = (
            f"Its predicted {model.predictor().target.label} is above that of "
            f"{first.percentile:.0f}% of the music that the model learnt from."
        )
        if not first.teasers:
            return f"{first.name} has no rival to be ranked against", standing
        headline = f"The best teaser of {first.name} starts at {clock(first.teasers[0].start_s)}"
        return headline, f"{standing} {about_teasers(first.teasers)}".strip()
    chances = f"Its chance of coming first with listeners is {percent(first.p_best or 0)}."
    if len(ranking) > 2:
        second = ranking[1]
        chances += f" Against {second.name} alone, it is {percent(first.p_beats[second.file])}."
    if (tied := len(level(ranking))) == 1:
        return f"{first.name} is the favourite{' track' * first.is_track}", chances
    who = f"the first {tied}" if tied < len(ranking) else f"these {kind}"
    return f"Too close to call{' between the tracks' * first.is_track}", (
        f"The model cannot tell {who} apart. {first.name} leads narrowly. {chances}"
    )


def trait_groups(candidate: Candidate) -> list[tuple[str, str, list[str]]]:
    """A sound's traits by their kind and its label. They describe it, and never say what to do."""
    if candidate.unusual:
        return [("plain", "It has", candidate.traits)] * bool(candidate.traits)
    return [
        (kind, f"Shared with music that scores {kind}", words)
        for kind, sign in (("higher", 1), ("lower", -1))
        if (words := [one.words for one in candidate.reasons if sign * one.effect > 0])
    ]


def unexplained(candidate: Candidate, ranking: list[Candidate], model: Model) -> str:
    """A note, unless its traits point to where it stands, among its rivals and among all music."""
    if not candidate.reasons:
        return "No trait that we can name explains its place."
    total = sum(one.effect for one in candidate.reasons)
    from_usual = candidate.value - float(model.predictor().reference.mean())
    from_rivals = sum(candidate.value - one.value for one in ranking)
    explained = total * from_usual >= from_usual**2 / 4 and total * from_rivals >= 0
    return "These traits do not explain its place." * (not explained)


def about_teasers(teasers: list[Teaser]) -> str:
    tied = [clock(one.start_s) for one in teasers if one.as_good]
    if tied:
        verb = "are" if len(tied) > 1 else "is"
        which = f"teaser{'s' * (len(tied) > 1)} at {' and '.join(tied)}"
        return f"The {which} {verb} about as good as the first, so choose by ear."
    return "The first has a clear lead." * (len(teasers) > 1)


def meaning(target: Target) -> str:
    said = MEANINGS[target.name] if target.is_rate else "what listeners rated, on their own scale"
    return f"{target.label.capitalize()} is {said}."


def limits(model: Model) -> str:
    predictor, unit = model.predictor(), model.about.unit
    accuracy, skill = predictor.accuracy, "Nobody knows how well it does on new ones."
    if accuracy.spearman is not None:
        # The share of pairs in the right order, as it follows from Spearman for normal values.
        right = 0.5 + math.asin(min(1, 2 * math.sin(math.pi * accuracy.spearman / 6))) / math.pi
        skill = f"Of two new ones, it picks the higher about {10 * right:.0f} times in 10."
    untested = "teasers" if unit == "track" else "teasers and whole tracks"
    return (
        f"The model learnt from listeners' answers to {accuracy.n_clips} {unit}s. {skill} It has "
        f"not been tested with listeners on other kinds of sound, or on {untested}, and it "
        f"measures {predictor.target.label} alone, not fit or success."
    )
