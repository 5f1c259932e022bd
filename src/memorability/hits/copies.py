"""Find the rows of a catalogue that are one song, such as a single, an album track and a remaster.

A wrong match costs a little power, and a missed one can make noise look learnable. So each rule
errs toward matching.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import false_discovery_control
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from memorability.hits.catalogue import Catalogue
from memorability.study.credits import name_key, song_keys

Link = tuple[int, int]

_NEIGHBOURS = 20
# A copy is nearer than this share of the distance to the last of those neighbours.
_NEAR = 0.6
# The share of matches that may be chance. Where copies abound, to miss them is the greater risk.
_BY_CHANCE, _BY_CHANCE_IF_RIFE = 0.05, 0.3
# A title or lyric that fills more of a table than both of these is a placeholder, like "Untitled".
_PLACEHOLDER_ROWS, _PLACEHOLDER_SHARE = 12, 1 / 16
_SHORTEST_LYRICS = 100


def song_codes(
    catalogue: Catalogue, features: Iterable[np.ndarray], recordings: Sequence[int] = ()
) -> np.ndarray:
    """Codes from 0, equal for copies. `recordings` is equal where the audio is one recording."""
    count = len(catalogue.labels)
    artists = [set(names) for names in catalogue.credits]
    most = max(_PLACEHOLDER_ROWS, _PLACEHOLDER_SHARE * count)
    lyrics = [[name_key(text)] * (len(text) >= _SHORTEST_LYRICS) for text in catalogue.lyrics or ()]
    alike = [
        *_sharing([one] for one in catalogue.ids or ()),
        *_sharing([one] for one in recordings),
        *(rows for rows in _sharing(lyrics) if len(rows) <= most),
    ]
    for rows in _sharing(map(song_keys, catalogue.titles or ())):
        alike += [same for same in _by_artist(rows, artists) if len(same) <= most]
    links = [(rows[0], row) for rows in alike for row in rows[1:]]
    for values in features:
        links += _feature_links(values, artists)
    return components(count, links)


def components(count: int, links: Sequence[Link]) -> np.ndarray:
    """Codes from 0, equal for rows that a chain of links joins."""
    ends = np.array(links, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def _sharing(keys: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """The rows of each key that several have."""
    rows = defaultdict(list)
    for row, own in enumerate(keys):
        for key in own:
            rows[key].append(row)
    return [same for same in rows.values() if len(same) > 1]


def _by_artist(rows: list[int], artists: list[set[str]]) -> list[list[int]]:
    """Songs of one name are the same, unless they are known to be by different artists."""
    if not all(artists[row] for row in rows):
        return [rows]
    return [[rows[at] for at in same] for same in _sharing(artists[row] for row in rows)]


def _feature_links(values: np.ndarray, artists: list[set[str]]) -> Iterator[Link]:
    """Rows whose features are equal or close, where chance would seldom make them so."""
    distinct, first, which = np.unique(values, axis=0, return_index=True, return_inverse=True)
    counts = [np.unique_counts(column).counts for column in values.T]
    equal_by_chance = np.prod([np.square(one / len(values)).sum() for one in counts])
    if len(values) * equal_by_chance <= _BY_CHANCE:
        yield from enumerate(first[which].tolist())
    # Among flags and categories, distances come in a few steps, and none is remarkable.
    if max(map(len, counts)) <= 2 * _NEIGHBOURS:
        return
    search = NearestNeighbors(n_neighbors=_NEIGHBOURS, algorithm="brute")
    distances, neighbours = search.fit(StandardScaler().fit_transform(distinct)).kneighbors()
    ratios = (distances + 1e-12) / (distances[:, -1:] + 1e-12)
    chances = _NEIGHBOURS * ratios ** _dimension(ratios)
    adjusted = false_discovery_control(chances[:, 0].clip(max=1))
    rife = (adjusted <= _BY_CHANCE_IF_RIFE).mean() >= _BY_CHANCE_IF_RIFE
    limit = chances[adjusted <= (_BY_CHANCE_IF_RIFE if rife else _BY_CHANCE), 0].max(initial=0)
    for row, rank in np.argwhere((chances <= limit) & (ratios <= _NEAR)):
        one, other = first[row], first[neighbours[row, rank]]
        strangers = artists[one] and artists[other] and artists[one].isdisjoint(artists[other])
        if not strangers or chances[row, rank] * len(distinct) <= _BY_CHANCE:
            yield one, other


def _dimension(ratios: np.ndarray) -> float:
    """The features' own dimension: a ball that holds half the neighbours has half the volume."""
    return float(np.log(0.5) / min(np.log(np.median(ratios[:, _NEIGHBOURS // 2 - 1])), -1e-3))
