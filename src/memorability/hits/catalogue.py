"""A data set of titles, whatever its source."""

import importlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.core.downloads.assets import Asset
from memorability.hits.names import HIT, POPULARITY, SMALLEST_SUBSET
from memorability.hits.sheet import listing
from memorability.study.credits import artist_keys
from memorability.study.params.hits import CatalogueSpec


@dataclass(frozen=True)
class TitleAudio:
    """A title's audio. `place` names its row in errors."""

    id: str
    place: str
    source: Path | Asset


@dataclass(frozen=True)
class Catalogue:
    """`labels` is boolean, one row a title. The rest has the same order, or is None if absent.

    `name` is what errors call the data set, and `counts` is popularity where that is a number.
    `shown` names each title in the outputs. `columns` tells which column served as what, and
    `unused` lists those that were passed over.
    """

    name: str
    labels: pd.DataFrame
    supplied: pd.DataFrame | None = None
    ids: Sequence[str] | None = None
    titles: Sequence[str] | None = None
    lyrics: Sequence[str] | None = None
    artists: Sequence[str] | None = None
    counts: np.ndarray | None = None
    dates: np.ndarray | None = None
    recordings: Sequence[TitleAudio] | None = None
    shown: pd.DataFrame | None = None
    columns: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)

    @cached_property
    def credits(self) -> list[list[str]]:
        """Each title's artists, the lead first."""
        blank = [""] * len(self.labels)
        return list(map(artist_keys, self.artists or blank, self.titles or blank))

    @property
    def identities(self) -> pd.DataFrame:
        if self.shown is not None:
            return self.shown
        return pd.DataFrame({"id": self.ids or range(1, len(self.labels) + 1)})

    @property
    def columns_hint(self) -> str:
        """The end of an error that naming a column may mend."""
        used = f" These columns were used: {listing(self.columns.values())}." * bool(self.columns)
        return f"{used} These were not used: {listing(self.unused)}." if self.unused else ""


def load_catalogue(dataset: CatalogueSpec) -> Catalogue:
    return importlib.import_module(f"memorability.{dataset.module}").load(dataset)


def thirds(counts: Sequence[float] | np.ndarray) -> np.ndarray:
    """0, 1 or 2 for the lowest, middle and highest third.

    Equal counts stay together. However many tie, the least count is 0 and the greatest 2.
    """
    ranks = pd.Series(counts).rank().to_numpy()
    levels = (3 * (ranks - 0.5) / len(ranks)).astype(int)
    return np.select([ranks == ranks.min(), ranks == ranks.max()], [0, 2], levels)


def popularity_labels(levels: np.ndarray) -> pd.DataFrame:
    """Three labels, or one where there are two levels, since each is then the other's opposite."""
    if len(np.unique(levels)) == 2:
        return pd.DataFrame({HIT: levels == levels.max()})
    return pd.DataFrame({name: levels == level for level, name in enumerate(POPULARITY)})


def tag_labels(kind: str, tags: Sequence[Collection[str]]) -> pd.DataFrame:
    """A label for each tag that enough titles have to train on."""
    counts = Counter(tag for own in tags for tag in set(own))
    common = sorted(tag for tag, count in counts.items() if count >= SMALLEST_SUBSET)
    columns = {f"{kind} {tag}": [tag in own for own in tags] for tag in common}
    return pd.DataFrame(columns, index=range(len(tags)), dtype=bool)
