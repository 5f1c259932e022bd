"""The one reader of users' tables: CSV as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from memorability.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 5_000_000
_LINES_ABOVE_HEADER = 20
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|N/A|DIV/0!|NUM!|NULL!)|Err:5\d\d")
_GUARDED_FORMULA = re.compile(r"'[=+\-@]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([,. '\u2019\xa0\u202f])\d{3}(\1\d{3})*")
_FLAGS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "0.0", "0,0", "false", "no", "n"), False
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
        if not value:
            raise self.error(f"{column} is empty")
        if _SPREADSHEET_ERROR.fullmatch(value):
            raise self.error(f"a spreadsheet replaced {column} with {value}; type it again as text")
        return unguard(value)

    def number(self, column: str) -> float:
        """A finite number, with a decimal point or comma. 65% is 0.65."""
        value = self.text(column).replace("\u2212", "-")
        if self.delimiter != ";" and "," in value and _THOUSANDS.fullmatch(value):
            raise self.error(f"{column} {value!r} is ambiguous; write it without a comma")
        plain = value.removesuffix("%").strip().replace(",", ".")
        if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            raise self.error(f"{column} {value!r} is not a number")
        return float(f"{float(plain) / 100:.15g}") if value.endswith("%") else float(plain)

    def whole(self, column: str) -> int:
        """A count: 0 or more, with or without separators between thousands."""
        value = self.text(column)
        grouped = _THOUSANDS.fullmatch(value)
        number = int(value.replace(grouped[1], "")) if grouped else self.number(column)
        if number < 0 or number != int(number):
            raise self.error(f"{column} {value!r} is not a whole number of 0 or more")
        return int(number)

    def seconds(self, column: str) -> float:
        """A time, as 83.5, 1:23.5 or 0:01:23.5."""
        value = self.text(column)
        if ":" not in value:
            return self.number(column)
        clock = re.fullmatch(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)", value)
        if not clock:
            raise self.error(f"{column} {value!r} is not a time such as 83.5 or 1:23.5")
        hours, minutes, seconds = clock.groups("0")
        return round(3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", ".")), 6)

    def flag(self, column: str) -> bool:
        value = self.text(column)
        if value.lower() not in _FLAGS:
            raise self.error(f"{column} {value!r} is not 1 or 0")
        return _FLAGS[value.lower()]


def guard(text: str) -> str:
    """Text that a spreadsheet will not run. An id such as -abc can call nothing, and is kept."""
    harmless = re.fullmatch(r"-[\w-]*", text) or _NUMBER.fullmatch(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not harmless else text


def unguard(text: str) -> str:
    return text[1:] if _GUARDED_FORMULA.match(text) else text


def column_name(header: str) -> str:
    """`Start (s)`, `start-s` and `START_S` all name the column `start_s`."""
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def read_rows(
    path: Path, *, one_of: Collection[str], aliases: Mapping[str, str] | None = None
) -> Iterator[Row]:
    """Yield the filled rows under the first line that names a column in `one_of`.

    Column names go through `column_name`, then `aliases`. Cells stay text.
    """
    text = _read_text(path)
    delimiter, header_line, columns = _find_header(path, text, one_of, aliases or {})
    records = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line, found = header_line, 0
    try:
        for line, record in enumerate(islice(records, header_line, None), header_line + 1):
            cells = [cell.strip().strip("\u200b\ufeff") for cell in record]
            if not any(cells):
                continue
            row = Row(path, line, dict(zip(columns, cells, strict=False)), delimiter)
            if any(cells[len(columns) :]):
                raise row.error(f"it has {len(cells)} cells, and the header {len(columns)}")
            if len(cells) < len(columns):
                row = Row(path, line, dict.fromkeys(columns, "") | dict(row.cells), delimiter)
            found += 1
            if found > MAX_ROWS:
                raise InputError(f"{path}: it has more than the limit of {MAX_ROWS:,} rows")
            yield row
    except csv.Error as error:
        raise InputError(f"{path}, row {line + 1}: {error}; is a quote left open?") from error
    if not found:
        raise InputError(f"{path}: it has no rows under its header")


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_BYTES // 2**20} MiB")
    decoded = charset_normalizer.from_path(
        path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path}: it is not a text table; save it as CSV UTF-8")
    return str(decoded)


def _find_header(
    path: Path, text: str, one_of: Collection[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    """The delimiter, row number and column names of the widest line that could be the header."""
    candidates = []
    for delimiter in ",;\t|":
        top = io.StringIO(text[: csv.field_size_limit()], newline="")
        records = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        for line, record in enumerate(islice(records, _LINES_ABOVE_HEADER), 1):
            names = [aliases.get(name, name) for name in map(column_name, record)]
            if any(name in one_of for name in names):
                candidates.append((delimiter, line, names))
    if not candidates:
        raise InputError(f"{path}: no header row names a column {' or '.join(one_of)}")
    delimiter, line, names = max(candidates, key=lambda found: sum(map(bool, found[2])))
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path}, row {line}: two columns are named {repeated[0]}")
    while not names[-1]:
        names.pop()
    return delimiter, line, names
