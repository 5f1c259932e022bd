"""The feature sets that a catalogue can supply."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.errors import InputError
from memorability.features.extraction.table import WIDEST_NAMED, FeatureTable
from memorability.hits.catalogue import Catalogue
from memorability.hits.names import AUDIO_FEATURES, EXTRACTED, POPULARITY
from memorability.hits.text import letter_counts, topic_shares

# These two serve only the earlier claim.
CLAIM_ONLY = ("mfcc", "mfcc_lyrics")
_RUNS = 64


@dataclass(frozen=True)
class FeatureSet:
    """`values` is (titles, columns). `parts` names what counts as one feature in an explanation."""

    values: np.ndarray
    parts: dict[str, slice]


Sets = Mapping[str, FeatureSet]


def read_audio(folder: Path, catalogue: Catalogue) -> pd.DataFrame | None:
    """The audio step's table, with one row a title."""
    if not catalogue.recordings:
        return None
    table = pd.read_parquet(folder / AUDIO_FEATURES)
    return table.set_index("clip_id").loc[[one.id for one in catalogue.recordings]]


def musical_sets(
    catalogue: Catalogue, audio: pd.DataFrame | None, tables: Mapping[str, Path]
) -> Sets:
    """The sets that describe the music itself. `tables` holds the rows of each extractor."""
    sets = {}
    if audio is not None:
        for name in ("generic", "specific"):
            columns = audio.filter(regex=f"^{name}_")
            sets[name] = _named(columns.set_axis(columns.columns.str[len(name) + 1 :], axis=1))
    if catalogue.supplied is not None:
        sets["supplied"] = _named(catalogue.supplied)
    return sets | {EXTRACTED + name: _extracted(path, catalogue) for name, path in tables.items()}


def fixed_sets(catalogue: Catalogue, musical: Sets, *, human: bool) -> dict[str, np.ndarray]:
    """All sets that need no fitting, each (titles, features)."""
    sets = {name: one.values for name, one in musical.items()}
    if generic := musical.get("generic"):
        sets["mfcc"] = generic.values[:, [name.startswith("mfcc") for name in generic.parts]]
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


def _named(columns: pd.DataFrame) -> FeatureSet:
    """Each column is a part. Among very many no single one matters, so runs of them are."""
    names = list(map(str, columns))
    step = 1 if len(names) <= WIDEST_NAMED else -(-len(names) // _RUNS)
    runs = [slice(start, min(start + step, len(names))) for start in range(0, len(names), step)]
    parts = {" to ".join(dict.fromkeys([names[run][0], names[run][-1]])): run for run in runs}
    return FeatureSet(columns.to_numpy(float), parts)


def _extracted(path: Path, catalogue: Catalogue) -> FeatureSet:
    """The mean of each title's unshifted, unaugmented rows in a feature table of the main study."""
    table = FeatureTable.read(path)
    means, blocks = table.by_clip(), table.blocks
    recordings = catalogue.recordings or ()
    if absent := [one for one in recordings if one.id not in means.index]:
        raise InputError(f"{absent[0].place}: {path} has no features of {absent[0].id}")
    named = _named(means.loc[[one.id for one in recordings]])
    if list(blocks) == ["features"]:
        return named
    edges = pairwise(accumulate(blocks.values(), initial=0))
    return FeatureSet(
        named.values, {name: slice(*ends) for name, ends in zip(blocks, edges, strict=True)}
    )
