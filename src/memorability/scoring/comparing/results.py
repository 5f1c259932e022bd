"""What `compare` returns. docs/compare.md describes each field."""

from dataclasses import dataclass

from memorability.scoring.results import Reason, Window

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
    """An `unusual` one has no rank, percentile or chances. `p_beats` is keyed by file."""

    file: str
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
    accounts_for: float | None
    windows: list[Window]
    teasers: list[Teaser]


class Comparison(list[Candidate]):
    """The candidates, best first, with the verdict on them in a headline and a paragraph."""

    headline = ""
    verdict = ""

    @property
    def ranked(self) -> list[Candidate]:
        return [one for one in self if one.rank]

    @property
    def level(self) -> list[Candidate]:
        """The first candidate, and those over which it has no clear lead."""
        return [one for one in self.ranked if self[0].p_beats.get(one.file, 0) < CLEAR]

    @property
    def too_close(self) -> bool:
        return len(self.level) > 1
