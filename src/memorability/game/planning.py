"""What so many participants and minutes achieve, in a game or a listener test.

A score is a clip's true rate plus sampling noise, which shrinks with the number of trials.
Reliability is the true rates' share of the scores' variance.
"""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.errors import InputError
from memorability.game.design import PREPARING_MINUTES, TEST_GAP_S, playing_minutes
from memorability.game.results import read_results
from memorability.game.schedule import (
    FEWEST_ITEMS,
    MOST_ITEMS,
    PAPER_ITEMS,
    TARGET_ROLES,
    choose_schedule,
    foil_counts,
    item_roles,
    listener_schedule,
    make_schedule,
)
from memorability.game.settings import Recipe
from memorability.game.summary import too_few
from memorability.resources import project_file
from memorability.study.measures import labels, listeners
from memorability.study.trials import Slot, read_first_hearings, read_trials

_PAPER_PLAYED, _PAPER_PASSED = 218, 163
_LOGO_S, _RUNS = 3, 4000


@dataclass(frozen=True)
class Evidence:
    """What an earlier game says of clips and listeners."""

    noise_ratio: float  # the variance of one trial over the variance of the true rates
    counted_share: float  # of a kept participant's targets, those that the pair rule counts
    kept_share: float  # of those who joined

    def reliability(self, trials_a_clip: float) -> float:
        return trials_a_clip / (trials_a_clip + self.noise_ratio)


@dataclass(frozen=True)
class Plan:
    recruited: int
    kept: int
    trials_a_clip: float
    reliability: float
    consistency: float


def paper_evidence() -> Evidence:
    trials = read_trials(project_file("data/ytmm/trials.csv"))
    return _evidence(trials, make_schedule(PAPER_ITEMS), _PAPER_PASSED, _PAPER_PLAYED)


def pilot_evidence(folder: Path) -> Evidence:
    pilot = read_results(folder)
    kept, joined = pilot.count("passed"), len(pilot.participants)
    return _evidence(pilot.trials, pilot.design.schedule, kept, joined)


def plan(n_clips: int, schedule: Sequence[Slot], reliability: float, evidence: Evidence) -> Plan:
    if not 0 < reliability < 1:
        raise InputError(f"the reliability must lie between 0 and 1, unlike {reliability:g}")
    from_each = _count_targets(schedule) * evidence.counted_share / n_clips
    kept = math.ceil(evidence.noise_ratio * reliability / (1 - reliability) / from_each)
    return plan_for(math.ceil(kept / evidence.kept_share), n_clips, schedule, evidence)


def plan_for(recruited: int, n_clips: int, schedule: Sequence[Slot], evidence: Evidence) -> Plan:
    kept = int(recruited * evidence.kept_share)
    trials = kept * _count_targets(schedule) * evidence.counted_share / n_clips
    return Plan(
        recruited, kept, trials, evidence.reliability(trials), evidence.reliability(trials / 2)
    )


def game_plan(
    n_clips: int,
    reliability: float,
    people: int | None,
    minutes: float | None,
    items: int | None,
    file: Path | None,
    pilot: Path | None,
) -> str:
    def minutes_of(schedule: Sequence[Slot]) -> float:
        return playing_minutes(schedule, gap_s=Recipe().gap_s, break_s=Recipe().break_s)

    if minutes is not None:
        sizes = range(FEWEST_ITEMS, min(n_clips, MOST_ITEMS) + 1)
        items = _most_that_fit(sizes, lambda size: minutes_of(make_schedule(size)), minutes)
    schedule = choose_schedule(n_clips, items=items, file=file)
    evidence = pilot_evidence(pilot) if pilot else paper_evidence()
    found = plan(n_clips, schedule, reliability, evidence)
    if people:
        found = plan_for(people, n_clips, schedule, evidence)
    lines = [
        f"Recruit {found.recruited} participants, for {len(schedule)} slots each "
        f"(about {minutes_of(schedule):.0f} min at the paper's pace).",
        f"Serve it with --items {items}." if minutes else None,
        f"About {found.kept} will pass, giving {found.trials_a_clip:.0f} trials a clip: "
        f"reliability {found.reliability:.2f}, split-half consistency {found.consistency:.2f}.",
        f"This assumes clips and listeners like those of the {'pilot' if pilot else 'paper'}.",
        too_few(n_clips),
    ]
    return "\n".join(filter(None, lines))


