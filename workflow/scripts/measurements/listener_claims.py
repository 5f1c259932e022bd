"""What `compare --listeners` claims, held against simulated listeners with the study's rates."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit, logit

from measurements.claim_rows import Row, write_rows
from memorability.game.planning import random_candidates
from memorability.study.measures.listeners import Tally, chances, judge, simulated, winner

# Candidates and listeners.
SIZES = ((2, 10), (2, 100), (5, 10), (5, 30), (5, 100), (12, 30), (12, 100))
# The SD, in log odds, of listeners' readiness to answer "repeat".
BIAS_SD = 0.8
REAL_LEAD, LOOKS_UNTIL = 0.2, 500


def measure(*, out: Path, runs: int = 4000) -> None:
    rng = np.random.default_rng(0)
    write_rows(out, [*chance_rows(runs, rng), *outcome_rows(runs, rng), *winner_rows(runs, rng)])


def chance_rows(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    claim = "A candidate's chance of being best with listeners"
    for count, n, bias_sd in [*((*size, 0.0) for size in SIZES), (5, 30, BIAS_SD)]:
        tally, truth = _played(random_candidates(count, runs, rng), n, bias_sd, rng)
        stated, is_best = chances(tally)[0], truth == truth.max(axis=1, keepdims=True)
        leads = np.arange(count) == stated.argmax(axis=1, keepdims=True)
        for which, chosen in ("the leader", leads), ("chances over 75%", stated > 0.75):
            if chosen.sum() >= runs / 10:
                case, size = f"{_case(count, bias_sd)}: {which}", int(chosen.sum())
                said, happened = stated[chosen].mean(), is_best[chosen].mean()
                yield Row(claim, case, n, None, size, stated=said, came_true=happened)


def outcome_rows(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    runs //= 4
    for n, bias_sd in (10, 0.0), (30, 0.0), (30, BIAS_SD), (100, 0.0):
        rates, case = random_candidates(5, runs, rng), _case(5, bias_sd)
        tally, truth = _played(rates, n, bias_sd, rng)
        outcomes = [judge(Tally(*one)) for one in np.stack(tally, axis=1)]
        found = [[(one.value, one.low, one.high) for one in each.candidates] for each in outcomes]
        value, low, high = np.moveaxis(np.array(found), -1, 0)
        coverage = float(np.mean((low <= truth) & (truth <= high)))
        width = float(np.mean(high - low) / np.ptp(np.quantile(value - truth, [0.025, 0.975])))
        claim = "95% interval of recognition with listeners"
        yield Row(claim, case, n, None, runs, coverage=coverage, width=width)
        if not bias_sd:
            more = np.array([[each.more or 0] for each in outcomes])
            later = Tally(*np.add(tally, simulated(rates[0], rates[1], more, rng)))
            won = winner(later)[more[:, 0] > 0] >= 0
            claim = "So many more listeners give even odds of a winner"
            yield Row(claim, case, n, None, len(won), stated=0.5, came_true=float(won.mean()))


def winner_rows(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    """Power is for a first candidate whose recognition lies `REAL_LEAD` above the equal ones'."""
    claim = "A winner with listeners, looked for after every ten"
    cases: dict[str, list[float]] = {
        "2 equal candidates": [0, 0],
        "5 equal candidates": [0] * 5,
        "12 equal candidates": [0] * 12,
        "2 equal candidates ahead of 3": [0, 0, 0.3, 0.3, 0.3],
    }
    for case, behind in cases.items():
        hit, false_alarm = random_candidates(1, runs, rng).repeat(len(behind), axis=2)
        others = np.arange(len(behind)) > 0
        null, real = (
            _first_winners((hit - gaps).clip(0, 1), false_alarm, rng)
            for gaps in (np.array(behind), behind + REAL_LEAD * others)
        )
        for n in 100, LOOKS_UNTIL:
            wrong, power = float(np.mean(null[n] >= 0)), float(np.mean(real[n] == 0))
            both = f"{case}; for power, one leads by {REAL_LEAD}"
            yield Row(claim, both, n, None, runs, false_positives=wrong, power=power)


def _first_winners(
    hit: np.ndarray, false_alarm: np.ndarray, rng: np.random.Generator
) -> dict[int, np.ndarray]:
    """By the number of listeners so far, the first winner that any look named, or -1."""
    counts, named = np.zeros((4, *hit.shape), int), {0: np.full(len(hit), -1)}
    for n in range(10, LOOKS_UNTIL + 1, 10):
        counts += simulated(hit, false_alarm, 10, rng)
        named[n] = np.where(named[n - 10] >= 0, named[n - 10], winner(Tally(*counts)))
    return named


def _played(
    rates: np.ndarray, n: int, bias_sd: float, rng: np.random.Generator
) -> tuple[Tally, np.ndarray]:
    """Answer by answer, with the recognition that endless listeners would show."""
    odds = logit(rates)[:, :, None]
    chance = expit(odds + rng.normal(0, bias_sd, (rates.shape[1], n, 1)))
    second, first = rng.random(chance.shape) < chance
    tally = Tally(*np.sum([second & ~first, ~first, first, first | True], axis=2))
    biases, weights = hermegauss(21)
    hit, false_alarm = expit(odds + bias_sd * biases[:, None])
    counted = weights[:, None] / weights.sum() * (1 - false_alarm)
    return tally, (hit * counted).sum(axis=1) / counted.sum(axis=1) - (1 - counted.sum(axis=1))


def _case(count: int, bias_sd: float) -> str:
    return f"{count} of the study's clips" + ", and listeners with a bias each" * bool(bias_sd)
