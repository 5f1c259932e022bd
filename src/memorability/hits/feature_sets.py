"""The feature sets that a catalogue can supply."""

import numpy as np
import pandas as pd

from memorability.hits.catalogue import Catalogue
from memorability.hits.names import POPULARITY
from memorability.hits.text import letter_counts, topic_shares

# These two serve only the earlier claim.
CLAIM_ONLY = ("mfcc", "mfcc_lyrics")


def fixed_sets(
    catalogue: Catalogue, audio: pd.DataFrame | None, *, human: bool
) -> dict[str, np.ndarray]:
    """The sets that need no fitting, each (titles, features)."""
    sets = {}
    if audio is not None:
        prefixes = {"generic": "generic_", "specific": "specific_", "mfcc": "generic_mfcc"}
        for name, prefix in prefixes.items():
            sets[name] = audio.filter(regex=f"^{prefix}").to_numpy(float)
    if catalogue.supplied is not None:
        sets["supplied"] = catalogue.supplied
    others = catalogue.labels.drop(columns=list(POPULARITY), errors="ignore")
    if human and others.shape[1]:
        sets["human"] = others.to_numpy(float)
    if catalogue.titles:
        sets["dummy"] = letter_counts(catalogue.titles)
    return sets


def with_topics(
    sets: dict[str, np.ndarray], catalogue: Catalogue, train: np.ndarray
) -> dict[str, np.ndarray]:
    """The sets of one halving: lyric topics are learnt from its training half."""
    if not catalogue.lyrics:
        return sets
    topics = {"lyrics": topic_shares(catalogue.lyrics, train, name=catalogue.name)}
    if "mfcc" in sets:
        topics["mfcc_lyrics"] = np.hstack([sets["mfcc"], topics["lyrics"]])
    return sets | topics
