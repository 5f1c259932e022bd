"""A data set of titles, whatever its source."""

import pkgutil
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from memorability.errors import InputError
from memorability.features.extraction.cache import Sound
from memorability.hits.names import HIT, POPULARITY, SMALLEST_SUBSET, listing
from memorability.study.credits import artist_keys
from memorability.study.groups import Relations, merged
from memorability.study.params.hits import CatalogueSpec


@dataclass(frozen=True)
class Popularity:
    """Each title's value in a column. With `words`, a value is its word's place among them."""

    column: str
    values: np.ndarray
    lower_is_better: bool = False
    words: Sequence[str] = ()

    @property
    def merits(self) -> np.ndarray:
        """The values, turned so that more is better."""
        return -self.values if self.lower_is_better else self.values

    @cached_property
    def labels(self) -> pd.DataFrame:
        """Three labels, or one where there are two levels, since each is the other's opposite."""
        levels = self.values if self.words and not self.lower_is_better else thirds(self.merits)
        if len(np.unique(levels)) == 2:
            return pd.DataFrame({HIT: levels == levels.max()})
        return pd.DataFrame({name: levels == level for level, name in enumerate(POPULARITY)})

    def span(self, rows: np.ndarray) -> str:
        ends = np.unique(self.values[rows])[[0, -1]]
        shown = dict.fromkeys(
            self.words[int(one)] if self.words else f"{one:,.12g}" for one in ends
        )
        return f"{rows.sum():,} titles whose {self.column} is {' to '.join(shown)}"


@dataclass(frozen=True)
class Catalogue:
    """`labels` is boolean, one row a title. The rest has the same order, or is empty if absent.

    `name` is what errors call the data set, and `shown` names each title in the outputs. `columns`
    tells which column served as what, `unused` lists the others, `codings` gives the number of
    each word in a feature of two values, and `notes` say what the reader left out or recoded.
    """

    name: str
    labels: pd.DataFrame
    popularity: Popularity | None = None
    supplied: pd.DataFrame = field(default_factory=pd.DataFrame)
    shown: pd.DataFrame = field(default_factory=pd.DataFrame)
    ids: Sequence[str] = ()
    titles: Sequence[str] = ()
    lyrics: Sequence[str] = ()
    related: Relations = field(default_factory=dict)
    dates: np.ndarray | None = None
    sounds: Sequence[Sound] = ()
    columns: dict[str, str] = field(default_factory=dict)
    unused: Sequence[str] = ()
    codings: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def is_hit(self) -> np.ndarray:
        return self.labels[HIT].to_numpy()

    @cached_property
    def credits(self) -> list[list[str]]:
        """Each title's artists, the lead first, then the guests that its title names."""
        guests = [artist_keys("", title) for title in self.titles or [""] * len(self.labels)]
        return merged(self.related, {"artist": guests})["artist"]

    def lacking(self, cause: str) -> InputError:
        """An error that naming a column may mend."""
        used = f" These columns were used: {listing(self.columns.values())}." * bool(self.columns)
        hint = f"{used} These were not used: {listing(self.unused)}." if self.unused else ""
        return InputError(f"{self.name}: {cause}{hint}")


def load_catalogue(dataset: CatalogueSpec) -> Catalogue:
    """By name, so that a result's receipt covers the code of its own source alone."""
    return pkgutil.resolve_name(f"memorability.{dataset.loader}")(dataset)


def thirds(counts: Sequence[float] | np.ndarray) -> np.ndarray:
    """0, 1 or 2 for the lowest, middle and highest third.

    Equal counts stay together. However many tie, the least count is 0 and the greatest 2.
    """
    ranks = pd.Series(counts).rank().to_numpy()
    levels = (3 * (ranks - 0.5) / len(ranks)).astype(int)
    return np.select([ranks == ranks.min(), ranks == ranks.max()], [0, 2], levels)


def tag_labels(kind: str, tags: Sequence[Collection[str]]) -> pd.DataFrame:
    """A label for each tag that enough titles have to train on."""
    counts = Counter(tag for own in tags for tag in set(own))
    common = sorted(tag for tag, count in counts.items() if count >= SMALLEST_SUBSET)
    columns = {f"{kind} {tag}": [tag in own for own in tags] for tag in common}
    return pd.DataFrame(columns, index=range(len(tags)), dtype=bool)
