"""Deal clips to items afresh for each participant, so that all clips get their share of roles."""

from collections.abc import Sequence

import numpy as np

from memorability.game.schedule import TARGET_ROLES
from memorability.study.trials import ROLES


class Dealer:
    """A deal lists the clip of each item. Clips are numbered from 0."""

    def __init__(self, n_clips: int, item_roles: Sequence[str]) -> None:
        self._items = {role: np.flatnonzero(np.array(item_roles) == role) for role in ROLES}
        self._dealt = {role: np.zeros(n_clips, int) for role in ROLES}

    def deal(self, rng: np.random.Generator) -> list[int]:
        """Targets are the clips that were targets least often, and so on within each role."""
        as_target = np.sum([self._dealt[role] for role in TARGET_ROLES], axis=0)
        n_targets = sum(len(self._items[role]) for role in TARGET_ROLES)
        targets, others = _least_used(np.arange(len(as_target)), as_target, n_targets, rng)
        deal = np.empty(sum(map(len, self._items.values())), int)
        for pool, roles in (targets, TARGET_ROLES[::-1]), (others, ("vigilance", "filler")):
            for role in roles:
                items = self._items[role]
                chosen, pool = _least_used(pool, self._dealt[role], len(items), rng)
                deal[items] = rng.permutation(chosen)
        return deal.tolist()

    def count(self, deal: Sequence[int], times: int = 1) -> None:
        """Take note of a deal that went to a participant, or with -1 take it back."""
        clips = np.array(deal)
        for role, items in self._items.items():
            self._dealt[role][clips[items]] += times


def _least_used(
    pool: np.ndarray, uses: np.ndarray, n: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The `n` least used clips of a pool, ties broken at random, and the rest."""
    ranked = pool[np.lexsort((rng.random(len(pool)), uses[pool]))]
    return ranked[:n], ranked[n:]
