"""How many participants a wanted reliability needs.

A score is a clip's true rate plus sampling noise, which shrinks with the number of trials.
Reliability is the true rates' share of the scores' variance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from memorability.errors import InputError
from memorability.game.results import read_results
from memorability.game.schedule import PAPER_ITEMS, TARGET_ROLES, item_roles, make_schedule
from memorability.resources import project_file
from memorability.study.measures import labels
from memorability.study.trials import Slot, read_trials

_PAPER_PLAYED, _PAPER_PASSED = 218, 163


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
    trials = pd.DataFrame(read_trials(project_file("data/ytmm/trials.csv")))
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
    trials = kept * from_each
    recruited = math.ceil(kept / evidence.kept_share)
    return Plan(
        recruited, kept, trials, evidence.reliability(trials), evidence.reliability(trials / 2)
    )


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
