"""An excerpt's times in a table. A column that may hold them is used or refused, never ignored."""

import re
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

from memorability.audio.format import LONGEST_S, SHORTEST_S
from memorability.errors import InputError

if TYPE_CHECKING:
    from memorability.study.tables.columns import Table

Times = tuple[float, float]
SECONDS = ("start_s", "end_s")
_MILLISECONDS = ("start_ms", "end_ms")
# Alone, one of the last four may mean something else: an offset is often where an excerpt starts.
_PAIRS = (SECONDS, _MILLISECONDS, ("onset", "offset"), ("from", "to"))
_CLOCKS = ("_m_ss", "_mm_ss", "_h_mm_ss", "_hh_mm_ss", "_min_sec")
_IN_SECONDS = ("", "_s", "_sec", "_secs", "_seconds", *_CLOCKS)
_IN_MILLISECONDS = ("_ms", "_msec", "_milliseconds")
TIME_ALIASES = {
    f"{word}{time}{unit}": column
    for words, units, columns in [
        (("start", "end"), _IN_SECONDS, SECONDS),
        (("begin", "stop"), _IN_SECONDS, SECONDS),
        *((words, _IN_SECONDS, words) for words in _PAIRS[2:]),
        *((words, _IN_MILLISECONDS, _MILLISECONDS) for words in [("start", "end"), *_PAIRS[2:]]),
    ]
    for word, column in zip(words, columns, strict=True)
    for time, unit in product(("", "_time", "time"), units)
    if f"{word}{time}{unit}" != column
}
_MAY_BE_TIMES = re.compile(
    r"^(t_?[01]|(from|to|in|out)(_(time|point|min|minutes?|frames?|samples?))?|time_?stamp)$"
    r"|(^|_)(t|clip|seg|segment|excerpt)?(start|begin|onset|offset|end|stop)(s|ing|time)?(_|$)"
    r"(?!year|date|rate|count|density|strength)"
)
_LIKE_A_TIME = re.compile(r"\d[\d:.,]* ?(m?s|sec)?")


def time_columns(table: "Table", others: Sequence[str]) -> tuple[str, str]:
    """The columns of the start and the end, among the `others` that have no other use."""
    filled = [
        name
        for name in others
        if _MAY_BE_TIMES.search(name) and any(map(_LIKE_A_TIME.fullmatch, table.cells[name]))
    ]
    if pair := next((pair for pair in _PAIRS if set(pair) <= set(filled)), None):
        return pair
    if unclear := [name for name in filled if name not in SECONDS]:
        raise InputError(
            f"{table.path}: its column {unclear[0]} may hold the times of excerpts. If so, give "
            "each start and end in seconds, under start_s and end_s. If not, rename the column"
        )
    return SECONDS


def excerpt_times(table: "Table", columns: tuple[str, str] = SECONDS) -> dict[int, Times]:
    """By row, for the rows that give any."""
    first, last = columns
    table = table.take(~(table.missing(first) & table.missing(last)))
    read, per_second = (table.numbers, 1000) if columns == _MILLISECONDS else (table.seconds, 1)
    start, end = (read(name, required=True) / per_second for name in columns)
    table.refuse(start < 0, first, "is negative")
    table.refuse(end <= start, last, f"is not after {first}")
    if (short := (end - start).round(6) < SHORTEST_S).any():
        raise table.error(short.idxmax(), _wrong_length((end - start)[short.idxmax()]))
    return dict(zip(start.index, zip(start, end, strict=True), strict=True))


def too_long(start_s: float | None, end_s: float | None) -> str | None:
    """Why an excerpt cannot be one clip, if its length is the cause."""
    seconds = round((end_s or 0) - (start_s or 0), 6)
    return _wrong_length(seconds) if seconds > LONGEST_S else None


def _wrong_length(seconds: float) -> str:
    return f"the excerpt is {seconds:g} s long; a clip needs {SHORTEST_S:g} to {LONGEST_S:g} s"
