"""What `compare` returns. docs/compare.md describes each field."""

from dataclasses import dataclass

from memorability.scoring.results import Reason, Window
from memorability.study.measures.listeners import ListenerTest, Recognition

# A lead is clear if listeners would agree with it at least this often.
CLEAR = 0.7


@dataclass(frozen=True)
class Teaser:
    """`as_good` marks a runner-up over which the first teaser has no clear lead."""

    start_s: float
    end_s: float
    value: float
    as_good: bool
    saved_as: str | None = None


@dataclass(frozen=True)
class Candidate:
    """Rank and chances are the model's, among sounds of one kind. An `unusual` one has none."""

    file: str
    name: str
    is_track: bool
    rank: int | None
    p_best: float | None
    p_beats: dict[str, float]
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
    teasers: list[Teaser]
    listeners: Recognition | None


class Comparison(list[Candidate]):
    """The candidates, best first, with the verdict on them in a headline and a paragraph."""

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


def level(ranking: list[Candidate]) -> list[Candidate]:
    """The first candidate, and those over which it has no clear lead."""
    return [one for one in ranking if ranking[0].p_beats.get(one.file, 0) < CLEAR]
