"""The one way to write where a user may keep files: only ours, unedited, are ever replaced."""

import hashlib
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from memorability.core.checksums import checksum
from memorability.core.files import read_json, replacing, write_json, write_text
from memorability.errors import InputError

# Each file's name in a folder, with its bytes or the file that it is a copy of.
Files = Mapping[str, bytes | Path]


class Guard:
    """A folder with a record of the checksums that we left there, and any `notes` on their run."""

    def __init__(self, folder: Path, record: str) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: it is a file; give --out a folder")
        self.folder, self.record = folder, folder / record
        self.notes: dict[str, Any] = {}
        self.written: dict[str, list[str | None]] = {}
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            self.notes = dict(read_json(self.record))
            self.written = dict(self.notes.pop("files"))

    def is_ours(self, name: str) -> bool:
        """A record that names a file outside its folder is not believed."""
        inside = not Path(name).is_absolute() and ".." not in Path(name).parts
        now = checksum(self.folder / name) if inside else None
        return now is not None and now in self.written.get(name, [])

    def foreign(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if (self.folder / name).exists() and not self.is_ours(name)]

    def check(self, names: Collection[str], inputs: Iterable[Path] = ()) -> None:
        """Refuse, before any long work, what would replace an input or a file of the user's."""
        targets = {(self.folder / name).resolve() for name in names}
        for file in inputs:
            if file.resolve() in targets:
                raise InputError(f"{file}: the results would replace it; give --out another folder")
        if foreign := self.foreign(sorted(names)):
            raise InputError(
                f"{self.folder}: the results would replace {', '.join(foreign)}, which this "
                "command did not write, or which changed since. Move them, or give --out "
                "another folder"
            )

    def add(self, files: Files, **notes: Any) -> dict[str, str | None]:
        """Write these beside our older files, and give their checksums."""
        new = {name: _checksum(content) for name, content in files.items()}
        changed = [name for name in files if checksum(self.folder / name) != new[name]]
        self.check(changed)
        # If this is stopped, the record still knows the files of both runs.
        both = {name: [*{*self.written.get(name, []), new[name]}] for name in new}
        self.note(self.written | both, **dict(notes.items() & self.notes.items()))
        for name in changed:
            with replacing(self.folder / name) as scratch:
                if isinstance(content := files[name], Path):
                    shutil.copyfile(content, scratch)
                else:
                    scratch.write_bytes(content)
        return new

    def publish(self, files: Files, *, spare: Collection[Path] = (), **notes: Any) -> None:
        """Make the folder hold this run alone: our older files go, unless they are in `spare`."""
        new = self.add(files, **notes)
        spared = {path.resolve() for path in spare}
        for name in filter(self.is_ours, self.written.keys() - new):
            if (self.folder / name).resolve() not in spared:
                (self.folder / name).unlink()
        self.note({name: [one] for name, one in new.items()}, **notes)

    def note(self, written: dict[str, list[str | None]], **notes: Any) -> None:
        self.written, self.notes = dict(sorted(written.items())), notes
        write_json(self.record, {"format": 1, **notes, "files": self.written})


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Hold an empty folder against other runs, and yield a draft whose files then move into it."""
    folder = folder.expanduser()
    taken = InputError(f"{folder} is not empty, and nothing in it is replaced; name a new folder")
    if folder.exists() and not folder.is_dir():
        raise taken
    lock, draft = FileLock(folder / ".lock.partial", timeout=0), folder / ".draft.partial"

    def check() -> None:
        if set(folder.iterdir()) - {Path(lock.lock_file), draft}:
            raise taken

    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another run is writing there; name a new folder") from None
    try:
        check()
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        check()
        for file in draft.iterdir():
            file.rename(folder / file.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def check_page(path: Path) -> None:
    """A web page travels alone, so it carries its record as its last line."""
    if path.exists():
        content, size = path.read_bytes() if path.is_file() else b"", len(_seal(b""))
        if content[-size:] != _seal(content[:-size]).encode():
            raise InputError(
                f"{path} is there already, and is no page that compare wrote, or has been edited. "
                "Give --out another name"
            )


def write_page(path: Path, html: str) -> None:
    check_page(path)
    write_text(path, html + _seal(html.encode()))


def _seal(body: bytes) -> str:
    return f"\n<!-- {_checksum(body)} -->\n"


def _checksum(content: bytes | Path) -> str | None:
    return checksum(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()
