"""What stays the same for all participants of a game, and how its clips are dealt to each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.optimize import linear_sum_assignment

from memorability.audio.format import CLIP_SECONDS
from memorability.errors import InputError
from memorability.game.schedule import FOIL, FOIL_ROLES, TARGET, TARGET_ROLES, item_roles
from memorability.game.settings import Blueprint, Condition
from memorability.study.trials import ROLES, Slot

CLIPS_FOLDER = "clips"
# The tune of each practice slot. These slots count up to -1.
PRACTICE = (0, 1, 0, 2, 1)
# A rough allowance for the sound check and practice.
PREPARING_MINUTES = 2
TEST_GAP_S = 1


class Stimulus(BaseModel):
    """A prepared clip. `file` lies in the clips folder, and its name is a digest of its source."""

    clip_id: str
    file: str
    peak: float
    seconds: float = CLIP_SECONDS
    source: str = ""
    source_start_s: float | None = None
    source_end_s: float | None = None
    group: str | None = None
    views: int | None = None
    country: str | None = None
    source_sha256: str | None = None
    fixed_role: str | None = None
    stratum: str | None = None
    columns: dict[str, str] = {}

    def row(self) -> dict[str, Any]:
        """As a manifest describes it, with the other columns of the one that it came from."""
        inner = {"peak", "seconds", "source_sha256", "fixed_role", "stratum", "columns"}
        own = self.model_dump(exclude=inner)
        return own | {name: cell for name, cell in self.columns.items() if name not in own}


class Design(BaseModel):
    """`recipe` is None for a game of format 1, which kept no record of its sources."""

    clips: list[Stimulus]
    schedule: list[Slot]
    gap_s: float
    break_s: float
    seed: int
    recipe: Blueprint | None = None

    @property
    def made_from(self) -> Blueprint:
        return self.recipe or Blueprint(gap_s=self.gap_s, break_s=self.break_s, seed=self.seed)

    def fixed_parts(self) -> dict[str, object]:
        """All that must stay as it is, for earlier and later participants to play one game."""
        return {
            "clips": {(clip.clip_id, clip.file) for clip in self.clips},
            **self.model_dump(exclude={"clips", "recipe"}),
            "roles": {(clip.clip_id, clip.fixed_role) for clip in self.clips if clip.fixed_role},
            "balance": {(clip.clip_id, clip.stratum) for clip in self.clips if clip.stratum},
            **self.made_from.model_dump(include={"conditions", "delay_hours", "instructions"}),
        }

    def check_clips(self, folder: Path) -> None:
        for clip in self.clips:
            if not (path := folder / CLIPS_FOLDER / clip.file).is_file():
                cure = "Run the command that started the game again"
                raise InputError(f"{path}, the clip {clip.clip_id!r}, is missing. {cure}")


def playing_minutes(schedule: Sequence[Slot], pace: Condition, clip_s: float) -> float:
    """How long a game takes if every answer comes while its clip plays."""
    return (len(schedule) * (clip_s + pace.gap_s) + (schedule[-1].stage - 1) * pace.break_s) / 60


class Dealer:
    """Deals afresh for each participant, so that each clip and stratum gets its share of roles.

    A deal lists the clip of each item. Clips are numbered from 0.
    """

    def __init__(self, design: Design) -> None:
        roles, clips = np.array(item_roles(design.schedule)), design.clips
        self._items = {role: np.flatnonzero(roles == role) for role in ROLES}
        self._dealt = {role: np.zeros(len(clips), int) for role in ROLES}
        self._seated = np.zeros((len(roles), len(clips)), np.int32)
        fixed = np.array([clip.fixed_role or "" for clip in clips])
        self._pools = {name: np.flatnonzero(fixed == name) for name in ("", TARGET, FOIL, *ROLES)}
        self._strata = np.array([clip.stratum or "" for clip in clips])

    def deal(self, rng: np.random.Generator) -> list[int]:
        """Targets are the clips that were targets least often, and so on within each role."""
        chosen = {
            role: self._least_used(self._pools[role], self._dealt[role], len(items), rng)[0]
            for role, items in self._items.items()
        }
        wanted = {role: len(self._items[role]) - len(chosen[role]) for role in ROLES}
        as_target = np.sum([self._dealt[role] for role in TARGET_ROLES], axis=0)
        n_targets = sum(wanted[role] for role in TARGET_ROLES)
        named, _ = self._least_used(self._pools[TARGET], as_target, n_targets, rng)
        free, others = self._least_used(self._pools[""], as_target, n_targets - len(named), rng)
        deal = np.empty(len(self._seated), int)
        for pool, roles in (
            (np.r_[named, free], TARGET_ROLES[::-1]),
            (np.r_[self._pools[FOIL], others], FOIL_ROLES[::-1]),
        ):
            for role in roles:
                more, pool = self._least_used(pool, self._dealt[role], wanted[role], rng)
                if len(more) < wanted[role]:
                    raise InputError(
                        f"the schedule has {len(self._items[role])} items of the role {role}, "
                        f"and the clips' own roles leave only {len(chosen[role]) + len(more)}"
                    )
                deal[self._items[role]] = self._seat(role, np.r_[chosen[role], more], rng)
        return deal.tolist()

    def count(self, deal: Sequence[int], times: int = 1) -> None:
        """Take note of a deal that went to a participant, or with -1 take it back."""
        clips = np.array(deal)
        self._seated[np.arange(len(clips)), clips] += times
        for role, items in self._items.items():
            self._dealt[role][clips[items]] += times

    def _least_used(
        self, pool: np.ndarray, uses: np.ndarray, n: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `n` least used clips of a pool, ties broken at random, and the rest."""
        ranked, turns = pool[np.lexsort((rng.random(len(pool)), uses[pool]))], np.empty(len(pool))
        # Each stratum's clips are spread evenly along the queue, so its head holds their share.
        for stratum in np.unique(strata := self._strata[ranked]):
            size = np.count_nonzero(members := strata == stratum)
            turns[members] = (np.arange(size) + rng.random()) / size
        ranked = ranked[turns.argsort()]
        return ranked[:n], ranked[n:]

    def _seat(self, role: str, clips: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each clip takes an item that it had least often. Fixed clips so form Latin squares."""
        uses = self._seated[np.ix_(self._items[role], clips)]
        return clips[linear_sum_assignment(uses + rng.random(uses.shape) / (len(clips) + 1))[1]]
