"""The titles that a split must not part: a song's copies, an artist's titles, albums and duets."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from memorability.hits.catalogue import Catalogue
from memorability.hits.names import HIT
from memorability.study.groups import join

# Duets can chain most artists together. They join groups up to the first of these shares of the
# titles at which one fold can hold any group, and enough groups are left to shuffle.
_SHARES = (1 / 5, 1 / 10, 1 / 20, 1 / 40, 1 / 80)
_ENOUGH_GROUPS = 24


@dataclass(frozen=True)
class Halving:
    """Which titles train and which are tested. Some may do neither."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Groups:
    """`songs` and `codes` number each title's song and group, from 0.

    The other three have an entry for each name in each credit: its title, its artist's number, and
    the title that decides that artist's side. An album counts as one more guest, since
    compilations would chain most artists together just as duets do.
    """

    songs: np.ndarray
    codes: np.ndarray
    titles: np.ndarray
    artists: np.ndarray
    homes: np.ndarray

    @classmethod
    def of(cls, catalogue: Catalogue, songs: np.ndarray) -> Self:
        relations = dict[str, list](artist=[]) | catalogue.related | {"artist": catalogue.credits}
        names = [
            [(kind, key) for kind, keys in relations.items() for key in keys[title]]
            for title in range(len(songs))
        ]
        # Leads come first, so an artist is at home among its own titles, if it has any.
        credits = sorted(
            (place > 0, title, name)
            for title, own in enumerate(names)
            for place, name in enumerate(own)
        )
        known: dict[tuple[str, str], tuple[int, int]] = {}
        entries = [(row, *known.setdefault(name, (len(known), row))) for _, row, name in credits]
        titles, artists, homes = np.array(entries, int).reshape(-1, 3).T
        firm = join({"song": [[one] for one in songs.tolist()], "lead": [own[:1] for own in names]})
        hits = catalogue.labels[HIT].to_numpy() if HIT in catalogue.labels else np.ones(len(songs))
        duets = Counter(zip(firm[titles].tolist(), firm[homes].tolist(), strict=True))
        return cls(songs, _join(firm, duets, hits), titles, artists, homes)

    def split(self, train: np.ndarray) -> Halving:
        """Set aside the titles whose artists lie on both sides, unless that is most titles."""
        kept = ~self.astray(train)
        return (
            Halving(train & kept, ~train & kept) if kept.mean() >= 0.5 else Halving(train, ~train)
        )

    def astray(self, sides: np.ndarray) -> np.ndarray:
        """Which titles name an artist who is at home on another side."""
        astray = np.zeros(len(sides), bool)
        astray[self.titles[sides[self.titles] != sides[self.homes]]] = True
        return astray

    def on_both_sides(self, split: Halving) -> int:
        """How many artists a split trains on and tests on."""
        trained, tested = (self.artists[side[self.titles]] for side in (split.train, split.test))
        return len(np.intersect1d(trained, tested))


def _join(firm: np.ndarray, duets: Counter[tuple[int, int]], hits: np.ndarray) -> np.ndarray:
    sizes = np.bincount(firm)
    enough = min(_ENOUGH_GROUPS, 0.75 * _effective_count(sizes))
    for share in _SHARES:
        sets, held = DisjointSet(range(len(sizes))), sizes.copy()
        for (one, other), _ in duets.most_common():
            together = held[sets[one]] + held[sets[other]]
            if together <= share * len(firm) and sets.merge(one, other):
                held[sets[one]] = together
        codes = np.unique([sets[group] for group in range(len(sizes))], return_inverse=True)[1][
            firm
        ]
        most_hits = max(np.bincount(firm, hits).max(), _SHARES[0] * hits.sum())
        if (
            _effective_count(np.bincount(codes)) >= enough
            and np.bincount(codes, hits).max() <= most_hits
        ):
            return codes
    return firm


def _effective_count(sizes: np.ndarray) -> float:
    """How many groups of equal size would tell as much."""
    return float(sizes.sum() ** 2 / np.square(sizes).sum())
