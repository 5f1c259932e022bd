"""Excerpts' times: in a manifest, and in the file of proposals that lies beside it.

A column that may hold times is used or refused, never ignored. A row of the proposals whose times
differ from the proposed ones is the user's choice: it is used, and never overwritten.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from memorability.audio.format import LONGEST_S, SHORTEST_S
from memorability.core.files import write_text
from memorability.core.names import guard
from memorability.errors import InputError
from memorability.study.tables.columns import Table
from memorability.study.tables.reader import read_table

if TYPE_CHECKING:
    from memorability.study.manifest import Entry

Times = tuple[float, float]
_SECONDS, _MILLISECONDS = ("start_s", "end_s"), ("start_ms", "end_ms")
_PROPOSED = ("proposed_start_s", "proposed_end_s")
# Alone, one of these may mean something else: an offset is often where an excerpt starts.
_UNSURE = [("onset", "offset"), ("from", "to")]
_CLOCKS = ("_m_ss", "_mm_ss", "_h_mm_ss", "_hh_mm_ss", "_min_sec")
_IN_SECONDS = ("", "_s", "_sec", "_secs", "_seconds", *_CLOCKS)
_IN_MILLISECONDS = ("_ms", "_msec", "_milliseconds")
TIME_ALIASES = {
    f"{word}{time}{unit}": column
    for words, units, columns in [
        *((words, _IN_SECONDS, _SECONDS) for words in [("start", "end"), ("begin", "stop")]),
        *((words, _IN_SECONDS, words) for words in _UNSURE),
        *((words, _IN_MILLISECONDS, _MILLISECONDS) for words in [("start", "end"), *_UNSURE]),
    ]
    for word, column in zip(words, columns, strict=True)
    for time, unit in product(("", "_time", "time"), units)
}
_MAY_BE_TIMES = re.compile(
    r"^(t_?[01]|(from|to|in|out)(_(time|point|min|minutes?|frames?|samples?))?|time_?stamp)$"
    r"|(^|_)(t|clip|seg|segment|excerpt)?(start|begin|onset|offset|end|stop)(s|ing|time)?(_|$)"
    r"(?!year|date|rate|count|density|strength)"
)
_LIKE_A_TIME = re.compile(r"\d[\d:.,]* ?(m?s|sec)?")


def time_columns(table: Table, others: Sequence[str]) -> tuple[str, str]:
    """The columns of the start and the end, among the `others` that have no other use."""
    named = filter(_MAY_BE_TIMES.search, others)
    filled = [name for name in named if table.cells[name].str.fullmatch(_LIKE_A_TIME).any()]
    for pair in (_SECONDS, _MILLISECONDS, *_UNSURE):
        if set(pair) <= set(filled):
            return pair
    if unclear := [name for name in filled if name not in _SECONDS]:
        raise InputError(
            f"{table.path}: its column {unclear[0]} may hold the times of excerpts. If so, give "
            "each start and end in seconds, under start_s and end_s. If not, rename the column"
        )
    return _SECONDS


def excerpt_times(table: Table, columns: tuple[str, str] = _SECONDS) -> pd.DataFrame:
    """`start_s` and `end_s`, which are NaN in a row that gives neither."""
    first, last = columns
    given = table.take(~(table.missing(first) & table.missing(last)))
    read, per_second = (given.numbers, 1000) if columns == _MILLISECONDS else (given.seconds, 1)
    start, end = (read(name, required=True) / per_second for name in columns)
    table.refuse(start < 0, first, "is negative")
    table.refuse(end <= start, last, f"is not after {first}")
    if (short := (end - start).round(6) < SHORTEST_S).any():
        raise table.error(short.idxmax(), _wrong_length((end - start)[short.idxmax()]))
    return table.cells[[]].assign(start_s=start, end_s=end)


def too_long(start_s: float | None, end_s: float | None) -> str | None:
    """Why an excerpt cannot be one clip, if its length is the cause."""
    seconds = round((end_s or 0) - (start_s or 0), 6)
    return _wrong_length(seconds) if seconds > LONGEST_S else None


def _wrong_length(seconds: float) -> str:
    return f"the excerpt is {seconds:g} s long; a clip needs {SHORTEST_S:g} to {LONGEST_S:g} s"


def excerpts_file(manifest: Path) -> Path:
    return manifest.with_name(f"{manifest.stem}.excerpts.csv")


def edited_times(manifest: Path) -> dict[str, Times]:
    return {
        clip: chosen
        for clip, row in _proposals(manifest).items()
        if (chosen := (row["start_s"], row["end_s"])) != tuple(map(row.get, _PROPOSED))
    }


def with_edits(entries: Sequence["Entry"], manifest: Path) -> list["Entry"]:
    """The entries, with the user's edits of proposed excerpts where they give no times."""
    edits = edited_times(manifest)
    # A spreadsheet saves the id 00123 as 123, and that edit would be lost without a word.
    if unknown := edits.keys() - {entry.clip_id for entry in entries}:
        raise InputError(
            f"{excerpts_file(manifest)}: the edited clip {min(unknown)!r} is not in {manifest}; "
            "type its id again as text, or delete its row"
        )
    edited = f", as edited in {excerpts_file(manifest).name}"
    return [
        replace(entry, place=entry.place + edited, start_s=edit[0], end_s=edit[1])
        if entry.start_s is None and (edit := edits.get(entry.clip_id))
        else entry
        for entry in entries
    ]


def write_proposals(manifest: Path, proposals: Mapping[str, Times]) -> None:
    """Columns that the user added are kept."""
    rows, edits = _proposals(manifest), edited_times(manifest)
    updated = rows | {
        clip: rows.get(clip, {}) | dict(zip(_SECONDS + _PROPOSED, [*times, *times], strict=True))
        for clip, times in proposals.items()
        if clip not in edits
    }
    if updated != rows:
        table = pd.DataFrame(updated.values(), pd.Index(map(guard, updated), name="clip_id"))
        write_text(excerpts_file(manifest), table.to_csv(lineterminator="\n"))


def _proposals(manifest: Path) -> dict[str, dict[str, Any]]:
    if not excerpts_file(manifest).exists():
        return {}
    table = read_table(excerpts_file(manifest), one_of=["clip_id"], may_be_empty=True)
    ids, chosen = table.names("clip_id", required=True), excerpt_times(table)
    table.refuse(ids.duplicated(), "clip_id", "is there twice")
    for name, proposed in zip(_SECONDS, _PROPOSED, strict=True):
        table.cells[proposed] = table.seconds(proposed, required=True)
        table.cells[name] = chosen[name].fillna(table.cells[proposed])
    return table.cells.drop(columns="clip_id").set_index(ids).to_dict("index")
