"""Deal clips to items afresh for each participant, so that all clips get their share of roles."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from memorability.errors import InputError
from memorability.game.schedule import FOIL, FOIL_ROLES, TARGET, TARGET_ROLES
from memorability.study.trials import ROLES


class Dealer:
    """A deal lists the clip of each item. Clips are numbered from 0.

    `fixed` has each clip's fixed role, or None. Each of the `strata` gets its share of each role.
    """

    def __init__(
        self,
        n_clips: int,
        item_roles: Sequence[str],
        fixed: Sequence[str | None] = (),
        strata: Sequence[str | None] = (),
    ) -> None:
        self._items = {role: np.flatnonzero(np.array(item_roles) == role) for role in ROLES}
        self._dealt = {role: np.zeros(n_clips, int) for role in ROLES}
        self._seated = np.zeros((len(item_roles), n_clips), np.int32)
        self._fixed = np.array([role or "" for role in fixed or [None] * n_clips])
        self._strata = np.array([name or "" for name in strata or [None] * n_clips])

    def deal(self, rng: np.random.Generator) -> list[int]:
        """Targets are the clips that were targets least often, and so on within each role."""
        chosen = {
            role: self._least_used(self._pool(role), self._dealt[role], len(items), rng)[0]
            for role, items in self._items.items()
        }
        wanted = {role: len(self._items[role]) - len(chosen[role]) for role in ROLES}
        as_target = np.sum([self._dealt[role] for role in TARGET_ROLES], axis=0)
        n_targets = sum(wanted[role] for role in TARGET_ROLES)
        named, _ = self._least_used(self._pool(TARGET), as_target, n_targets, rng)
        free, others = self._least_used(self._pool(""), as_target, n_targets - len(named), rng)
        deal = np.empty(len(self._seated), int)
        for pool, roles in (
            (np.r_[named, free], TARGET_ROLES[::-1]),
            (np.r_[self._pool(FOIL), others], FOIL_ROLES[::-1]),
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

    def _pool(self, fixed: str) -> np.ndarray:
        return np.flatnonzero(self._fixed == fixed)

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
