"""The verdict of a listener test: each candidate's recognition, and whether one has won.

Candidates lie along the last axis of every array, so that many simulated tests go in at once.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

# The SD of recognition among the study's clips. Candidates are taken to differ about as much.
PRIOR_SD = 0.15
# A lead counts once the answers are this much likelier with a real gap than with none. Such a
# ratio seldom gets there by luck, however often it is looked at.
_WINNING_ODDS, _GAP_SD = 6, 2 * PRIOR_SD
_TOO_EASY, _FEWEST_TO_TELL = 0.85, 10
MORE_LISTENERS = (5, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000)


class Tally(NamedTuple):
    """As in the study, a repeat counts only if its first hearing was answered as new."""

    hits: np.ndarray
    repeats: np.ndarray
    false_alarms: np.ndarray
    first_hearings: np.ndarray


@dataclass(frozen=True)
class Recognition:
    """`low` and `high` bound a 95% interval, and `n` counts the listeners who judged it."""

    value: float
    low: float
    high: float
    p_best: float
    n: int
    hit_rate: float
    false_alarm_rate: float


@dataclass(frozen=True)
class Outcome:
    """`loss` is the recognition that the leader is expected to lie under the real best.

    `more` listeners would give even odds of a winner. It is None if thousands would not.
    """

    candidates: list[Recognition]
    leader: int
    has_winner: bool
    more: int | None
    loss: float
    too_easy: bool


@dataclass(frozen=True)
class ListenerTest:
    """`excerpts` has the outcome's files in order, with the times heard unless it was the whole."""

    excerpts: dict[str, tuple[float, float] | None]
    outcome: Outcome
    passed: int
    failed: int
    synthesised_foils: bool


def judge(tally: Tally) -> Outcome:
    centre, variance = _adjusted(tally)
    hit = tally.hits / np.maximum(tally.repeats, 1)
    false_alarm = tally.false_alarms / np.maximum(tally.first_hearings, 1)
    value, reach = hit - false_alarm, 1.96 * np.sqrt(variance)
    low, high = np.minimum(centre - reach, value), np.maximum(centre + reach, value)
    best, losses = chances(tally)
    leader, listeners = int(best.argmax()), int(tally.first_hearings.max())
    won = bool(winner(tally) == leader)
    figures = np.column_stack([value, low, high, best, hit, false_alarm]).clip(-1, 1).round(4)
    return Outcome(
        candidates=[
            Recognition(row[0], row[1], row[2], row[3], int(n), row[4], row[5])
            for row, n in zip(figures.tolist(), tally.first_hearings, strict=True)
        ],
        leader=leader,
        has_winner=won,
        more=0 if won else _more_listeners(tally, listeners),
        loss=float(losses[leader]),
        too_easy=listeners >= _FEWEST_TO_TELL and bool(hit.min() >= _TOO_EASY),
    )


def chances(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's chance of being best, and how far it is expected to lie under the best."""
    mean, sd = _posterior(tally)
    grid = np.linspace((mean - 5 * sd).min(axis=-1), (mean + 5 * sd).max(axis=-1), 101)[..., None]
    z = (grid - mean) / sd
    below = log_ndtr(z)
    best_at = np.exp(below.sum(axis=-1, keepdims=True) - below - z**2 / 2) / sd
    best_at /= best_at.sum(axis=(0, -1), keepdims=True)
    return best_at.sum(axis=0), (grid * best_at).sum(axis=(0, -1))[..., None] - mean


def winner(tally: Tally) -> np.ndarray:
    """The candidate whose lead over every other counts, or -1."""
    return _winner(*_adjusted(tally))


def simulated(
    hit_rates: np.ndarray,
    false_alarm_rates: np.ndarray,
    listeners: int | np.ndarray,
    rng: np.random.Generator,
) -> Tally:
    false_alarms = rng.binomial(listeners, false_alarm_rates)
    repeats = listeners - false_alarms
    return Tally(rng.binomial(repeats, hit_rates), repeats, false_alarms, repeats + false_alarms)


def _adjusted(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Recognition and its variance, with a yes and a no added to each rate (Agresti and Caffo)."""
    counts = np.array([tally.repeats, tally.first_hearings]) + 2
    rates = (np.array([tally.hits, tally.false_alarms]) + 1) / counts
    return rates[0] - rates[1], (rates * (1 - rates) / counts).sum(axis=0)


def _posterior(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Means and SDs, under a normal prior about the candidates' own mean."""
    centre, variance = _adjusted(tally)
    trust = PRIOR_SD**2 / (PRIOR_SD**2 + variance)
    common = np.average(centre, axis=-1, weights=trust, keepdims=True)
    return common + trust * (centre - common), np.sqrt(trust * variance)


def _winner(centre: np.ndarray, variance: np.ndarray) -> np.ndarray:
    first = centre.argmax(axis=-1, keepdims=True)
    leads = np.take_along_axis(centre, first, -1) - centre
    noise = np.take_along_axis(variance, first, -1) + variance
    trust = _GAP_SD**2 / (_GAP_SD**2 + noise)
    log_odds = (trust * leads**2 / noise + np.log(1 - trust)) / 2
    beaten = (log_odds >= np.log(_WINNING_ODDS)).sum(axis=-1)
    return np.where(beaten == centre.shape[-1] - 1, first[..., 0], -1)


def _more_listeners(tally: Tally, listeners: int) -> int | None:
    (centre, variance), rng = _adjusted(tally), np.random.default_rng(0)
    truths = rng.normal(*_posterior(tally), (500, len(centre)))
    luck = rng.normal(0, np.sqrt(variance * listeners), truths.shape)
    odds: dict[int, float] = {}
    for more in MORE_LISTENERS:
        old = listeners / (listeners + more)
        later = old * centre + (1 - old) * (truths + luck / more**0.5)
        odds[more] = (_winner(later, np.broadcast_to(old * variance, later.shape)) >= 0).mean()
        if odds[more] >= 0.5:
            return min(odds, key=lambda count: abs(odds[count] - 0.5))
    return None
