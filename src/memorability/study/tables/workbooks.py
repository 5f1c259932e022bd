"""An Excel workbook's sheets as the CSV text that Excel would save, without its rounding."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from memorability.errors import InputError

SUFFIXES = (".xlsx", ".xlsm")
_DAY_ZERO = datetime.datetime(1899, 12, 30)


def sheet_texts(path: Path, *, max_bytes: int) -> Iterator[str]:
    """Each visible sheet in turn. A formula gives the value that it had when it was saved."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > max_bytes:
                raise ValueError(f"it unpacks to more than the limit of {max_bytes // 2**20} MiB")
        # Its warnings are of styles and extensions, which do not bear on values.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            yield from (_text(one) for one in book.worksheets if one.sheet_state == "visible")
    except Exception as error:  # openpyxl has no class of its own for a damaged file
        raise InputError(
            f"{path}: it is not a readable workbook ({error}); save it as CSV UTF-8"
        ) from error


def _text(sheet: Any) -> str:
    sheet.reset_dimensions()  # some programs state too small a range
    with warnings.catch_warnings(action="ignore"):
        rows = [[_shown(cell.value, cell.number_format) for cell in row] for row in sheet.rows]
    width, text = max(map(len, rows), default=0), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows(row and row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _shown(value: Any, number_format: str) -> str:
    match value:
        case None:
            return ""
        case datetime.time():
            return _clock(datetime.datetime.combine(_DAY_ZERO, value) - _DAY_ZERO, number_format)
        case datetime.timedelta():
            return _clock(value, number_format)
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case int() | float() if not isinstance(value, bool):
            # An id such as 00123 may be a number that its format pads.
            return f"{value:.15g}".zfill(
                len(number_format) * bool(re.fullmatch("0+", number_format))
            )
    return str(value)


def _clock(span: datetime.timedelta, number_format: str) -> str:
    """Excel stores a typed 1:23 as 1 h 23 min, and shows it as typed. What it shows is meant."""
    minutes, seconds = divmod(span.total_seconds(), 60)
    shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{shown}:{seconds:06.3f}" if "s" in number_format.lower() else shown
