"""Set up a game's folder, and read the files in it that belong to the researcher."""

import secrets
from pathlib import Path

from memorability.errors import InputError
from memorability.files import replacing, write_text
from memorability.game.database import create_database, open_database, read_design
from memorability.game.design import CLIPS_FOLDER, DATABASE, Design
from memorability.game.schedule import choose_schedule

CONSENT = "consent.txt"
TOKEN = "token.txt"
MAX_CONSENT_BYTES = 100_000
_SHORTEST_TOKEN = 16


def set_up(
    folder: Path,
    source: Path,
    *,
    items: int | None = None,
    schedule_file: Path | None = None,
    gap_s: float,
    break_s: float,
    seed: int,
    cookies: Path | None = None,
) -> None:
    """Create a game. One that exists is kept if it is the same, and replaced if nobody joined."""
    # Imported late, so that a server that only resumes is up sooner.
    from memorability.game.clips import list_entries, prepare_clips

    entries = list_entries(source, folder)
    schedule = choose_schedule(len(entries), items=items, file=schedule_file, seed=seed)
    clips = prepare_clips(entries, source, folder, cookies=cookies)
    design = Design(clips=clips, schedule=schedule, gap_s=gap_s, break_s=break_s, seed=seed)
    if not (folder / DATABASE).exists():
        create_database(folder, design)
        return
    with open_database(folder) as database, database:
        if not database.execute("SELECT 1 FROM participants").fetchone():
            database.execute("UPDATE design SET json = ?", [design.model_dump_json()])
        elif changed := design.differences(read_design(database)):
            raise InputError(
                f"the game in {folder} has participants, and this command would change its "
                f"{', '.join(changed)}. Leave out CLIPS to go on with it, or choose another --dir"
            )


def check_clips(folder: Path, design: Design) -> None:
    for clip in design.clips:
        if not (path := folder / CLIPS_FOLDER / clip.file).is_file():
            raise InputError(
                f"{path}, the clip {clip.clip_id!r}, is missing. "
                "Run the command that started the game again"
            )


def consent_text(folder: Path) -> str:
    """The researcher's consent text. A new game starts with a sample."""
    path = folder / CONSENT
    if not path.exists():
        write_text(path, Path(__file__).with_name(CONSENT).read_text(encoding="utf-8"))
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
