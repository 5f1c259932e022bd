"""Shuffled, repeated folds that keep each group of clips together."""

import heapq
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.core.tables import read_csv


def assign_folds(
    clip_ids: Sequence[str], groups: Sequence[str], *, folds: int, repeats: int, seed: int
) -> pd.DataFrame:
    """`clip_id, repeat, fold`. Neither the clips' order nor their labels play a part."""
    order = np.argsort(np.array(clip_ids, object))
    ids = np.array(clip_ids, object)[order]
    _, members, sizes = np.unique(
        np.array(groups, object)[order], return_inverse=True, return_counts=True
    )
    frames = []
    for repeat in range(repeats):
        shuffled = np.random.default_rng([seed, repeat]).permutation(len(sizes))
        # Groups too large to be evened out later go first; the rest keep their random order.
        large = sizes[shuffled] > len(ids) / folds / 2
        fold_of_group = np.empty(len(sizes), int)
        smallest = [(0, fold) for fold in range(folds)]
        for group in [*shuffled[large], *shuffled[~large]]:
            size, fold_of_group[group] = smallest[0]
            heapq.heapreplace(smallest, (size + sizes[group], smallest[0][1]))
        frames.append(
            pd.DataFrame({"clip_id": ids, "repeat": repeat, "fold": fold_of_group[members]})
        )
    return pd.concat(frames, ignore_index=True)


def read_clips(labels: Path, folds: Path) -> pd.DataFrame:
    """The labels, with each clip's `group`."""
    groups = read_csv(folds).drop_duplicates("clip_id")[["clip_id", "group"]]
    return read_csv(labels).merge(groups, on="clip_id")
