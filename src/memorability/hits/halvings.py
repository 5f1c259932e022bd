"""A catalogue's halvings, and the labels that all of them can train and test."""

import numpy as np
import pandas as pd

from memorability.errors import InputError
from memorability.hits.catalogue import Catalogue
from memorability.hits.copies import song_codes
from memorability.hits.groups import Groups, Halving
from memorability.hits.names import SMALLEST_SUBSET
from memorability.study.params.hits import Protocol

# Half of them are tested, and fewer leave the permutation test too few orders.
FEWEST_GROUPS = 16
_LARGEST_GROUP = 1 / 3
# A label is balanced when its shares differ by this many of a random split's standard errors.
TOLERANCE = 0.5
_SIZE_WEIGHT = 3.0
_PAIRS_A_DRAW = 128
_FRUITLESS_DRAWS = 20


def draw_halvings(
    catalogue: Catalogue, groups: Groups, protocol: Protocol
) -> tuple[list[Halving], pd.DataFrame]:
    """The halvings, and the labels that are common enough in each."""
    check_size(catalogue, groups)
    truth = catalogue.labels.to_numpy()
    halvings = [
        groups.split(
            balanced_halves(truth, groups.codes, np.random.default_rng([protocol.seed, index, 0]))
        )
        for index in range(protocol.splits)
    ]
    usable = np.logical_and.reduce(
        [can_test(truth[one.train], truth[one.test]) for one in halvings]
    )
    if not usable.any():
        raise _no_label(catalogue)
    return halvings, catalogue.labels.loc[:, usable]


def can_test(trained: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Whether each label has enough titles of both classes to train on, and some to test on."""
    return (2 * rarer(trained) >= SMALLEST_SUBSET) & (rarer(tested) > 0)


def check_size(catalogue: Catalogue, groups: Groups | None = None) -> None:
    """Refuse a catalogue that no halving could serve. With no groups yet, it is quick."""
    if not (rarer(catalogue.labels.to_numpy(bool)) >= SMALLEST_SUBSET).any():
        raise _no_label(catalogue)
    sizes = np.bincount((groups or Groups.of(catalogue, song_codes(catalogue, []))).codes)
    if len(sizes) < FEWEST_GROUPS or sizes.max() > _LARGEST_GROUP * sizes.sum():
        kind = (
            "artists or albums, counting as one those who share a song"
            if catalogue.related
            else "songs"
        )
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
    return InputError(
        f"{catalogue.name}: its {len(catalogue.labels)} titles give no label to learn. A "
        f"popularity level, label_ column, genre or tag must be true of {SMALLEST_SUBSET // 2} "
        f"titles in each training half, and false of as many.{option}{catalogue.columns_hint}"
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

    loads = _loads(truth, groups, sizes)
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


def _loads(truth: np.ndarray, groups: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """What each group adds to a half: its surplus of each label, then its number of titles."""
    counts = np.zeros((len(sizes), truth.shape[1]))
    titles, labels = truth.nonzero()
    np.add.at(counts, (groups[titles], labels), 1)
    rates = truth.mean(axis=0)
    errors = np.sqrt(len(truth) * rates * (1 - rates)).clip(min=1)
    surplus = (counts - np.outer(sizes, rates)) / errors
    return np.column_stack([surplus, _SIZE_WEIGHT * sizes / np.sqrt(len(truth))])
