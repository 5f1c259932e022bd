"""A table's file as text. A workbook gives the CSV that Excel would save, without its rounding."""

import csv
import datetime
import io
import logging
import warnings
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import chardet

from memorability.errors import InputError

MAX_BYTES = 256 * 2**20
MAX_ROWS = 5_000_000
DAY_ZERO = datetime.datetime(1899, 12, 30)
_SAVE_IT = "save it as CSV UTF-8 or .xlsx"
_say_once = cache(logging.getLogger(__name__).warning)


def table_texts(path: Path) -> Iterator[str]:
    """The text of a file, or of each visible sheet of a workbook."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_BYTES // 2**20} MiB")
    for text in _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else [_read_text(path)]:
        if max(text.count("\n"), text.count("\r")) > MAX_ROWS + 1:
            raise InputError(f"{path}: it has more than the limit of {MAX_ROWS:,} rows")
        yield text


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    encoding = chardet.detect(content, max_bytes=MAX_BYTES)["encoding"] or "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        raise InputError(f"{path}: it is not {encoding} text; {_SAVE_IT}") from error
    if "\0" in text:
        raise InputError(f"{path}: it is not a text table; {_SAVE_IT}")
    if not encoding.lower().startswith(("utf", "ascii")):
        _say_once(f"{path}: read as {encoding}. If any name looks wrong, {_SAVE_IT}")
    return text


def _sheets(path: Path) -> Iterator[str]:
    """A formula gives the value that it had when it was saved."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES // 2**20} MiB")
        # Its warnings are of styles and extensions, which do not bear on values.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, data_only=True)
        yield from (_text(one) for one in book.worksheets if one.sheet_state == "visible")
    except Exception as error:  # openpyxl has no class of its own for a damaged file
        raise InputError(f"{path}: it is not a readable workbook ({error}); {_SAVE_IT}") from error


def _text(sheet: Any) -> str:
    """A cell that is merged over several rows stands in each."""
    if sheet.max_row * sheet.max_column > MAX_BYTES // 16:
        raise ValueError(f"its cells reach too far, over {sheet.dimensions}")
    rows = [[_shown(cell.value, cell.number_format) for cell in row] for row in sheet.rows]
    for merged in sheet.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def _shown(value: Any, number_format: str) -> str:
    match value:
        case datetime.time():
            return _shown(datetime.datetime.combine(DAY_ZERO, value) - DAY_ZERO, number_format)
        case datetime.timedelta():
            # Excel stores a typed 1:23 as 1 h 23 min, and shows it as typed, which is meant.
            minutes, seconds = divmod(value.total_seconds(), 60)
            shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
            return f"{shown}:{seconds:06.3f}" if "s" in number_format.lower() else shown
        case int() | float() if not isinstance(value, bool):
            # An id such as 00123 may be a number that its format pads.
            return f"{value:.15g}".zfill(0 if number_format.strip("0") else len(number_format))
    return "" if value is None else str(value).removesuffix(" 00:00:00")
