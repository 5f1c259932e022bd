"""The feature sets that a catalogue can supply."""

import string
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from memorability.errors import InputError
from memorability.features.extraction.table import WIDEST_NAMED, FeatureTable
from memorability.hits.catalogue import Catalogue
from memorability.hits.names import AUDIO, POPULARITY

TOPICS = 8
_VOCABULARY = 20_000
_RUNS = 64
# Each has a row a title. Columns that share a name count as one feature in an explanation.
Sets = dict[str, pd.DataFrame]
# The tables of a catalogue's audio: `AUDIO`, and one for each extractor.
Tables = Mapping[str, FeatureTable]


def musical_sets(catalogue: Catalogue, tables: Tables) -> Sets:
    """The sets that describe the music itself."""
    heard = {name: title_rows(catalogue, tables, name) for name in tables}
    audio, sets = heard.pop(AUDIO, pd.DataFrame()), {}
    for kind in ("generic", "specific"):
        own = audio.filter(regex=f"^{kind}_")
        sets[kind] = own.set_axis([name.partition("_")[2] for name in own.columns], axis=1)
    sets["supplied"] = _in_runs(catalogue.supplied.astype(float))
    for name, rows in heard.items():
        blocks = pd.Series(tables[name].blocks)
        by_block = rows.set_axis(blocks.index.repeat(blocks), axis=1)
        sets[name] = _in_runs(rows) if list(blocks.index) == ["features"] else by_block
    return {name: features for name, features in sets.items() if features.size}


def title_rows(catalogue: Catalogue, tables: Tables, name: str) -> pd.DataFrame:
    means = tables[name].by_clip()
    if absent := [one for one in catalogue.sounds if one.id not in means.index]:
        raise InputError(f"{absent[0].place}: the table {name} has no features of {absent[0].id}")
    return means.loc[[one.id for one in catalogue.sounds]]


def _in_runs(features: pd.DataFrame) -> pd.DataFrame:
    """Among very many columns no single one matters, so runs of them share a name."""
    names = pd.Series(features.columns.astype(str))
    runs = names.groupby(
        names.index // (1 if len(names) <= WIDEST_NAMED else -(-len(names) // _RUNS))
    )
    first, last = runs.transform("first"), runs.transform("last")
    return features.set_axis(list(first.where(first == last, first + " to " + last)), axis=1)


def fixed_sets(catalogue: Catalogue, musical: Sets, *, human: bool) -> dict[str, np.ndarray]:
    """All sets that need no fitting, each (titles, features)."""
    sets = {name: features.to_numpy() for name, features in musical.items()}
    if "generic" in musical:
        sets["mfcc"] = musical["generic"].filter(regex="^mfcc").to_numpy()
    others = catalogue.labels.drop(columns=list(POPULARITY), errors="ignore")
    if human and others.size:
        sets["human"] = others.to_numpy(float)
    if catalogue.titles:
        sets["dummy"] = letter_counts(catalogue.titles)
    if not sets and not catalogue.lyrics:
        raise catalogue.lacking(
            "it has nothing to learn from. Name its columns of numbers with --features, or add a "
            "column file, title or lyrics."
        )
    return sets


def letter_counts(titles: Sequence[str]) -> np.ndarray:
    """How often each of a to z occurs, whatever its case or accent: (titles, 26)."""
    plain = [unicodedata.normalize("NFKD", title).casefold() for title in titles]
    return np.array([[title.count(letter) for letter in string.ascii_lowercase] for title in plain])


def topic_shares(catalogue: Catalogue, train: np.ndarray) -> np.ndarray:
    """Each title's share of each topic of the lyrics, and zeros where it has no known word.

    Words and topics come from the `train` titles alone. The model is probabilistic latent
    semantic analysis, in its form as a factorisation under Kullback-Leibler loss.
    """
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import CountVectorizer

    words = CountVectorizer(stop_words="english", min_df=2, max_features=_VOCABULARY)
    topics = NMF(
        TOPICS,
        init="nndsvda",
        beta_loss="kullback-leibler",
        solver="mu",
        max_iter=1000,
        random_state=0,
    )
    try:
        topics.fit(words.fit_transform(compress(catalogue.lyrics, train)))
    except ValueError as error:
        raise InputError(
            f"{catalogue.name}: its lyrics have too few words in common for {TOPICS} topics; "
            "add lyrics or remove the column"
        ) from error
    weights = topics.transform(words.transform(catalogue.lyrics)) * topics.components_.sum(axis=1)
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-12)
