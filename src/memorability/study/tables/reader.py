"""The one reader of users' tables: find the header, and the rows under it."""

import csv
import datetime
import io
import logging
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import chardet

from memorability.core.names import column_name
from memorability.errors import InputError
from memorability.study.tables.columns import Table

MAX_BYTES, MAX_ROWS = 256 * 2**20, 5_000_000
_LINES_ABOVE_HEADER = 20
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_SPLIT_NUMBER = re.compile(r"[-+]?[\d:]+,\d+ ?%?")
_SAVE_IT = "save it as CSV UTF-8 or .xlsx"
_say_once = cache(logging.getLogger(__name__).warning)


def read_table(
    path: Path,
    *,
    one_of: Collection[str] | None = None,
    aliases: Mapping[str, str] | None = None,
    may_be_empty: bool = False,
) -> Table:
    """The filled rows under the header, as text. Names go through `column_name`, then `aliases`."""
    header, top, text, delimiter = find_header(path, one_of, aliases or {})
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{path}, row {top}: two columns are named {repeated[0]}")
    rows = _rows(path, text, delimiter, top)
    # R numbers its rows in a first column, for which write.table gives no header.
    numbered = all(len(row) == len(header) + 1 and row[0].isdigit() for row in rows.values())
    quoted = delimiter != "," or re.search(r'\n"\d+",', text)
    if numbered and quoted and any(row[-1] for row in rows.values()):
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


def find_header(
    path: Path, one_of: Collection[str] | None, aliases: Mapping[str, str]
) -> tuple[list[str], int, str, str]:
    """The widest line near the top that names any of `one_of`, its row, text and delimiter."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_BYTES // 2**20} MiB")
    for text in _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else [_read_text(path)]:
        candidates = [
            (names, line, text, delimiter)
            # R's write.table puts spaces between quoted names.
            for delimiter in ",;\t|" + " " * bool(re.match('"[^"]*" "', text))
            for line, names in enumerate(_top_rows(text, delimiter, aliases), 1)
            if any(name in one_of if one_of else name for name in names)
        ]
        if candidates:
            return max(candidates, key=lambda found: sum(name[:1].isalpha() for name in found[0]))
    raise InputError(f"{path}: no header row names a column {' or '.join(one_of or ())}".strip())


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    encoding = chardet.detect(content, max_bytes=MAX_BYTES, no_match_encoding=None)["encoding"]
    if not encoding:
        raise InputError(f"{path}: it is not a text table; {_SAVE_IT}")
    if not encoding.lower().startswith(("utf", "ascii")):
        _say_once(f"{path}: read as {encoding}. If any name looks wrong, {_SAVE_IT}")
    return content.decode(encoding)


def _sheets(path: Path) -> Iterator[str]:
    """Each visible sheet as the CSV that Excel would save, with merged cells in each row."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES // 2**20} MiB")
        # Its warnings are of styles and extensions, which do not bear on values.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, data_only=True)
        for sheet in (one for one in book.worksheets if one.sheet_state == "visible"):
            if sheet.max_row * sheet.max_column > MAX_BYTES // 16:
                raise ValueError(f"its cells reach too far, over {sheet.dimensions}")
            rows = [[_shown(cell.value, cell.number_format) for cell in row] for row in sheet.rows]
            for merged in sheet.merged_cells.ranges:
                for row in rows[merged.min_row : merged.max_row]:
                    row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
            csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
            yield text.getvalue()
    except Exception as error:  # openpyxl has no class of its own for a damaged file
        raise InputError(f"{path}: it is not a readable workbook ({error}); {_SAVE_IT}") from error


def _shown(value: Any, number_format: str) -> str:
    if isinstance(value, datetime.time | datetime.timedelta):
        from openpyxl.utils.datetime import to_excel

        # Excel stores a typed 1:23 as 1 h 23 min, and shows it as typed, which is meant.
        minutes, seconds = divmod(round(to_excel(value) * 86_400, 3), 60)
        shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return f"{shown}:{seconds:06.3f}" if "s" in number_format.lower() else shown
    if type(value) in (int, float):
        # An id such as 00123 may be a number that its format pads.
        return f"{value:.15g}".zfill(0 if number_format.strip("0") else len(number_format))
    return "" if value is None else str(value).removesuffix(" 00:00:00")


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
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + 1:
        raise InputError(f"{path}: it has more than the limit of {MAX_ROWS:,} rows")
    quoting = csv.QUOTE_NONE if delimiter == "\t" and _is_unquoted(text) else csv.QUOTE_MINIMAL
    lines, line, rows = _lines(text), top, {}
    *_, header = islice(_records(lines, delimiter, quoting=quoting), top)
    try:
        # Unless it is strict, the reader takes the rest of the file for the cell of an open quote.
        records = _records(lines, delimiter, quoting=quoting, strict=True)
        for line, record in enumerate(records, top + 1):
            cells = [cell.strip().strip("\u200b\ufeff\0") for cell in record]
            if "".join(cells).strip("-:") and record != header:
                rows[line] = cells
    except csv.Error as error:
        cause = "a quote is left open, text follows a closing quote, or a cell is too long"
        raise InputError(f"{path}, row {line + 1}: {cause} ({error})") from error
    return rows


def _misaligned(cells: list[str], delimiter: str, *, named: int, width: int) -> str | None:
    """Empty cells may be missing or spare at a row's end, unless that could hide a shift."""
    ragged = not named <= len(cells) <= width
    pairs = map(",".join, pairwise(cells)) if ragged and delimiter == "," else ()
    if any(cells[named:]) or any(map(_SPLIT_NUMBER.fullmatch, pairs)):
        return (
            f"it has {len(cells)} cells, and the header {named}. Give each column one cell, "
            f"and put quotes round any number or text that holds a {delimiter!r}"
        )
    for cell in (one for one in cells if "\n" in one or "\r" in one):
        # Two stray quotes in one column make a whole number of rows into one cell.
        if ragged or cell.count(delimiter) == (len(_LINE.findall(cell)) - 1) * (width - 1):
            return "a cell runs on into the next rows; is a quote left open?"
    return None


def _lines(text: str) -> Iterator[str]:
    # StringIO would copy the text at four bytes a character.
    return (line[0] for line in _LINE.finditer(text))


def _records(lines: Iterator[str], delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", **dialect)


def _is_unquoted(text: str) -> bool:
    """Quotes are plain in tab-separated text, unless they pair up and enclose no whole rows."""
    with suppress(csv.Error):
        cells = chain.from_iterable(_records(_lines(text), "\t", strict=True))
        return any("\t" in cell and len(_LINE.findall(cell)) > 1 for cell in cells)
    return True
