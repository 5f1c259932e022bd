"""The titles that a split must not part (copies, an artist's titles, albums), and the halvings."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from memorability.errors import InputError
from memorability.hits.catalogue import Catalogue
from memorability.hits.names import HIT, SMALLEST_SUBSET
from memorability.models.evaluation.evidence import effective_groups
from memorability.study.groups import join
from memorability.study.params.hits import Protocol

# Duets can chain most artists together. They join groups up to the first of these shares of the
# titles at which one fold can hold any group, and enough groups are left to shuffle.
_SHARES = (1 / 5, 1 / 10, 1 / 20, 1 / 40, 1 / 80)
_ENOUGH_GROUPS = 24
# Half of them are tested, and fewer leave the permutation test too few orders.
FEWEST_GROUPS = 16
_LARGEST_GROUP = 1 / 3
# A label is balanced when its shares differ by this many of a random split's standard errors.
TOLERANCE = 0.5
_SIZE_WEIGHT = 3.0
_PAIRS_A_DRAW = 128
_FRUITLESS_DRAWS = 20
# Which titles train and which are tested. Some may do neither.
Halving = tuple[np.ndarray, np.ndarray]


class Groups:
    """`songs` and `codes` number each title's song and group, from 0.

    `titles`, `artists` and `homes` have an entry for each name in each credit: its title, its
    artist's number, and the title that decides that artist's side. An album counts as one more
    guest, since compilations would chain most artists together just as duets do.
    """

    def __init__(self, catalogue: Catalogue, songs: np.ndarray) -> None:
        self._catalogue, self.songs = catalogue, songs
        relations = dict[str, list](artist=[]) | catalogue.related | {"artist": catalogue.credits}
        names = [
            [(kind, key) for kind, keys in relations.items() for key in keys[title]]
            for title in range(len(songs))
        ]
        # Leads come first, so an artist is at home among its own titles, if it has any.
        credits = sorted(
            (at > 0, row, name) for row, own in enumerate(names) for at, name in enumerate(own)
        )
        known: dict[tuple[str, str], tuple[int, int]] = {}
        entries = [(row, *known.setdefault(name, (len(known), row))) for _, row, name in credits]
        self.titles, self.artists, self.homes = np.array(entries, int).reshape(-1, 3).T
        firm = join({"song": [[one] for one in songs.tolist()], "lead": [own[:1] for own in names]})
        hits = catalogue.is_hit if HIT in catalogue.labels else np.ones(len(songs))
        duets = Counter(zip(firm[self.titles].tolist(), firm[self.homes].tolist(), strict=True))
        self.codes = _join(firm, duets, hits)

    def split(self, train: np.ndarray) -> Halving:
        """Set aside the titles whose artists lie on both sides, unless that is most titles."""
        kept = ~self.astray(train)
        return (train & kept, ~train & kept) if kept.mean() >= 0.5 else (train, ~train)

    def astray(self, sides: np.ndarray) -> np.ndarray:
        """Which titles name an artist who is at home on another side."""
        return np.isin(np.arange(len(sides)), self.titles[sides[self.titles] != sides[self.homes]])

    def on_both_sides(self, split: Halving) -> int:
        return len(np.intersect1d(*(self.artists[side[self.titles]] for side in split)))

    def counts(self, halvings: list[Halving]) -> dict[str, Any]:
        related, credits = self._catalogue.related, self._catalogue.credits
        named = related.get("artist", [[]] * len(self.songs))
        return {
            "titles": len(self.songs),
            "songs": int(self.songs.max()) + 1,
            "artists": len({name for own in credits for name in own}) if any(named) else None,
            "titles_with_no_artist": named.count([]),
            "kept_together": sorted({kind.split()[-1] for kind in related}),
            "groups": int(self.codes.max()) + 1,
            "duets_set_aside": max(int((~train & ~test).sum()) for train, test in halvings),
            "artists_on_both_sides": max(map(self.on_both_sides, halvings)),
        }


def _join(firm: np.ndarray, duets: Counter[tuple[int, int]], hits: np.ndarray) -> np.ndarray:
    sizes = np.bincount(firm)
    enough = min(_ENOUGH_GROUPS, 0.75 * effective_groups(sizes))
    most_hits = max(np.bincount(firm, hits).max(), _SHARES[0] * hits.sum())
    for share in _SHARES:
        sets, held = DisjointSet(range(len(sizes))), sizes.copy()
        for (one, other), _ in duets.most_common():
            together = held[sets[one]] + held[sets[other]]
            if together <= share * len(firm) and sets.merge(one, other):
                held[sets[one]] = together
        codes = np.unique([sets[group] for group in firm.tolist()], return_inverse=True)[1]
        is_spread = np.bincount(codes, hits).max() <= most_hits
        if is_spread and effective_groups(np.bincount(codes)) >= enough:
            return codes
    return firm


def draw_halvings(
    catalogue: Catalogue, groups: Groups, protocol: Protocol
) -> tuple[list[Halving], pd.DataFrame]:
    """The halvings, and the labels that are common enough in each."""
    truth = catalogue.labels.to_numpy()
    rngs = [np.random.default_rng([protocol.seed, index, 0]) for index in range(protocol.splits)]
    halvings = [groups.split(balanced_halves(truth, groups.codes, rng)) for rng in rngs]
    usable = np.all([can_test(truth[train], truth[test]) for train, test in halvings], axis=0)
    if not usable.any():
        raise _no_label(catalogue)
    return halvings, catalogue.labels.loc[:, usable]


def can_test(trained: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Whether each label has enough titles of both classes to train on, and some to test on."""
    return (2 * rarer(trained) >= SMALLEST_SUBSET) & (rarer(tested) > 0)


