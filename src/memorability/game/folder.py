"""A game's folder: its lock, backups and withdrawals, and the researcher's own files in it."""

import re
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import filelock

from memorability.core.files import replacing, write_text
from memorability.core.guard import Guard
from memorability.errors import InputError
from memorability.game.database import check_exists, snapshot
from memorability.game.design import CLIPS_FOLDER, DATABASE, Design
from memorability.game.exported import MARK
from memorability.game.roster import Roster

CONSENT = "consent.txt"
TOKEN = "token.txt"
MAX_CONSENT_BYTES = 100_000
_SHORTEST_TOKEN = 16
_LOCK, _IGNORE, _BACKING_UP, _DRAFT = ".lock", ".gitignore", ".backup", ".partial"


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Make a folder private, and lock it: two servers would each balance only their own deals."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(PermissionError):  # it is someone else's; the database is private in any case
        folder.chmod(0o700)
    if not (folder / _IGNORE).exists():
        # Participants' answers and the token must not be committed by accident.
        shared = any(folder.iterdir())
        write_text(folder / _IGNORE, f"{DATABASE}*\n{TOKEN}\nexport/\n" if shared else "*\n")
    try:
        with filelock.FileLock(folder / _LOCK, blocking=False):
            yield
    except filelock.Timeout as error:
        raise InputError(f"another server is running the game in {folder}") from error
    except BaseException:
        if made and {path.name for path in folder.iterdir()} <= {_LOCK, _IGNORE}:
            shutil.rmtree(folder)
            for parent in made[1:]:
                parent.rmdir()
        raise


def back_up(folder: Path, target: Path) -> None:
    """Copy a game, which may be running, to a new folder that can be served as it is."""
    if target.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{target} lies inside the game's folder; choose a place outside it")
    if target.exists() and any(target.iterdir()):
        raise InputError(f"{target} is not empty; a backup goes to a new folder")
    check_exists(folder)
    with _no_other_backup(folder), snapshot(folder) as database:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=target.parent) as scratch:
            write_text(folder / _BACKING_UP, str(Path(scratch).resolve()))
            left_out = shutil.ignore_patterns(
                f"{DATABASE}*", f"{_BACKING_UP}*", _LOCK, f".*{_DRAFT}*"
            )
            draft = shutil.copytree(folder, Path(scratch) / "game", ignore=left_out)
            (draft / DATABASE).touch(mode=0o600)
            with closing(sqlite3.connect(draft / DATABASE)) as copy:
                database.backup(copy)
            # Copied over a killed server's folder, this replaces a log that would not fit.
            (draft / f"{DATABASE}-wal").touch(mode=0o600)
            draft.chmod(0o700)
            if target.exists():
                target.rmdir()
            draft.rename(target)


def withdraw(folder: Path, roster: Roster, name: str) -> str:
    """Erase a participant, and the exports in the folder that hold them. Says what was done."""
    with _no_other_backup(folder):
        with roster.lock:
            if not (player := roster.named(name)):
                raise InputError(f"No participant has the id {name}.")
        holders = [path for path in folder.rglob("*.csv") if _lists(path, player.name)]
        exports = {path.parent: Guard(path.parent, MARK) for path in holders}
        drafts = [path for path in holders if path.match(f".*{_DRAFT}.csv")]
        if theirs := [
            str(path)
            for path in holders
            if path not in drafts and not exports[path.parent].is_ours(path.name)
        ]:
            raise InputError(
                f"Nothing was erased, since {name} is also in files that you made or edited: "
                f"{', '.join(theirs)}. Delete those rows or files, and remove again."
            )
        with roster.lock:
            if player := roster.named(name):
                for guard in exports.values():
                    guard.publish({})
                for path in drafts:
                    path.unlink()
                roster.remove(player)
    gone = "".join(f" The export in {path} held them and was deleted." for path in exports)
    return f"{name} was erased.{gone} Copies outside the game's folder are yours to replace."


def _lists(table: Path, name: str) -> bool:
    """Whether a table of participants has the id in a cell, however a spreadsheet saved it."""
    text = table.read_bytes().replace(b"\0", b"").decode("latin-1")
    cell = rf"""(?im)(^|[,;\t])["']*{re.escape(name)}["]*([,;\t\r]|$)"""
    return "participant" in text.partition("\n")[0] and bool(re.search(cell, text))


@contextmanager
def _no_other_backup(folder: Path) -> Iterator[None]:
    """Wait for a backup that runs, and delete the hidden draft of one that was killed."""
    with filelock.FileLock(folder / f"{_BACKING_UP}{_LOCK}"):
        with suppress(FileNotFoundError):
            if (draft := Path(_read_text(folder / _BACKING_UP))).name.startswith(_DRAFT):
                shutil.rmtree(draft)
        yield


def own_copy(folder: Path, name: str) -> Path:
    """A file for the researcher to edit. A new game starts with the package's sample."""
    if not (path := folder / name).exists():
        write_text(path, Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return path


def check_clips(folder: Path, design: Design) -> None:
    for clip in design.clips:
        if not (path := folder / CLIPS_FOLDER / clip.file).is_file():
            raise InputError(
                f"{path}, the clip {clip.clip_id!r}, is missing. "
                "Run the command that started the game again"
            )


def consent_text(folder: Path) -> str:
    path = own_copy(folder, CONSENT)
    if path.stat().st_size > MAX_CONSENT_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_CONSENT_BYTES:,} bytes")
    text = _read_text(path)
    if not text:
        raise InputError(f"{path}: it is empty. Write your consent text, or delete it for a sample")
    return text


def researcher_token(folder: Path) -> str:
    path = folder / TOKEN
    if not path.exists():
        with replacing(path) as scratch:
            scratch.touch(mode=0o600)
            scratch.write_text(secrets.token_hex(16) + "\n", encoding="utf-8")
    token = _read_text(path)
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isalnum()):
        raise InputError(
            f"{path}: a token is {_SHORTEST_TOKEN} or more letters and digits. "
            "Delete the file to get a new one"
        )
    return token


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8; save it as plain text in UTF-8") from error
