"""The one reader of users' tables: find the header, and the rows under it. Quick to import."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memorability.core.names import column_name
from memorability.errors import InputError
from memorability.study.tables.texts import table_texts

if TYPE_CHECKING:
    from memorability.study.tables.columns import Table

_LINES_ABOVE_HEADER = 20
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_SPLIT_NUMBER = re.compile(r"[-+]?[\d:]+,\d+ ?%?")


def read_table(
    path: Path,
    *,
    one_of: Collection[str] | None = None,
    aliases: Mapping[str, str] | None = None,
    may_be_empty: bool = False,
) -> "Table":
    """The filled rows under the header: the widest line near the top that names any of `one_of`.

    Column names go through `column_name`, then `aliases`. Cells stay text.
    """
    from memorability.study.tables.columns import Table

    text, delimiter, top, header = _find_header(path, one_of, aliases or {})
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{path}, row {top}: two columns are named {repeated[0]}")
    rows = _rows(path, text, delimiter, top)
    if _has_row_names(list(rows.values()), len(header), text, delimiter):
        header = ["", *header]
    named = max(index for index, name in enumerate(header, 1) if name)
    for line, cells in rows.items():
        if cause := _misaligned(cells, delimiter, named=named, width=len(header)):
            raise InputError(f"{path}, row {line}: {cause}")
        rows[line] = cells[:named] + [""] * (named - len(cells))
    table = Table.of(path, delimiter, header[:named], rows)
    if not len(table) and not may_be_empty:
        raise InputError(f"{path}: it has no rows under its header")
    return table


def _find_header(
    path: Path, one_of: Collection[str] | None, aliases: Mapping[str, str]
) -> tuple[str, str, int, list[str]]:
    """The first sheet with a header: its text and delimiter, and the header's row and names."""
    for text in table_texts(path):
        candidates = [
            (text, delimiter, line, names)
            # R's write.table puts spaces between quoted names.
            for delimiter in ",;\t|" + " " * bool(re.match('"[^"]*" "', text))
            for line, names in enumerate(_top_rows(text, delimiter, aliases), 1)
            if any(name in one_of if one_of else name for name in names)
        ]
        if candidates:
            return max(candidates, key=lambda found: sum(name[:1].isalpha() for name in found[3]))
    raise InputError(f"{path}: no header row names a column {' or '.join(one_of or ())}".strip())


def _top_rows(text: str, delimiter: str, aliases: Mapping[str, str]) -> Iterator[list[str]]:
    """An alias gives way to a column with the proper name, or with an earlier alias."""
    with suppress(csv.Error):  # with the wrong delimiter, a wide line is one huge cell
        for record in islice(_records(_lines(text), delimiter), _LINES_ABOVE_HEADER):
            names = list(map(column_name, record))
            for alias in filter(set(names).__contains__, aliases):
                if aliases[alias] not in names:
                    names[names.index(alias)] = aliases[alias]
            yield names


def _rows(path: Path, text: str, delimiter: str, top: int) -> dict[int, list[str]]:
    """By their numbers in a spreadsheet, without ruled lines and the headers of joined files."""
    quoting = csv.QUOTE_NONE if delimiter == "\t" and _is_unquoted(text) else csv.QUOTE_MINIMAL
    lines, line, rows = _lines(text), top, {}
    *_, header = islice(_records(lines, delimiter, quoting=quoting), top)
    try:
        # Unless it is strict, the reader takes the rest of the file for the cell of an open quote.
        records = _records(lines, delimiter, quoting=quoting, strict=True)
        for line, record in enumerate(records, top + 1):
            cells = [cell.strip().strip("\u200b\ufeff") for cell in record]
            if "".join(cells).strip("-:") and record != header:
                rows[line] = cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {line + 1}: a quote is left open, text follows a closing quote, "
            f"or a cell is too long ({error})"
        ) from error
    return rows


def _has_row_names(rows: list[list[str]], width: int, text: str, delimiter: str) -> bool:
    """R numbers its rows in a first column, for which write.table gives no header."""
    numbered = all(len(cells) == width + 1 and cells[0].isdigit() for cells in rows)
    filled = numbered and any(cells[-1] for cells in rows)
    return filled and (delimiter != "," or f'\n"{rows[0][0]}",' in text)


def _misaligned(cells: list[str], delimiter: str, *, named: int, width: int) -> str | None:
    """Empty cells may be missing or spare at a row's end, unless that could hide a shift."""
    ragged = not named <= len(cells) <= width
    pairs = map(",".join, pairwise(cells)) if ragged and delimiter == "," else ()
    if any(cells[named:]) or any(map(_SPLIT_NUMBER.fullmatch, pairs)):
        return (
            f"it has {len(cells)} cells, and the header {named}. Give each column one cell, "
            f"and put quotes round any number or text that holds a {delimiter!r}"
        )
    for cell in cells:
        if "\n" in cell or "\r" in cell:
            # Two stray quotes in one column make a whole number of rows into one cell.
            swallowed = (len(_LINE.findall(cell)) - 1) * (width - 1)
            if ragged or cell.count(delimiter) == swallowed:
                return "a cell runs on into the next rows; is a quote left open?"
    return None


def _lines(text: str) -> Iterator[str]:
    # StringIO would copy the text at four bytes a character.
    return (line[0] for line in _LINE.finditer(text))


def _records(lines: Iterator[str], delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", **dialect)


def _is_unquoted(text: str) -> bool:
    """Whether quotes are plain characters in tab-separated text, as its standard has it.

    A spreadsheet's own quotes are always well paired, and never enclose whole rows.
    """
    try:
        cells = chain.from_iterable(_records(_lines(text), "\t", strict=True))
        return any("\t" in cell and len(_LINE.findall(cell)) > 1 for cell in cells)
    except csv.Error:
        return True
