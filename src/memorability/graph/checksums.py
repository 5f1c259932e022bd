"""Checksums of a project's files. Large ones are remembered, so that audio is hashed once."""

import time
from collections.abc import Iterable
from pathlib import Path

from memorability.files import digest, read_json, sha256, write_json

_MEMORY = Path("work/checksums.json")
_WORTH_REMEMBERING = 100_000
_SETTLED_NS = 2 * 10**9


def checksums(paths: Iterable[str]) -> dict[str, str | None]:
    """The checksum of each file or folder, and None for one that is absent."""
    memory = read_json(_MEMORY) if _MEMORY.is_file() else {}
    learnt = {}

    def checksum(path: Path) -> str | None:
        if path.is_dir():
            inside = sorted(file for file in path.rglob("*") if file.is_file())
            return digest([(file.relative_to(path), checksum(file)) for file in inside])
        if not path.is_file():
            return None
        stat = path.stat()
        # Unlike the modification time, the change time cannot be set back by a copy.
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        if memory.get(str(path), [None])[:-1] == state:
            return str(memory[str(path)][-1])
        value = sha256(path)
        # A file written within the clock's tick could change again unnoticed.
        if stat.st_size > _WORTH_REMEMBERING and time.time_ns() - stat.st_ctime_ns > _SETTLED_NS:
            learnt[str(path)] = [*state, value]
        return value

    result = {path: checksum(Path(path)) for path in paths}
    if learnt:
        write_json(_MEMORY, memory | learnt)
    return result
