"""A game's folder: its lock and token, setting its game up, backups and withdrawals."""

import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from memorability.core.files import replacing, write_text
from memorability.core.guard import Guard
from memorability.errors import InputError
from memorability.game.clips import make_design, may_differ
from memorability.game.database import (
    DATABASE,
    check_exists,
    new_database,
    open_database,
    read_design,
    save_database,
    single,
)
from memorability.game.design import TEST_GAP_S, Design
from memorability.game.exported import MARK
from memorability.game.referee import Referee
from memorability.game.settings import SETTINGS, read_settings, write_settings

TOKEN = "token.txt"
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


def set_up(folder: Path, changes: Mapping[str, Any]) -> None:
    """Create or revise a game. The changes are written to its settings if they can be played."""
    if changes.get("test") and not read_settings(folder).test:
        changes = {"gap_s": TEST_GAP_S, "own_speed": True, **changes}
    if not (folder / DATABASE).exists():
        with closing(new_database(make_design(folder, read_settings(folder, changes)))) as database:
            save_database(database, folder)
        return write_settings(folder, changes)
    with open_database(folder) as database, database:
        old, asked_again = read_design(database), "clips" in changes
        joined = bool(single(database, "SELECT count(*) FROM participants"))
        if not (folder / SETTINGS).exists():
            changes = old.made_from.model_dump() | dict(changes)
        settings = read_settings(folder, changes)
        if asked_again or may_differ(folder, old, settings.recipe, joined=joined):
            new = make_design(folder, settings)
            design = _kept(folder, old, new) if joined else new
            database.execute("UPDATE design SET json = ?", [design.model_dump_json()])
    write_settings(folder, changes)


def _kept(folder: Path, old: Design, new: Design) -> Design:
    """The design of a game that is played. Deals count clips by their order, so that stays too."""
    before = old.fixed_parts()
    if changed := [part for part, value in new.fixed_parts().items() if value != before[part]]:
        raise InputError(
            f"the game in {folder} has participants, and this would change its "
            f"{', '.join(changed)}. Undo your edits of its settings or excerpts, and leave out "
            "CLIPS, to go on with it. For a new game, choose another --dir"
        )
    described = {clip.clip_id: clip for clip in new.clips}
    return new.model_copy(update={"clips": [described[clip.clip_id] for clip in old.clips]})


def back_up(folder: Path, target: Path) -> None:
    """Copy a game, which may be running, to a new folder that can be served as it is."""
    if target.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{target} lies inside the game's folder; choose a place outside it")
    if target.exists() and any(target.iterdir()):
        raise InputError(f"{target} is not empty; a backup goes to a new folder")
    check_exists(folder)
    with _no_other_backup(folder), open_database(folder, snapshot=True) as database:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=target.parent) as scratch:
            write_text(folder / _BACKING_UP, str(Path(scratch).resolve()))
            own = f"{DATABASE}*", f"{_BACKING_UP}*", _LOCK, f".*{_DRAFT}*"
            draft = Path(scratch) / "game"
            shutil.copytree(folder, draft, ignore=shutil.ignore_patterns(*own))
            save_database(database, draft)
            # Copied over a killed server's folder, this replaces a log that would not fit.
            (draft / f"{DATABASE}-wal").touch(mode=0o600)
            draft.chmod(0o700)
            if target.exists():
                target.rmdir()
            draft.rename(target)


def withdraw(game: Referee, name: str) -> str:
    """Erase a participant, and the exports in the folder that hold them. Says what was done."""
    with _no_other_backup(game.folder):
        with game.lock:
            if not (player := game.find(name=name)):
                raise InputError(f"No participant has the id {name}.")
        holders = {path for path in game.folder.rglob("*.csv") if _lists(path, player.name)}
        exports = {path.parent: Guard(path.parent, MARK) for path in sorted(holders)}
        drafts = {path for path in holders if path.match(f".*{_DRAFT}.csv")}
        theirs = [str(one) for one in holders - drafts if not exports[one.parent].is_ours(one.name)]
        if theirs:
            raise InputError(
                f"Nothing was erased, since {name} is also in files that you made or edited: "
                f"{', '.join(sorted(theirs))}. Delete those rows or files, and remove again."
            )
        with game.lock:
            if player := game.find(name=name):
                for guard in exports.values():
                    guard.publish({})
                for path in drafts:
                    path.unlink()
                game.remove(player)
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
            draft = Path((folder / _BACKING_UP).read_text(encoding="utf-8"))
            if draft.name.startswith(_DRAFT):
                shutil.rmtree(draft)
        yield


def researcher_token(folder: Path) -> str:
    path = folder / TOKEN
    if not path.exists():
        with replacing(path) as scratch:
            scratch.touch(mode=0o600)
            scratch.write_text(secrets.token_hex(16) + "\n", encoding="utf-8")
    token = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not re.fullmatch("[A-Za-z0-9]{16,}", token):
        cure = "Delete the file to get a new one"
        raise InputError(f"{path}: a token is 16 or more letters and digits. {cure}")
    return token
