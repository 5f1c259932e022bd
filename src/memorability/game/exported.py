"""Recognise a game's export, so that a study can take all that it holds."""

from pathlib import Path
from typing import NamedTuple

from memorability.core.files import read_json
from memorability.errors import InputError

RECORD = "export.json"
# Which game was exported here, and the checksums of the files as they were written.
MARK = ".game-export"


class Export(NamedTuple):
    folder: Path
    own_speed: bool

    def table(self, name: str) -> Path | None:
        """The earliest exports lack some tables."""
        path = self.folder / f"{name}.csv"
        return path if path.is_file() else None


def export_in(folder: Path) -> Export | None:
    try:
        return Export(folder, bool(read_json(folder / RECORD)["game"]["own_speed"]))
    except (OSError, ValueError, LookupError, TypeError) as error:
        if not (folder / MARK).is_file():
            return None
        if (folder / RECORD).exists():
            raise InputError(f"{folder / RECORD}: it is damaged; export the game again") from error
        # Before there was a record, every game stretched its clips.
        return Export(folder, own_speed=False)
