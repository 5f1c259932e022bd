"""Features of words: a title's letters, and the topics of its lyrics."""

import string
import unicodedata
from collections.abc import Sequence
from itertools import compress

import numpy as np

from memorability.errors import InputError

TOPICS = 8
_VOCABULARY = 20_000


def letter_counts(titles: Sequence[str]) -> np.ndarray:
    """How often each of a to z occurs, whatever its case or accent: (titles, 26)."""
    plain = [unicodedata.normalize("NFKD", title).casefold() for title in titles]
    return np.array([[title.count(letter) for letter in string.ascii_lowercase] for title in plain])


def topic_shares(lyrics: Sequence[str], train: np.ndarray, *, name: str) -> np.ndarray:
    """Each title's share of each topic: (titles, 8), and zeros where it has no known word.

    Words and topics come from the `train` titles alone. The model is probabilistic latent
    semantic analysis, in its form as a factorisation under Kullback-Leibler loss.
    """
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import CountVectorizer

    words = CountVectorizer(stop_words="english", min_df=2, max_features=_VOCABULARY)
    too_few = InputError(
        f"{name}: its lyrics have too few words in common for {TOPICS} topics; "
        "add lyrics or remove the column"
    )
    try:
        known = words.fit_transform(compress(lyrics, train))
    except ValueError as error:
        raise too_few from error
    if min(known.shape) < TOPICS:
        raise too_few
    topics = NMF(TOPICS, beta_loss="kullback-leibler", solver="mu", max_iter=1000, random_state=0)
    weights = topics.fit(known).transform(words.transform(lyrics)) * topics.components_.sum(axis=1)
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-12)
