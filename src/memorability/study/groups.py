"""Which clips must lie in one fold, lest a model be tested on what it has learnt."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import inf

from scipy.cluster.hierarchy import DisjointSet

from memorability.study.credits import artist_keys
from memorability.study.manifest import Entry

# Cuts that meet at a time which was rounded do not overlap.
_ROUNDING_S = 0.05


def fold_groups(
    entries: Sequence[Entry], column: str, copies: Mapping[str, str] | None = None
) -> list[str]:
    """A name for each entry's group. `copies` maps a clip to an earlier one with the same audio.

    Clips are joined by their cell in `column`, as overlapping excerpts of one file, and as copies.
    """
    names = {entry.clip_id: _name(entry) for entry in entries}
    joined = DisjointSet(names.values())
    artists = _shared_artists(entries) if "artist" in column else ()
    for one, other in [*artists, *_overlaps(entries), *(copies or {}).items()]:
        if one in names and other in names:
            joined.merge(names[one], names[other])
    first = {joined[min(subset)]: min(subset) for subset in joined.subsets()}
    return [first[joined[name]] for name in names.values()]


def _name(entry: Entry) -> str:
    """`ABBA` and `Abba` are one group."""
    return f"group {entry.group.casefold()}" if entry.group else f"clip {entry.clip_id}"


def _shared_artists(entries: Sequence[Entry]) -> Iterator[tuple[str, str]]:
    """`X feat. Y` lies with the clips of both."""
    first: dict[str, str] = {}
    for entry in entries:
        for artist in artist_keys(entry.group or ""):
            yield entry.clip_id, first.setdefault(artist, entry.clip_id)


def _overlaps(entries: Sequence[Entry]) -> Iterator[tuple[str, str]]:
    """A row with no times may stand for any part of its file."""
    excerpts = defaultdict(list)
    for entry in entries:
        if source := entry.file.resolve() if entry.file else entry.url:
            excerpts[source].append((entry.start_s or 0, entry.end_s or inf, entry.clip_id))
    for spans in excerpts.values():
        reach, furthest = -inf, ""
        for start, end, clip in sorted(spans):
            if start < reach - _ROUNDING_S:
                yield clip, furthest
            reach, furthest = max((reach, furthest), (end, clip))
