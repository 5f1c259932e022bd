"""A game's SQLite file: its tables, its format version, and how it is opened."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memorability.errors import InputError
from memorability.files import replacing
from memorability.game.design import DATABASE, Design

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"MEMO")
# Times are seconds since 1970. Practice slots are negative.
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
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
PRAGMA journal_mode = WAL;
"""


def create_database(folder: Path, design: Design) -> None:
    with replacing(folder / DATABASE) as scratch, closing(sqlite3.connect(scratch)) as database:
        database.executescript(_SCHEMA)
        with database:
            database.execute("INSERT INTO design VALUES (?)", [design.model_dump_json()])


@contextmanager
def open_database(folder: Path) -> Iterator[sqlite3.Connection]:
    """A connection whose commits reach the disk before they return."""
    path = folder / DATABASE
    if not path.is_file():
        raise InputError(
            f"{folder} holds no game. Name its folder with --dir, "
            "or start one with: memorability game serve CLIPS"
        )
    try:
        with closing(sqlite3.connect(path, check_same_thread=False)) as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise InputError(f"{path}: it is not a game's database")
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
                raise InputError(
                    f"{path}: it has format {version}, and this version of memorability reads "
                    f"format {FORMAT}. Upgrade memorability"
                )
            database.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
            yield database
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: it cannot be used as a database ({error})") from error


def read_design(database: sqlite3.Connection) -> Design:
    return Design.model_validate_json(database.execute("SELECT json FROM design").fetchone()[0])
