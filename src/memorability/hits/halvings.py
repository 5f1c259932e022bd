"""A catalogue's halvings, and the labels that all of them can train and test."""

import numpy as np
import pandas as pd

from memorability.errors import InputError
from memorability.hits.catalogue import Catalogue
from memorability.hits.names import SMALLEST_SUBSET
from memorability.hits.sampling import balanced_halves
from memorability.params.hits import Protocol

# Half of them are tested, and fewer leave the permutation test too few orders.
FEWEST_ARTISTS = 16
_LARGEST_ARTIST = 1 / 3


def draw_halvings(
    catalogue: Catalogue, protocol: Protocol
) -> tuple[list[np.ndarray], pd.DataFrame]:
    """For each halving, which titles train; and the labels that are common enough in each."""
    check_size(catalogue)
    truth, artists = catalogue.labels.to_numpy(), catalogue.artist_codes
    halvings = [
        balanced_halves(truth, artists, np.random.default_rng([protocol.seed, index, 0]))
        for index in range(protocol.splits)
    ]
    usable = np.ones(truth.shape[1], bool)
    for train in halvings:
        usable &= (2 * _rarer(truth[train]) >= SMALLEST_SUBSET) & (_rarer(truth[~train]) > 0)
    if not usable.any():
        raise _no_label(catalogue)
    return halvings, catalogue.labels.loc[:, usable]


def check_size(catalogue: Catalogue) -> None:
    """Refuse a catalogue that no halving could serve. Quick, so it comes before any audio."""
    if not (_rarer(catalogue.labels.to_numpy(bool)) >= SMALLEST_SUBSET).any():
        raise _no_label(catalogue)
    sizes = np.bincount(catalogue.artist_codes)
    if len(sizes) < FEWEST_ARTISTS or sizes.max() > _LARGEST_ARTIST * sizes.sum():
        raise InputError(
            f"{catalogue.name}: it has {len(sizes)} artists, one with {sizes.max()} of the "
            f"{sizes.sum()} titles. Halves by artist need {FEWEST_ARTISTS}, none with more than "
            "a third of the titles; add titles or remove the artist column"
        )


def _rarer(truth: np.ndarray) -> np.ndarray:
    return np.minimum(truth.sum(axis=0), (~truth).sum(axis=0))


def _no_label(catalogue: Catalogue) -> InputError:
    unused = f" These columns were not used: {', '.join(catalogue.unused[:20])}."
    return InputError(
        f"{catalogue.name}: its {len(catalogue.labels)} titles give no label to learn. A "
        f"popularity level, label_ column, genre or tag must be true of {SMALLEST_SUBSET // 2} "
        f"titles in each training half, and false of as many.{unused if catalogue.unused else ''}"
    )
