"""What so many participants and minutes achieve, in a game or a listener test.

A score is a clip's true rate plus sampling noise, which shrinks with the number of trials.
Reliability is the true rates' share of the scores' variance.
"""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from memorability.audio.format import CLIP_SECONDS
from memorability.errors import InputError
from memorability.game import schedule as schedules
from memorability.game.design import PREPARING_MINUTES, TEST_GAP_S, playing_minutes
from memorability.game.results import Scoresheet
from memorability.game.settings import Condition
from memorability.game.summary import too_few
from memorability.resources import project_file
from memorability.study.measures import labels, listeners
from memorability.study.trials import Slot, read_first_hearings, read_trials

_PAPER_PLAYED, _PAPER_PASSED = 218, 163
_LOGO_S, _RUNS = 3, 4000


class Evidence:
    """What a pilot, or else the paper's study, says of clips and listeners."""

    def __init__(self, folder: Path | None = None) -> None:
        if folder:
            pilot = Scoresheet(folder)
            trials, schedule = pilot.trials, pilot.design.schedule
            kept, joined = pilot.count("passed"), len(pilot.participants)
        else:
            trials = read_trials(project_file("data/ytmm/trials.csv"))
            schedule = schedules.make_schedule(schedules.PAPER_ITEMS)
            kept, joined = _PAPER_PASSED, _PAPER_PLAYED
        clips = labels.scores(trials).query("n_trials > 1")
        score, n = clips["score"].astype(float), clips["n_trials"]
        sampling_variance = score * (1 - score) / (n - 1)
        true_variance = score.var() - sampling_variance.mean()
        if not (true_variance > 0 and sampling_variance.any()):
            raise InputError(
                f"the pilot's {len(trials)} trials show no differences between clips beyond "
                "chance; let more people play, or plan without --pilot"
            )
        # The variance of one trial over the variance of the true rates.
        self.noise_ratio = (sampling_variance * n).mean() / true_variance
        # Of a kept participant's targets, those that the pair rule counts.
        self.counted_share = len(trials) / (kept * _count_targets(schedule))
        self.kept_share = kept / joined

    def reliability(self, trials_a_clip: float) -> float:
        return trials_a_clip / (trials_a_clip + self.noise_ratio)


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
        return playing_minutes(schedule, Condition(), CLIP_SECONDS)

    if not 0 < reliability < 1:
        raise InputError(f"the reliability must lie between 0 and 1, unlike {reliability:g}")
    if minutes is not None:
        sizes = range(schedules.FEWEST_ITEMS, min(n_clips, schedules.MOST_ITEMS) + 1)
        items = _most_that_fit(sizes, lambda n: minutes_of(schedules.make_schedule(n)), minutes)
    schedule, evidence = schedules.choose_schedule([None] * n_clips, items, file), Evidence(pilot)
    from_each = _count_targets(schedule) * evidence.counted_share / n_clips
    needed = math.ceil(evidence.noise_ratio * reliability / (1 - reliability) / from_each)
    people = people or math.ceil(needed / evidence.kept_share)
    trials = (kept := int(people * evidence.kept_share)) * from_each
    whole, half = evidence.reliability(trials), evidence.reliability(trials / 2)
    lines = [
        f"Recruit {people} participants, for {len(schedule)} slots each "
        f"(about {minutes_of(schedule):.0f} min at the paper's pace).",
        f"Serve it with --items {items}." if minutes else None,
        f"About {kept} will pass, giving {trials:.0f} trials a clip: "
        f"reliability {whole:.2f}, split-half consistency {half:.2f}.",
        f"This assumes clips and listeners like those of the {'pilot' if pilot else 'paper'}.",
        too_few(n_clips),
    ]
    return "\n".join(filter(None, lines))


def listener_plan(
    candidates: int, people: int | None, minutes: float | None, items: int | None
) -> str:
    """From simulated tests whose candidates are clips of the study."""

    def minutes_of(foils: int) -> float:
        schedule = schedules.listener_schedule(candidates, foils)
        return playing_minutes(schedule, Condition(gap_s=TEST_GAP_S), _LOGO_S)

    sizes = schedules.foil_counts(candidates)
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


def _count_targets(schedule: Sequence[Slot]) -> int:
    return sum(role in schedules.TARGET_ROLES for role in schedules.item_roles(schedule))
