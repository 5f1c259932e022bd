"""One data set's scores, as they are stored, and the words for its feature sets."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from memorability.core.files import read_json, write_json
from memorability.core.tables import read_csv, write_csv
from memorability.hits.names import ALPHA, EXTRACTED, HIT, LEARNT, NO_EVIDENCE, POPULARITY

ABSENT = "absent"
WORDS = {
    "generic": "generic",
    "specific": "specific (stand-in)",
    "corrected_specific": "corrected specific (stand-in)",
    "supplied": "supplied",
    "corrected_supplied": "corrected supplied",
    "human": "human",
    "dummy": "dummy (title letters)",
    "lyrics": "lyric topics",
    "mfcc": "MFCCs",
    "mfcc_lyrics": "MFCCs and lyric topics",
    "oracle": "oracle",
}
_TABLES = ("labels", "claim", "importance", "held_out")
_TEXT = ("label", "feature", "hits_have_it", "id", "title", "artist", "file")


def words(features: str) -> str:
    return WORDS.get(features) or f"{features.removeprefix(EXTRACTED)} (main study)"


def feature_name(features: str, feature: str) -> str:
    return feature if features == "supplied" else f"{feature}, {words(features)}"


def musical(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows whose set describes the music itself, with no help from people's labels or words."""
    return rows[rows["features"].str.match(f"(corrected_)?(generic|specific|supplied|{EXTRACTED})")]


@dataclass
class HitScores:
    """docs/hits.md describes each table, under its file's name."""

    labels: pd.DataFrame
    claim: pd.DataFrame
    summary: dict[str, Any]
    importance: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["feature"]))
    held_out: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["probability"]))

    def write(self, folder: Path) -> None:
        for name in _TABLES:
            write_csv(folder / f"{name}.csv", getattr(self, name))
        write_json(folder / "summary.json", {"format": 2} | self.summary)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """`labels` gains `gain` over the oracle and `lift` over chance, in points, and whether the
        label was `found`, that is, passed the corrected permutation test."""
        tables = {name: read_csv(folder / f"{name}.csv", text=_TEXT) for name in _TABLES}
        labels = tables["labels"]
        labels["gain"] = (100 * (labels["min_f"] - labels["oracle"])).round(2)
        labels["lift"] = 100 * (labels["min_f"] - labels["chance"])
        labels["found"] = labels["p_value"] <= ALPHA
        return cls(summary=read_json(folder / "summary.json"), **tables)

    def evidence(self, sets: Collection[str]) -> str:
        """Whether hits passed the corrected permutation test on any of these feature sets."""
        passed = self.labels[(self.labels["label"] == HIT) & (self.labels["p_value"] <= ALPHA)]
        learnt = passed["features"].str.removeprefix("corrected_").isin(list(sets)).any()
        return LEARNT if learnt else NO_EVIDENCE

    @property
    def explains(self) -> bool:
        """Whether hits were learnt from the music, so that there is a reason to give."""
        return self.evidence(set(musical(self.labels)["features"])) == LEARNT

    @property
    def popularity(self) -> pd.DataFrame:
        return self.labels[self.labels["label"].isin(POPULARITY)]

    @property
    def others(self) -> pd.DataFrame:
        return self.labels.drop(self.popularity.index)

    @property
    def by_set(self) -> dict[str, pd.DataFrame]:
        return {str(name): rows for name, rows in self.labels.groupby("features", sort=False)}

    @property
    def extracted(self) -> list[str]:
        return [name for name in self.by_set if name.startswith(EXTRACTED)]
