"""What `predict` returns. docs/scoring.md describes each field."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    start_s: float
    end_s: float
    score: float
    unusual: bool


def mostly_unusual(windows: list[Window]) -> bool:
    return 2 * sum(window.unusual for window in windows) >= len(windows)


def counted_windows(windows: list[Window]) -> list[Window]:
    """Unusual windows score high for being so. They count only where the whole file is marked."""
    return windows if mostly_unusual(windows) else [one for one in windows if not one.unusual]


@dataclass(frozen=True)
class Moment:
    """`effect` is how much more the score falls without this moment than without a typical one."""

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
    """A clip has one window. A song's score is the mean of its `counted_windows`."""

    file: str
    score: float
    low: float
    high: float
    percentile: float
    unusual: bool
    windows: list[Window]
    most_memorable: list[Window]
    explanation: Explanation | None = None
