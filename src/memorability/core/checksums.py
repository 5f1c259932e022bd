"""Checksums of files and folders. A project remembers large ones, so that audio is hashed once."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memorability.core.files import digest, read_json, sha256, write_json

_MEMORY = Path("work/checksums.json")
_WORTH_REMEMBERING = 100_000
_SETTLED_NS = 2 * 10**9
_known: dict[str, list] = {}


def checksum(path: Path) -> str | None:
    """None for a path that is absent."""
    if path.is_dir():
        inside = sorted(file for file in path.rglob("*") if file.is_file())
        return digest([(file.relative_to(path), checksum(file)) for file in inside])
    if not path.is_file():
        return None
    stat = path.stat()
    # Unlike the modification time, the change time cannot be set back by a copy.
    state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    if _known.get(str(path), [None])[:-1] == state:
        return str(_known[str(path)][-1])
    value = sha256(path)
    # A file written within the clock's tick could change again unnoticed.
    if stat.st_size > _WORTH_REMEMBERING and time.time_ns() - stat.st_ctime_ns > _SETTLED_NS:
        _known[str(path)] = [*state, value]
    return value


def checksums(paths: Iterable[str]) -> dict[str, str | None]:
    return {str(path): checksum(Path(path)) for path in paths}


def recall() -> None:
    _known.update(_stored())


def remember() -> None:
    if (stored := _stored()) | _known != stored:
        write_json(_MEMORY, stored | _known)


def _stored() -> dict[str, list]:
    with suppress(OSError, ValueError, TypeError):
        return dict(read_json(_MEMORY))
    return {}