def listener_plan(
    candidates: int, people: int | None, minutes: float | None, items: int | None
) -> str:
    """From simulated tests whose candidates are clips of the study."""

    def minutes_of(foils: int) -> float:
        schedule = listener_schedule(candidates, foils)
        return playing_minutes(schedule, gap_s=TEST_GAP_S, break_s=0, clip_s=_LOGO_S)

    sizes = foil_counts(candidates)
    foils = items - candidates if items else sizes[-1]
    if minutes is not None:
        foils = _most_that_fit(sizes, minutes_of, minutes)
    lines = [
        f"{candidates} candidates of {_LOGO_S} s and {foils} foils take each listener about "
        f"{math.ceil(minutes_of(foils) + PREPARING_MINUTES)} min."
        + f" Serve them with --items {candidates + foils}."
        * (foils != sizes[-1]),
        "listeners  best comes first  clear winner  recognition lost",
    ]
    rng = np.random.default_rng(0)
    hit, false_alarm = random_candidates(candidates, _RUNS, rng)
    truth = hit - false_alarm
    for count in [people] if people else (10, 20, 30, 60, 100, 200):
        tally = listeners.simulated(hit, false_alarm, count, rng)
        lost = truth.max(axis=1) - truth[range(_RUNS), listeners.chances(tally)[0].argmax(axis=1)]
        won = np.mean(listeners.winner(tally) >= 0)
        lines.append(f"{count:>9}  {np.mean(lost == 0):>16.0%}  {won:>12.0%}  {lost.mean():>16.3f}")
    closing = "This assumes that all pass, and that candidates differ as the paper's clips do."
    return "\n".join([*lines, closing])


def random_candidates(count: int, runs: int, rng: np.random.Generator) -> np.ndarray:
    """The hit rates and the false-alarm rates of so many of the study's clips, for each run."""
    scores = labels.scores(read_trials(project_file("data/ytmm/trials.csv")))
    file = project_file("data/ytmm/first_hearings.csv")
    firsts = read_first_hearings(file, known=set(scores["clip_id"]))
    rates = labels.with_recognition(scores, firsts)[["score", "false_alarm_rate"]].to_numpy(float)
    return rates.T[:, rng.random((runs, len(rates))).argsort()[:, :count]]


def _most_that_fit(sizes: range, minutes_of: Callable[[int], float], minutes: float) -> int:
    if not (fitting := bisect(sizes, minutes - PREPARING_MINUTES, key=minutes_of)):
        shortest = math.ceil(minutes_of(sizes[0]) + PREPARING_MINUTES)
        raise InputError(f"{minutes:g} min are too few: this takes at least {shortest} min")
    return sizes[fitting - 1]


def _evidence(trials: pd.DataFrame, schedule: Sequence[Slot], kept: int, joined: int) -> Evidence:
    clips = labels.scores(trials).query("n_trials > 1")
    score, n = clips["score"].astype(float), clips["n_trials"]
    sampling_variance = score * (1 - score) / (n - 1)
    true_variance = score.var() - sampling_variance.mean()
    if not (true_variance > 0 and sampling_variance.any()):
        raise InputError(
            f"the pilot's {len(trials)} trials show no differences between clips beyond chance; "
            "let more people play, or plan without --pilot"
        )
    return Evidence(
        noise_ratio=(sampling_variance * n).mean() / true_variance,
        counted_share=len(trials) / (kept * _count_targets(schedule)),
        kept_share=kept / joined,
    )


def _count_targets(schedule: Sequence[Slot]) -> int:
    return sum(role in TARGET_ROLES for role in item_roles(schedule))
