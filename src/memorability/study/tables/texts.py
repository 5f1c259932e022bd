"""A table's file as text."""

import logging
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import chardet

from memorability.errors import InputError
from memorability.study.tables import workbooks

MAX_BYTES = 256 * 2**20
MAX_ROWS = 5_000_000
_SAVE_IT = "save it as CSV UTF-8 or .xlsx"
# What spreadsheets save text in. Rarer encodings would only be mistaken for these.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs"] + [
    f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1252, 1253, 1255, 1256)
]
_say_once = cache(logging.getLogger(__name__).warning)


def table_texts(path: Path) -> Iterator[str]:
    """The text of a file, or of each visible sheet of a workbook."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_BYTES // 2**20} MiB")
    is_book = path.suffix.lower() in workbooks.SUFFIXES
    for text in workbooks.sheet_texts(path, max_bytes=MAX_BYTES) if is_book else [_read_text(path)]:
        if max(text.count("\n"), text.count("\r")) > MAX_ROWS + 1:
            raise InputError(f"{path}: it has more than the limit of {MAX_ROWS:,} rows")
        yield text


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)
    encoding = found["encoding"] or "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        raise InputError(f"{path}: it is not {encoding} text; {_SAVE_IT}") from error
    if "\0" in text:
        raise InputError(f"{path}: it is not a text table; {_SAVE_IT}")
    if not encoding.lower().startswith(("utf", "ascii")):
        _say_once(f"{path}: read as {encoding}. If any name looks wrong, {_SAVE_IT}")
    return text
