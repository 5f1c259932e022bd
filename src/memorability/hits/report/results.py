"""One data set's fitted scores, as the report reads them, and the words for its feature sets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from memorability.data.frames import read_csv
from memorability.files import read_json
from memorability.hits import names

ABSENT = "absent"
ALPHA = 0.05
# The sets that describe the music itself, with no help from people's labels or from words.
ACOUSTIC = ("generic", "specific", "corrected_specific", "supplied", "corrected_supplied")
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


@dataclass(frozen=True)
class Results:
    """`labels` gains three columns: `gain` over the oracle and `lift` over chance, in points, and
    whether the label was `found`, that is, passed the corrected permutation test."""

    labels: pd.DataFrame
    claim: pd.DataFrame
    summary: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        labels = read_csv(folder / names.LABEL_SCORES, text=("label",))
        labels["gain"] = (100 * (labels["min_f"] - labels["oracle"])).round(2)
        labels["lift"] = 100 * (labels["min_f"] - labels["chance"])
        labels["found"] = labels["p_value"] <= ALPHA
        claim = read_csv(folder / names.CLAIM_SCORES, text=())
        return cls(labels, claim, read_json(folder / names.SUMMARY))

    @property
    def popularity(self) -> pd.DataFrame:
        return self.labels[self.labels["label"].isin(names.POPULARITY)]

    @property
    def others(self) -> pd.DataFrame:
        return self.labels.drop(self.popularity.index)

    def has(self, features: str) -> bool:
        return bool((self.labels["features"] == features).any())

    def of(self, features: str) -> pd.DataFrame:
        return self.labels[self.labels["features"] == features]
