"""The `hits` section. docs/hits.md describes each key."""

from typing import Literal, Self

from pydantic import Field, model_validator

from memorability.study.params.base import Name, Section, UserPath

MOST_SPLITS = 100
_ASSETS = {
    "fma": ("fma/fma-rock-vs-hiphop.csv", "fma/echonest-metrics.json"),
    "cal500": ("cal500/cal500.arff",),
}
# What a catalogue's columns can be. Each is a key of a data set and an option of the command.
ROLES = ("id", "title", "artist", "album", "popularity", "year", "genre", "lyrics", "file")
_KEYS = {
    "catalogue": {"table", "features", "extractors", "lower_is_better", *ROLES},
    "ytmm": {"table", "trials", "extractors"},
}


class CatalogueSpec(Section):
    source: Literal["catalogue", "ytmm", "fma", "cal500"] = "catalogue"
    table: UserPath | tuple[UserPath, ...] | None = None
    trials: UserPath | None = None
    id: str = "id"
    title: str = "title"
    artist: str = "artist"
    album: str = "album"
    popularity: str = "popularity"
    lower_is_better: bool | None = None
    year: str = "year"
    genre: str = "genre"
    lyrics: str = "lyrics"
    file: str = "file"
    features: tuple[str, ...] = ()
    extractors: tuple[Name, ...] = ()

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        read = _KEYS.get(self.source, set())
        if "table" in read and not self.table:
            raise ValueError("table must name a CSV file")
        if idle := sorted(self.model_dump(exclude_defaults=True).keys() - read - {"source"}):
            raise ValueError(f"{idle[0]} means nothing to the source {self.source}")
        return self

    @property
    def tables(self) -> list[str]:
        return [self.table] if isinstance(self.table, str) else [*dict.fromkeys(self.table or ())]

    @property
    def loader(self) -> str:
        return "hits.own_table.load" if self.source == "catalogue" else f"hits.public.{self.source}"

    @property
    def assets(self) -> tuple[str, ...]:
        return _ASSETS.get(self.source, ())


class Protocol(Section):
    seed: int = Field(0, ge=0, lt=2**32)
    splits: int = Field(10, ge=2, le=MOST_SPLITS)
    permutations: int = Field(999, ge=99, le=9_999)


class HitsParams(Protocol):
    datasets: dict[Name, CatalogueSpec] = Field(default_factory=dict)
