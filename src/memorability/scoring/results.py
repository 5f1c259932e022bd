"""What `predict` returns. docs/scoring.md describes each field."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """`values` has every target's prediction, and `score` the first of them."""

    start_s: float
    end_s: float
    score: float
    unusual: bool
    values: dict[str, float]


def is_unusual(windows: list[Window]) -> bool:
    return 2 * sum(window.unusual for window in windows) >= len(windows)


def counted(windows: list[Window]) -> list[Window]:
    """Unusual windows score high for being so. They count only where the whole file is marked."""
    return windows if is_unusual(windows) else [one for one in windows if not one.unusual]


def best_apart(windows: list[Window], target: str, tie: float = 0) -> list[Window]:
    """The three highest that do not overlap, unusual ones last. A `tie` goes to the earliest."""
    chosen: list[Window] = []
    while windows and len(chosen) < 3:
        judged = [one for one in windows if not one.unusual] or windows
        top = max(one.values[target] for one in judged)
        chosen.append(best := next(one for one in judged if one.values[target] >= top - tie))
        windows = [one for one in windows if one.end_s <= best.start_s or best.end_s <= one.start_s]
    return chosen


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
class Reason:
    """`words` can follow "it has". `effect` is that of the whole family of descriptors."""

    words: str
    family: str
    effect: float


@dataclass(frozen=True)
class Explanation:
    """Reasons are for the file's value of `target`. Moments lie between the two times.

    `traits` only describe the sound, so audio that the model cannot judge has them too.
    """

    target: str
    start_s: float
    end_s: float
    moments_model: str
    moments: list[Moment]
    reasons: list[Reason]
    traits: list[str]
    accounts_for: float | None
    features_model: str
    features_baseline: float
    features_score: float
    features: list[Contribution]


@dataclass(frozen=True)
class Estimate:
    """`widening` is how much wider the interval is than a 5 s clip's."""

    value: float
    low: float
    high: float
    percentile: float | None
    widening: float


@dataclass(frozen=True)
class Score:
    """`score` to `percentile` repeat the first of `targets`, whose name is `target`.

    `unusual` audio lies beyond the training clips. `extrapolated` is another name for that.
    """

    file: str
    target: str
    score: float
    low: float
    high: float
    percentile: float | None
    recognition: float | None
    false_alarm_rate: float | None
    targets: dict[str, Estimate]
    unusual: bool
    extrapolated: bool
    windows: list[Window]
    most_memorable: list[Window]
    explanation: Explanation | None = None
