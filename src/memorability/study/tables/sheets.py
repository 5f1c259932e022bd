"""The one reader of users' tables: CSV or Excel, as people and spreadsheets save it."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

from memorability.core.names import NUMBER, unguard
from memorability.core.names import column_name as column_name
from memorability.core.names import plain_name as plain_name
from memorability.errors import InputError
from memorability.study.tables.texts import table_texts

_LINES_ABOVE_HEADER = 20
# #NAME?, #DIV/0! and their like, in any language.
_SPREADSHEET_ERROR = re.compile(r"#[\xa1\xbf]?[^\Wa-z\d]{3,}(/0)?[?!]|#N/[AD]|#NV|Err:5\d\d")
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_SPLIT_NUMBER = re.compile(r"[-+]?[\d:]+,\d+ ?%?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([,. '\u2019\xa0\u202f])\d{3}(\1\d{3}){0,5}")
_FLAGS = dict.fromkeys(("1", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "false", "no", "n"), False
)


@dataclass(frozen=True, slots=True)
class Row:
    """One row's cells by column. `line` counts as a spreadsheet does, from 1 at the top."""

    path: Path
    line: int
    cells: Mapping[str, str]
    delimiter: str

    @property
    def place(self) -> str:
        return f"{self.path}, row {self.line}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def has(self, column: str) -> bool:
        return bool(self.cells.get(column))

    def text(self, column: str) -> str:
        """A cell that must be filled."""
        value = self.cells.get(column, "")
        if column not in self.cells:
            raise self.error(f"it needs {column}, and the header names no such column")
        if not value:
            raise self.error(f"{column} is empty")
        if _SPREADSHEET_ERROR.fullmatch(value):
            raise self.error(f"a spreadsheet replaced {column} with {value}; type it again as text")
        return unguard(value)

    def name(self, column: str) -> str:
        """A cell that is compared with others, such as an id."""
        return plain_name(self.text(column))

    def number(self, column: str) -> float:
        """A finite number, with a decimal point or comma. 65% is 0.65."""
        value = self.text(column).replace("\u2212", "-")
        if self.delimiter != ";" and "," in value and _THOUSANDS.fullmatch(value):
            raise self.error(f"{column} {value!r} is ambiguous; write it without a comma")
        plain = value.removesuffix("%").strip().replace(",", ".")
        if not NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            raise self.error(f"{column} {value!r} is not a number")
        return float(f"{float(plain) / 100:.15g}") if value.endswith("%") else float(plain)

    def whole(self, column: str) -> int:
        """A count: 0 or more, with or without separators between thousands."""
        value = self.text(column)
        grouped = _THOUSANDS.fullmatch(value)
        decimal_mark = "," if self.delimiter == ";" else "."
        if grouped and not grouped[2] and value.endswith(f"{decimal_mark}000"):
            raise self.error(f"{column} {value!r} is ambiguous; write it with digits alone")
        number = int(value.replace(grouped[1], "")) if grouped else self.number(column)
        if number < 0 or number != int(number):
            raise self.error(f"{column} {value!r} is not a whole number of 0 or more")
        return int(number)

    def seconds(self, column: str) -> float:
        """A time, as 83.5, 1:23.5 or 0:01:23.5."""
        value = self.text(column)
        if ":" not in value:
            return self.number(column)
        clock = re.fullmatch(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)", value)
        if not clock:
            raise self.error(f"{column} {value!r} is not a time such as 83.5 or 1:23.5")
        hours, minutes, seconds = clock.groups("0")
        return round(3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", ".")), 6)

    def flag(self, column: str) -> bool:
        value = self.text(column)
        word = value.lower()
        with suppress(ValueError):
            word = f"{float(word.replace(',', '.')):.15g}"
        if word not in _FLAGS:
            raise self.error(f"{column} {value!r} is not 1 or 0")
        return _FLAGS[word]


def read_rows(
    path: Path,
    *,
    one_of: Collection[str],
    aliases: Mapping[str, str] | None = None,
    may_be_empty: bool = False,
) -> Iterator[Row]:
    """Yield the filled rows under the header: a line near the top that names a column in `one_of`.

    Column names go through `column_name`, then `aliases`. Cells stay text.
    """
    text, delimiter, header_line, header = _find_header(path, one_of, aliases or {})
    columns = header[: max(index for index, name in enumerate(header) if name) + 1]
    blank = dict.fromkeys(columns, "")
    quoting = csv.QUOTE_NONE if delimiter == "\t" and _is_unquoted(text) else csv.QUOTE_MINIMAL
    lines = _lines(text)
    list(islice(_records(lines, delimiter, quoting=quoting), header_line))
    # Unless it is strict, the reader takes the rest of the file for the cell of an open quote.
    records = _records(lines, delimiter, quoting=quoting, strict=True)
    line, found = header_line, False
    try:
        for line, record in enumerate(records, header_line + 1):
            cells = [cell.strip().strip("\u200b\ufeff") for cell in record]
            if not any(cells):
                continue
            row = Row(path, line, blank | dict(zip(columns, cells, strict=False)), delimiter)
            _check_alignment(row, cells, named=len(columns), width=len(header))
            found = True
            yield row
    except csv.Error as error:
        raise InputError(
            f"{path}, row {line + 1}: a quote is left open, text follows a closing quote, "
            f"or a cell is too long ({error})"
        ) from error
    if not found and not may_be_empty:
        raise InputError(f"{path}: it has no rows under its header")


def _check_alignment(row: Row, cells: list[str], *, named: int, width: int) -> None:
    """Empty cells may be missing or spare at a row's end, unless that could hide a shift."""
    ragged = not named <= len(cells) <= width
    may_be_split = (
        ragged
        and row.delimiter == ","
        and any(_SPLIT_NUMBER.fullmatch(",".join(pair)) for pair in pairwise(cells))
    )
    if may_be_split or any(cells[named:]):
        raise row.error(
            f"it has {len(cells)} cells, and the header {named}. Give each column one cell, "
            f"and put quotes round any number or text that holds a {row.delimiter!r}"
        )
    for cell in cells:
        if "\n" in cell or "\r" in cell:
            # Two stray quotes in one column make a whole number of rows into one cell.
            swallowed = (len(_LINE.findall(cell)) - 1) * (width - 1)
            if ragged or cell.count(row.delimiter) == swallowed:
                raise row.error("a cell runs on into the next rows; is a quote left open?")


def _lines(text: str) -> Iterator[str]:
    # StringIO would copy the text at four bytes a character.
    return (line[0] for line in _LINE.finditer(text))


def _records(lines: Iterator[str], delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)


def _is_unquoted(text: str) -> bool:
    """Whether quotes are plain characters in tab-separated text, as its standard has it.

    A spreadsheet's own quotes are always well paired, and never enclose whole rows.
    """
    try:
        cells = chain.from_iterable(_records(_lines(text), "\t", strict=True))
        return any("\t" in cell and len(_LINE.findall(cell)) > 1 for cell in cells)
    except csv.Error:
        return True


def _find_header(
    path: Path, one_of: Collection[str], aliases: Mapping[str, str]
) -> tuple[str, str, int, list[str]]:
    """The first sheet with a header: its text and delimiter, and the header's row and names."""
    for text in table_texts(path):
        candidates = [
            (delimiter, line, names)
            for delimiter in ",;\t|"
            for line, names in enumerate(_top_rows(text, delimiter, aliases), 1)
            if any(name in one_of for name in names)
        ]
        if candidates:
            delimiter, line, names = max(
                candidates, key=lambda found: sum(name[:1].isalpha() for name in found[2])
            )
            if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
                raise InputError(f"{path}, row {line}: two columns are named {repeated[0]}")
            return text, delimiter, line, names
    raise InputError(f"{path}: no header row names a column {' or '.join(one_of)}")


def _top_rows(text: str, delimiter: str, aliases: Mapping[str, str]) -> Iterator[list[str]]:
    with suppress(csv.Error):  # with the wrong delimiter, a wide line is one huge cell
        for record in islice(_records(_lines(text), delimiter), _LINES_ABOVE_HEADER):
            yield _column_names(record, aliases)


def _column_names(record: list[str], aliases: Mapping[str, str]) -> list[str]:
    """An alias gives way to a column with the proper name."""
    names = [column_name(cell) for cell in record]
    usable = {alias: proper for alias, proper in aliases.items() if proper not in names}
    return [usable.get(name, name) for name in names]
