"""Which clips are related, and so must lie in one fold: the union of all evidence.

A relation lists each item's keys, such as its artists. Items that share a key are related.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import product
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from memorability.study.credits import artist_keys, name_key
from memorability.study.tables.columns import Table

if TYPE_CHECKING:
    from memorability.study.manifest import Entry

Relations = dict[str, list[list[Any]]]
MIN_GROUPS = 4
_NAMED = ("", "_name", "name", "_names", "_id", "_ids", "_uri")
_USUAL: dict[str, list[Sequence[str]]] = {
    "group": [["group"]],
    "artist": [
        ("", "track_", "song_", "main_", "primary_", "album_", "album", "tagged_", "tagged_album_"),
        ("artist", "artists", "artist_s", "performer", "singer", "band", "interpret", "artista"),
        _NAMED,
    ],
    "album": [("", "track_", "tagged_"), ["album"], (*_NAMED, "_title")],
    "song": [("song", "piece"), ("", "_name", "_title", "_id")],
}
USUAL_COLUMNS = {kind: tuple(map("".join, product(*parts))) for kind, parts in _USUAL.items()}
USUAL_COLUMNS["song"] += ("title", "track_title", "track_name")
_NO_EVIDENCE = re.compile(
    r"[<\[(]?(unknown|various|untitled|no)( (artists?|album))?[>\])]?|v/?a|n/?a|nan|null|none|[-?]*"
    r"|(the )?(very )?(greatest hits|best of)|singles?|intro|outro"
)
_DITTO = ('"', "''", "\u3003", "ditto")
# Cuts that meet at a time which was rounded do not overlap.
_ROUNDING_S = 0.05


def table_relations(
    table: Table, named: Mapping[str, str] | None = None, *, but: Collection[str] = ()
) -> Relations:
    """From every column with a usual name, after the one that is `named` for its kind."""
    kinds = {column: kind for kind, column in (named or {}).items()}
    kinds |= {name: kind for kind in _USUAL for name in USUAL_COLUMNS[kind] if name not in kinds}
    # A game's export holds a file for each excerpt, and says which file it was cut from.
    kinds |= {"source": "file"} if "source_start_s" in table else {}
    return merged(
        *(
            {kind: [_keys(kind, cell) for cell in filled_down(table, column)]}
            for column, kind in kinds.items()
            if column in table and column not in but
        )
    )


def filled_down(table: Table, column: str) -> list[str]:
    """People type a name on the first of its rows alone, which shows in that none is repeated."""
    names = table.names(column)
    typed = names[(names != "") & ~names.isin(_DITTO)]
    if MIN_GROUPS <= len(typed) <= 0.8 * len(names) and typed.duplicated().mean() <= 0.1:
        filled = typed.reindex(names.index).ffill()
        if filled.notna().all() and filled.value_counts().max() <= len(names) / 2:
            table.note(
                f"Blank cells of {column}, read as the one above: {len(names) - len(typed)}."
            )
            return list(filled)
    return list(names.mask(names.isin(_DITTO)).ffill().fillna(""))


def tag_relations(tags: Sequence[Mapping[str, str]]) -> Relations:
    kinds = {"artist": "artist", "album_artist": "artist", "album": "album"}
    used = {tag: kind for tag, kind in kinds.items() if any(tag in one for one in tags)}
    return merged(
        *({kind: [_keys(kind, one.get(tag, "")) for one in tags]} for tag, kind in used.items())
    )


def entry_relations(
    entries: Sequence["Entry"], tags: Sequence[Mapping[str, str]] = ()
) -> Relations:
    """A manifest's columns, each entry's file, and its tags.

    An artist or a file that all entries share tells none from another, and is left out.
    """
    kinds = dict.fromkeys(kind for entry in entries for kind in entry.related)
    sources = [str(one.file.resolve()) if one.file else one.url for one in entries]
    relations = merged(
        {kind: [list(entry.related.get(kind, ())) for entry in entries] for kind in kinds},
        {"file": [[source] if source else [] for source in sources]},
        tag_relations(tags),
    )
    for kind in relations.keys() - {"group"}:
        common = set.intersection(*map(set, relations[kind]))
        relations[kind] = [[key for key in keys if key not in common] for keys in relations[kind]]
    return relations | {"passage": _passages(entries, sources)}


def merged(*relations: Mapping[str, Sequence[Sequence[Any]]]) -> Relations:
    found: Relations = {}
    for kind, items in (item for one in relations for item in one.items()):
        before = found.get(kind, [[]] * len(items))
        found[kind] = [list(dict.fromkeys([*a, *b])) for a, b in zip(before, items, strict=True)]
    return found


def join(relations: Relations) -> "np.ndarray":
    """Codes from 0 in order of first item, equal for the items that any chain of keys links."""
    from scipy.cluster.hierarchy import DisjointSet

    items = range(max(map(len, relations.values())))
    sets, first = DisjointSet(items), dict[Hashable, int]()
    for kind, keys_by_item in relations.items():
        for item, keys in enumerate(keys_by_item):
            for key in keys:
                sets.merge(first.setdefault((kind, key), item), item)
    codes: dict[int, int] = {}
    return np.array([codes.setdefault(sets[item], len(codes)) for item in items], int)


def named_groups(entries: Sequence["Entry"], relations: Relations) -> list[str]:
    """Names that do not depend on the order of the rows, since folds are drawn by name."""
    own = [
        f"group {one.group.casefold()} ({one.clip_id})" if one.group else f"clip {one.clip_id}"
        for one in entries
    ]
    codes = join(relations).tolist()
    least = dict(sorted(zip(codes, own, strict=True), reverse=True))
    return [least[code] for code in codes]


def largest_group(relations: Relations) -> int:
    return max(Counter(join(relations).tolist()).values())


def what_joins(relations: Relations) -> str:
    """The size of the largest group, and what it would be without each relation that adds to it."""
    largest, count = largest_group(relations), len(join(relations))
    without = {kind: largest_group(relations | {kind: []}) for kind in relations}
    causes = [f"without {kind}, {size:,}" for kind, size in without.items() if size < largest]
    joining = [kind for kind, keys in relations.items() if _shared(keys)]
    return (
        f"Relations by {' and '.join(joining)} put {largest:,} of {count:,} in one group"
        f"{''.join(f'; {cause}' for cause in causes)}."
    )


def describe(relations: Relations, folds: Sequence[Hashable]) -> list[str]:
    """What became of each relation, counted from the folds that each clip was given."""
    sentences = []
    for kind, items in relations.items():
        shared, blank = _shared(items), sum(not keys for keys in items)
        split = sum(len({folds[item] for item in same}) > 1 for same in shared)
        if shared and kind != "passage":
            kept = f"{split:,} of these are split" if split else "none of these is split"
            sentences.append(f"{kind.capitalize()}s with several clips: {len(shared):,}; {kept}.")
        if kind in ("artist", "album") and 0 < blank < len(items):
            sentences.append(f"Clips whose {kind} is not known: {blank:,} of {len(items):,}.")
    return sentences


def _shared(items: list[list[Any]]) -> list[list[int]]:
    """The items of each key that several have."""
    holders = defaultdict(list)
    for item, keys in enumerate(items):
        for key in keys:
            holders[key].append(item)
    return [same for same in holders.values() if len(same) > 1]


def _keys(kind: str, cell: str) -> list[str]:
    """`ABBA` and `Abba` are one, and `X feat. Y` lies with both. A group may have any name."""
    if not (key := name_key(cell)) or (kind != "group" and _NO_EVIDENCE.fullmatch(key)):
        return []
    return artist_keys(cell) if kind == "artist" else [key]


def _passages(entries: Sequence["Entry"], sources: Sequence[str | None]) -> list[list[int]]:
    """Excerpts that overlap in one file. A row with no times may stand for any part of it."""
    keys: list[list[int]] = [[] for _ in entries]
    spans = [
        (source, entry.start_s or 0, entry.end_s or inf, item)
        for item, (entry, source) in enumerate(zip(entries, sources, strict=True))
        if source
    ]
    last, reach, passage = None, -inf, 0
    for source, start, end, item in sorted(spans):
        if source != last or start >= reach - _ROUNDING_S:
            last, reach, passage = source, end, item
        keys[item], reach = [passage], max(reach, end)
    return keys
