"""A game's SQLite file: its tables, its format version, and how it is opened."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from memorability.core.files import replacing
from memorability.errors import InputError
from memorability.game.design import Design

DATABASE = "game.db"
_APPLICATION_ID = int.from_bytes(b"MEMO")
# Each script leads to the next format, so a new game and an upgraded one have the same tables.
# Times are seconds since 1970. Practice slots are negative.
_STEPS = (
    f"""
    PRAGMA application_id = {_APPLICATION_ID};
    CREATE TABLE design (json TEXT NOT NULL);
    CREATE TABLE consents (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE participants (
        number INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        key_sha256 TEXT NOT NULL UNIQUE,
        consent TEXT NOT NULL REFERENCES consents,
        deal TEXT NOT NULL,
        code TEXT NOT NULL,
        joined_at REAL NOT NULL
    );
    CREATE TABLE answers (
        participant INTEGER NOT NULL REFERENCES participants,
        slot INTEGER NOT NULL,
        answer TEXT NOT NULL,
        response_ms INTEGER NOT NULL,
        replayed INTEGER NOT NULL,
        answered_at REAL NOT NULL,
        PRIMARY KEY (participant, slot)
    ) WITHOUT ROWID;
    """,
    """
    ALTER TABLE participants ADD resume_code TEXT;
    ALTER TABLE participants ADD headphones INTEGER;  -- right answers in the headphone check
    ALTER TABLE participants ADD screened_out TEXT;  -- the check that was failed
    ALTER TABLE participants ADD asked TEXT;  -- the last part of the questions that is over
    ALTER TABLE participants ADD started INTEGER;  -- the last slot that began to play
    ALTER TABLE participants ADD heard_elsewhere INTEGER;  -- the same, when the game last moved
    UPDATE participants SET resume_code = hex(randomblob(4));
    UPDATE participants SET asked = 'after' WHERE number IN (
        SELECT participant FROM answers
        WHERE slot + 1 = (SELECT json_array_length(json, '$.schedule') FROM design)
    );
    CREATE TABLE replies (
        participant INTEGER NOT NULL REFERENCES participants,
        part TEXT NOT NULL,
        question TEXT NOT NULL,
        text TEXT NOT NULL,
        answer TEXT NOT NULL
    );
    CREATE TABLE withdrawals (number INTEGER PRIMARY KEY);
    -- An export upgrades only its own copy, and each copy must give the game the same id.
    CREATE TABLE game AS
        SELECT coalesce(min(joined_at) || '', hex(randomblob(16))) AS id FROM participants;
    """,
    """
    CREATE TABLE steps (  -- those that are no clips
        participant INTEGER NOT NULL REFERENCES participants,
        step TEXT NOT NULL,
        answer TEXT NOT NULL,  -- JSON
        correct INTEGER NOT NULL,
        answered_at REAL,
        PRIMARY KEY (participant, step)
    ) WITHOUT ROWID;
    INSERT INTO steps SELECT number, 'volume', '"go"', 0, NULL FROM participants
        UNION ALL SELECT number, asked, '{}', 0, NULL FROM participants WHERE asked NOT NULL;
    ALTER TABLE participants DROP asked;
    ALTER TABLE participants ADD condition TEXT NOT NULL DEFAULT '';
    ALTER TABLE participants ADD terms TEXT DEFAULT '{}';
    UPDATE participants SET terms = NULL;  -- until the game is served, and its settings are known
    ALTER TABLE replies ADD shown TEXT;  -- the whole question, as JSON
    """,
)
FORMAT = len(_STEPS)


def new_database(design: Design) -> sqlite3.Connection:
    """A game without participants, in memory."""
    database = sqlite3.connect(":memory:", check_same_thread=False)
    _upgrade(database)
    with database:
        database.execute("INSERT INTO design VALUES (?)", [design.model_dump_json()])
    return database


def save_database(database: sqlite3.Connection, folder: Path) -> None:
    with replacing(folder / DATABASE) as scratch:
        scratch.touch(mode=0o600)
        with closing(sqlite3.connect(scratch)) as copy:
            database.backup(copy)


@contextmanager
def open_database(folder: Path, *, snapshot: bool = False) -> Iterator[sqlite3.Connection]:
    """A checked and upgraded connection whose commits reach the disk before they return.

    A `snapshot` is a copy in memory, so the server may be running.
    """
    check_exists(folder)
    path = folder / DATABASE
    try:
        with (
            closing(sqlite3.connect(path, check_same_thread=False)) as stored,
            closing(sqlite3.connect(":memory:") if snapshot else stored) as database,
        ):
            if snapshot:
                stored.backup(database)
            _check(database, path)
            database.executescript(
                """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"""
            )
            _upgrade(database)
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: it cannot be used as a database ({error})") from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path}: it is damaged ({error}). Keep this folder, and serve a copy of your last "
            "backup from a new one"
        ) from error


def check_exists(folder: Path) -> None:
    if not (folder / DATABASE).is_file():
        raise InputError(
            f"{folder} holds no game. Name its folder with --dir, "
            "or start one with: memorability game serve CLIPS"
        )


def read_design(database: sqlite3.Connection) -> Design:
    return Design.model_validate_json(single(database, "SELECT json FROM design"))


def single(database: sqlite3.Connection, query: str) -> Any:
    return database.execute(query).fetchone()[0]


def _check(database: sqlite3.Connection, path: Path) -> None:
    if single(database, "PRAGMA application_id") != _APPLICATION_ID:
        raise InputError(f"{path}: it is not a game's database")
    if (version := single(database, "PRAGMA user_version")) > FORMAT:
        raise InputError(
            f"{path}: it has format {version}, and this version of memorability reads "
            f"format {FORMAT}. Upgrade memorability"
        )
    # A database that was copied over the log of another can hold parts of both.
    if (verdict := single(database, "PRAGMA integrity_check(1)")) != "ok":
        raise sqlite3.DatabaseError(" ".join(verdict.split()))
    if database.execute(
        """SELECT 1 FROM answers GROUP BY participant HAVING max(slot) - min(slot) >= count(*)
        OR participant NOT IN (SELECT number FROM participants)"""
    ).fetchone():
        raise sqlite3.DatabaseError("some answers or participants are missing")


def _upgrade(database: sqlite3.Connection) -> None:
    database.row_factory = sqlite3.Row
    for old in range(single(database, "PRAGMA user_version"), FORMAT):
        database.executescript(f"BEGIN; {_STEPS[old]} PRAGMA user_version = {old + 1}; COMMIT;")
