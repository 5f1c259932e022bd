"""Evidence for a claim: one shuffle of groups, and one interval. docs/claims.md has the method.

Items of one group, such as an artist's clips, are alike, so the group is the unit of both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, ndtri, stdtr, stdtrit

FEWEST_GROUPS = 8
_UPPER = 0.975
_GROUPS_A_STRATUM = 8


class Estimate(NamedTuple):
    """A score and its 95% interval. `p_value` is under 0.05 just when `low` is above chance."""

    value: float
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan

    @property
    def is_told(self) -> bool:
        """False where the groups are too few to support the value."""
        return not np.isnan(self.low)


def effective_groups(sizes: ArrayLike) -> int:
    """The number of equal groups that would tell as much (Kish's formula)."""
    return round(np.sum(sizes) ** 2 / np.square(sizes).sum()) if np.any(sizes) else 0


def estimate(
    value: float,
    pulls: NDArray,
    *,
    sizes: NDArray | None = None,
    chance: float = 0.0,
    bounds: tuple[float, float] = (-np.inf, np.inf),
    luck: float = 1.0,
) -> Estimate:
    """A group's pull is the score less the score without that group, the predictions held fixed.

    Pulls show the luck of the items tested. But each item also trains the models that test the
    others, which adds up to as much variance again: `luck` is that share. A score between two
    finite `bounds` is judged on the logit scale, which for a correlation is Fisher's.
    """
    sizes = np.ones(len(pulls)) if sizes is None else np.asarray(sizes)
    if (count := effective_groups(sizes)) < FEWEST_GROUPS or np.isnan(value):
        return Estimate(float(value))
    pulls, student = np.asarray(pulls)[sizes > 0], stdtrit(count - 1, _UPPER)
    error = np.sqrt(len(pulls) * pulls.var(ddof=1) * (1 + luck * (ndtri(_UPPER) / student) ** 2))
    error, sides = max(error, 1e-12), np.array([-student, student])
    if np.isfinite(span := bounds[1] - bounds[0]):
        share, null = ((np.array([value, chance]) - bounds[0]) / span).clip(1e-9, 1 - 1e-9)
        error /= span * share * (1 - share)
        gap, ends = logit(share) - logit(null), expit(logit(share) + sides * error)
        ends = bounds[0] + span * ends
    else:
        gap, ends = value - chance, np.clip(value + sides * error, *bounds)
    p_value = min(1.0, 2 * stdtr(count - 1, -gap / error))
    return Estimate(*map(float, (value, min(value, ends[0]), max(value, ends[1]), p_value)))


def shuffles(groups: NDArray, count: int, rng: np.random.Generator) -> NDArray:
    """Orders of the items (1 + count, items). The first is the true one.

    Each group takes all its values from one group of like size, and goes round again if that is
    smaller. Among equal groups an order is a permutation, and a test is exact. Among unequal ones
    it is not, so a statistic must not depend on the values' total.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group = np.lexsort((rng.random(len(members)), members))
    starts, strata = np.cumsum(sizes) - sizes, _strata(sizes)
    place, takers = np.argsort(by_group) - starts[members], np.argsort(strata, kind="stable")
    orders = np.tile(np.arange(len(members), dtype=np.int32), (1 + count, 1))
    giver = np.empty_like(takers)
    for order in orders[1:]:
        giver[takers] = np.argsort(strata + rng.random(len(sizes)))
        givers = giver[members]
        order[:] = by_group[starts[givers] + place % sizes[givers]]
    return orders


def _strata(sizes: NDArray) -> NDArray:
    """Number the groups' classes of size. A class holds enough groups, and all of each size."""
    distinct, counts = np.unique(sizes, return_counts=True)
    edges, held = list[int](), 0
    for size, count, left in zip(distinct, counts, counts[::-1].cumsum()[::-1], strict=True):
        if min(held, left) >= _GROUPS_A_STRATUM:
            edges, held = [*edges, size], 0
        held += count
    return np.digitize(sizes, edges)
