"""One data set's fitted scores, as the report reads them, and the words for its feature sets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from memorability.core.files import read_json
from memorability.core.tables import read_csv
from memorability.hits import names
from memorability.hits.names import LEARNT
from memorability.hits.scores import evidence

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


def words(features: str) -> str:
    return WORDS.get(features) or f"{features.removeprefix(names.EXTRACTED)} (main study)"


def musical(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows whose feature set describes the music itself."""
    return rows[rows["features"].map(names.is_musical).astype(bool)]


@dataclass(frozen=True)
class HitScores:
    """`labels` gains three columns: `gain` over the oracle and `lift` over chance, in points, and
    whether the label was `found`, that is, passed the corrected permutation test."""

    labels: pd.DataFrame
    claim: pd.DataFrame
    importance: pd.DataFrame
    held_out: pd.DataFrame
    summary: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        labels = read_csv(folder / names.LABEL_SCORES, text=("label",))
        labels["gain"] = (100 * (labels["min_f"] - labels["oracle"])).round(2)
        labels["lift"] = 100 * (labels["min_f"] - labels["chance"])
        labels["found"] = labels["p_value"] <= names.ALPHA
        claim = read_csv(folder / names.CLAIM_SCORES, text=())
        importance = read_csv(folder / names.IMPORTANCE, text=("feature", "hits_have_it"))
        held_out = read_csv(folder / names.HELD_OUT, text=("id", "title", "artist", "file"))
        return cls(labels, claim, importance, held_out, read_json(folder / names.SUMMARY))

    @property
    def explains(self) -> bool:
        """Whether hits were learnt from the music, so that there is a reason to give."""
        return evidence(self.labels, set(musical(self.labels)["features"])) == LEARNT

    def feature_name(self, features: str, feature: str) -> str:
        return feature if features == "supplied" else f"{feature}, {words(features)}"

    @property
    def popularity(self) -> pd.DataFrame:
        return self.labels[self.labels["label"].isin(names.POPULARITY)]

    @property
    def others(self) -> pd.DataFrame:
        return self.labels.drop(self.popularity.index)

    @property
    def extracted(self) -> list[str]:
        return [
            name for name in self.labels["features"].unique() if name.startswith(names.EXTRACTED)
        ]

    def has(self, features: str) -> bool:
        return bool((self.labels["features"] == features).any())

    def of(self, features: str) -> pd.DataFrame:
        return self.labels[self.labels["features"] == features]
