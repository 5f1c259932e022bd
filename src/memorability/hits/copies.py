"""Find the rows of a catalogue that are one song, such as a single, an album track and a remaster.

A wrong match costs a little power, and a missed one can make noise look learnable. So each rule
errs toward matching.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from scipy.stats import false_discovery_control
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from memorability.hits.catalogue import Catalogue
from memorability.hits.feature_sets import Sets, Tables, title_rows
from memorability.hits.names import AUDIO
from memorability.study.credits import name_key, song_keys
from memorability.study.groups import Relations, join

Link = tuple[int, int]
# The sets in which a song's copies are nearly equal.
_COMPARED = ("generic", "supplied")
_NEIGHBOURS = 20
# A copy is nearer than this share of the distance to the last of those neighbours.
_NEAR = 0.6
# The share of matches that may be chance. Where copies abound, to miss them is the greater risk.
_BY_CHANCE, _BY_CHANCE_IF_RIFE = 0.05, 0.3
# A title or lyric that fills more of a table than both of these is a placeholder, like "Untitled".
_PLACEHOLDER_ROWS, _PLACEHOLDER_SHARE = 12, 1 / 16
_SHORTEST_LYRICS = 100


def song_codes(catalogue: Catalogue, sets: Sets, tables: Tables) -> np.ndarray:
    """Codes from 0, equal for copies."""
    features = [sets[name].fillna(0).to_numpy() for name in _COMPARED if name in sets]
    recordings = title_rows(catalogue, tables, AUDIO)["recording"] if AUDIO in tables else ()
    artists = [set(names) for names in catalogue.credits]
    most = max(_PLACEHOLDER_ROWS, _PLACEHOLDER_SHARE * len(artists))
    lyrics = [[name_key(text)] * (len(text) >= _SHORTEST_LYRICS) for text in catalogue.lyrics]
    titles = [list(song_keys(title)) for title in catalogue.titles]
    # Songs of one name are the same, unless they are known to be by different artists.
    unsigned = {key for keys, own in zip(titles, artists, strict=False) if not own for key in keys}
    signed = [
        [(key, name) for key in keys for name in ([""] if key in unsigned else own)]
        for keys, own in zip(titles, artists, strict=False)
    ]
    alike: list[list[Link]] = [[] for _ in artists]
    for link in (link for values in features for link in _feature_links(values, artists)):
        for row in link:
            alike[row].append(link)
    relations: Relations = {
        "features": alike,
        "id": [[one] for one in catalogue.ids],
        "recording": [[one] for one in recordings],
        "lyrics": _rare(lyrics, most),
        "title": _rare(signed, most),
    }
    return join({kind: keys for kind, keys in relations.items() if keys})


def _rare(keys: Sequence[Sequence[Hashable]], most: float) -> list[list[Hashable]]:
    counts = Counter(key for own in keys for key in own)
    return [[key for key in own if counts[key] <= most] for own in keys]


def _feature_links(values: np.ndarray, artists: list[set[str]]) -> Iterator[Link]:
    """Rows whose features are equal or close, where chance would seldom make them so."""
    distinct, first, which = np.unique(values, axis=0, return_index=True, return_inverse=True)
    counts = [np.unique_counts(column).counts for column in values.T]
    equal_by_chance = np.prod([np.square(one / len(values)).sum() for one in counts])
    if len(values) * equal_by_chance <= _BY_CHANCE:
        yield from (link for link in enumerate(first[which].tolist()) if link[0] != link[1])
    # Among flags and categories, distances come in a few steps, and none is remarkable.
    if max(map(len, counts)) <= 2 * _NEIGHBOURS:
        return
    search = NearestNeighbors(n_neighbors=_NEIGHBOURS, algorithm="brute")
    distances, neighbours = search.fit(StandardScaler().fit_transform(distinct)).kneighbors()
    ratios = (distances + 1e-12) / (distances[:, -1:] + 1e-12)
    # The features' own dimension: a ball that holds half the neighbours has half the volume.
    dimension = np.log(0.5) / min(np.log(np.median(ratios[:, _NEIGHBOURS // 2 - 1])), -1e-3)
    chances = _NEIGHBOURS * ratios**dimension
    adjusted = false_discovery_control(chances[:, 0].clip(max=1))
    rife = (adjusted <= _BY_CHANCE_IF_RIFE).mean() >= _BY_CHANCE_IF_RIFE
    limit = chances[adjusted <= (_BY_CHANCE_IF_RIFE if rife else _BY_CHANCE), 0].max(initial=0)
    for row, rank in np.argwhere((chances <= limit) & (ratios <= _NEAR)):
        one, other = first[row], first[neighbours[row, rank]]
        strangers = artists[one] and artists[other] and artists[one].isdisjoint(artists[other])
        if not strangers or chances[row, rank] * len(distinct) <= _BY_CHANCE:
            yield one, other
