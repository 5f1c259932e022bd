"""What `predict` returns. docs/scoring.md describes each field."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    start_s: float
    end_s: float
    score: float
    unusual: bool


@dataclass(frozen=True)
class Moment:
    """`effect` is the score with this moment, less the score without it."""

    start_s: float
    end_s: float
    effect: float


@dataclass(frozen=True)
class Contribution:
    feature: str
    value: float
    shap: float


@dataclass(frozen=True)
class Explanation:
    """Of one clip, or of a song's most memorable window."""

    start_s: float
    end_s: float
    moments_model: str
    moments: list[Moment]
    features_model: str
    features_baseline: float
    features_score: float
    features: list[Contribution]


@dataclass(frozen=True)
class Score:
    """A clip has one window. A song's score is the mean of its windows'."""

    file: str
    score: float
    low: float
    high: float
    percentile: float
    unusual: bool
    windows: list[Window]
    most_memorable: list[Window]
    explanation: Explanation | None = None
