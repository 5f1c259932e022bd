"""A game's folder: its lock, its backup, and the files in it that belong to the researcher."""

import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import filelock

from memorability.core.files import replacing, write_text
from memorability.errors import InputError
from memorability.game.database import snapshot
from memorability.game.design import CLIPS_FOLDER, DATABASE, Design

CONSENT = "consent.txt"
TOKEN = "token.txt"
MAX_CONSENT_BYTES = 100_000
_SHORTEST_TOKEN = 16
_LOCK, _IGNORE = ".lock", ".gitignore"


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
    with snapshot(folder) as database:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial", dir=target.parent) as scratch:
            left_out = shutil.ignore_patterns(f"{DATABASE}*", _LOCK, ".*.partial*")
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