def check_size(catalogue: Catalogue, groups: Groups) -> None:
    """Refuse a catalogue that no halving could serve."""
    if not (rarer(catalogue.labels.to_numpy(bool)) >= SMALLEST_SUBSET).any():
        raise _no_label(catalogue)
    sizes = np.bincount(groups.codes)
    if len(sizes) < FEWEST_GROUPS or sizes.max() > _LARGEST_GROUP * sizes.sum():
        kind = "artists or albums, joined by songs" if catalogue.related else "songs"
        raise InputError(
            f"{catalogue.name}: it has {len(sizes)} {kind}, and one has {sizes.max()} of the "
            f"{sizes.sum()} rows. A fair split needs {FEWEST_GROUPS}, none with more than a third "
            "of the rows. Rows with the same id, title, features or audio are copies of one song"
        )


def rarer(truth: np.ndarray) -> np.ndarray:
    return np.minimum(truth.sum(axis=0), (~truth).sum(axis=0))


def _no_label(catalogue: Catalogue) -> InputError:
    unnamed = "popularity" not in catalogue.columns and catalogue.unused
    option = " Name the column of popularity with --popularity." if unnamed else ""
    return catalogue.lacking(
        f"its {len(catalogue.labels)} titles give no label to learn. A popularity level, label_ "
        f"column, genre or tag must be true of {SMALLEST_SUBSET // 2} titles in each training "
        f"half, and false of as many.{option}"
    )


def balanced_halves(truth: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which titles train. `groups` are codes from 0, and each lies on one side.

    With hundreds of labels, no whole new draw would ever balance them all. So pairs of groups
    are drawn again and swapped, until every label is balanced or no swap helps.
    """
    sizes = np.bincount(groups)
    order = rng.permutation(len(sizes))
    count = int(np.abs(sizes[order].cumsum() - len(groups) / 2).argmin()) + 1
    train, test = order[:count], order[count:]

    # What each group adds to a half: its surplus of each label, then its number of titles.
    counts, rates = pd.DataFrame(truth).groupby(groups).sum().to_numpy(), truth.mean(axis=0)
    errors = np.sqrt(len(truth) * rates * (1 - rates)).clip(min=1)
    surplus = (counts - np.outer(sizes, rates)) / errors
    loads = np.column_stack([surplus, _SIZE_WEIGHT * sizes / np.sqrt(len(truth))])
    excess = loads[train].sum(axis=0) - loads[test].sum(axis=0)
    fruitless = 0
    while np.abs(excess).max() > TOLERANCE and fruitless < _FRUITLESS_DRAWS:
        leaving = rng.integers(len(train), size=_PAIRS_A_DRAW)
        entering = rng.integers(len(test), size=_PAIRS_A_DRAW)
        swapped = excess + 2 * (loads[test[entering]] - loads[train[leaving]])
        best = np.square(swapped).sum(axis=1).argmin()
        fruitless += 1
        if np.square(swapped[best]).sum() < 0.999 * np.square(excess).sum():
            train[leaving[best]], test[entering[best]] = test[entering[best]], train[leaving[best]]
            excess, fruitless = swapped[best], 0
    return np.isin(groups, train)
