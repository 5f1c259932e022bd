"""Names as text: whatever bytes the disk spells them in, and safe in a spreadsheet's cell."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMULA = re.compile(r"['\s]*[=+\-@]")


def writable(name: str) -> str:
    """Text that a cell of a UTF-8 table can hold. A byte that is not UTF-8 becomes, say, %E9.

    Python's CSV writer would leave a carriage return unquoted, so that becomes a line feed.
    """
    name = re.sub(r"\r\n?", "\n", name)
    return _UNDECODED_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:X}", name)


def plain_name(text: str) -> str:
    """Names that look alike are alike, whichever spaces, apostrophes and accents were typed."""
    return " ".join(unicodedata.normalize("NFC", writable(text)).replace("\u2019", "'").split())


def column_name(header: str) -> str:
    """`Start (s)`, `start-s` and `START_S` all name the column `start_s`. `C#` is not `C`."""
    header = re.sub(r"(?<![A-Za-z])([A-Ga-g])[#\u266f]", r"\1 sharp ", header)
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def guard(text: str) -> str:
    """Text that a spreadsheet will not run. An id such as -abc can call nothing, and is kept."""
    text = writable(text)
    harmless = re.fullmatch(r"-[\w-]*", text) or NUMBER.fullmatch(text)
    return f"'{text}" if _FORMULA.match(text) and not harmless else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def on_disk(path: Path) -> Path:
    """The file that a table means by `path`, or `path` itself if there is none.

    A Mac may store an accent apart from its letter, and a table holds a name as `writable` gave it.
    """
    with suppress(OSError, ValueError):
        if path.name and not path.exists():
            folder = on_disk(path.parent)
            names = _names(folder.absolute(), folder.stat().st_mtime_ns)
            return folder / names.get(_comparable(path.name), path.name)
    return path


@lru_cache(maxsize=64)
def _names(folder: Path, _changed_ns: int) -> dict[str, str]:
    """Cached, since each of a manifest's many rows may ask about one large folder."""
    return {_comparable(entry.name): entry.name for entry in sorted(folder.iterdir())}


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", writable(name))
