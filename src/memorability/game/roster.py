"""A game's participants in its database. A participant is known by a key that their browser made.

A participant's place is their last stored answer, so nothing is lost with the process.
"""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from http import HTTPStatus
from typing import Any, NamedTuple

import numpy as np

from memorability.core.files import digest
from memorability.errors import MemorabilityError
from memorability.game.database import game_id, read_design, single
from memorability.game.design import PRACTICE

# No id from a link holds a dot, so no link can claim a guest's game.
GUEST = "guest."


class Refusal(MemorabilityError):
    """A request that breaks the rules. `reason` is the key of the wording that the page shows."""

    def __init__(self, status: HTTPStatus, message: str, reason: str = "failed") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class Player(NamedTuple):
    number: int
    name: str
    deal: str
    code: str
    resume_code: str
    screened_out: str | None
    asked: str | None
    started: int | None
    heard_elsewhere: int | None
    answered_at: float | None
    slot: int


class Roster:
    """Hold `lock` around its calls."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self.lock = database, threading.RLock()
        self.design, self.game_id = read_design(database), game_id(database)
        self._dealer = self.design.dealer()
        for (deal,) in database.execute("SELECT deal FROM participants WHERE screened_out IS NULL"):
            self._dealer.count(json.loads(deal))

    def places_taken(self) -> int:
        return single(self.database, "SELECT count(*) FROM participants WHERE screened_out IS NULL")

    def with_key(self, key: str) -> Player | None:
        return self._find("key_sha256", _hash(key))

    def named(self, name: str | None) -> Player | None:
        return self._find("name", name)

    def player(self, key: str) -> Player:
        if player := self.with_key(key):
            return player
        raise Refusal(
            HTTPStatus.UNAUTHORIZED,
            "This browser has not joined the game, or the game went on in another browser.",
            "not_joined",
        )

    def admit(
        self,
        key: str,
        name: str | None,
        *,
        consent: str,
        code: str,
        headphones: int | None = None,
        screened_out: str | None = None,
    ) -> None:
        """Someone who is screened out is kept on record, and uses up no deal."""
        number = 1 + single(
            self.database,
            """SELECT coalesce(max(number), 0)
            FROM (SELECT number FROM participants UNION ALL SELECT number FROM withdrawals)""",
        )
        deal = self._dealer.deal(np.random.default_rng([self.design.seed, number]))
        row = {
            "number": number,
            "name": name or f"{GUEST}{number}",
            "key_sha256": _hash(key),
            "consent": digest(consent),
            "deal": json.dumps(deal),
            "code": code,
            "joined_at": time.time(),
            "resume_code": secrets.token_hex(4).upper(),
            "headphones": headphones,
            "screened_out": screened_out,
        }
        with self.database:
            self.database.execute(
                "INSERT OR IGNORE INTO consents VALUES (?, ?)", [row["consent"], consent]
            )
            self.database.execute(
                f"INSERT INTO participants ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
            )
        if not screened_out:
            self._dealer.count(deal)

    def move(self, player: Player, key: str) -> None:
        self.update(player, key_sha256=_hash(key), heard_elsewhere=player.started)

    def update(self, player: Player, **columns: Any) -> None:
        """Set columns, and commit them with whatever else is pending."""
        with self.database:
            self.database.execute(
                f"UPDATE participants SET {' = ?, '.join(columns)} = ? WHERE number = ?",
                [*columns.values(), player.number],
            )

    def remove(self, name: str) -> None:
        """Erase a participant, from the file's free pages and its log too. Only a number stays."""
        if player := self.named(name):
            with self.database:
                for statement in (
                    "DELETE FROM answers WHERE participant = ?",
                    "DELETE FROM replies WHERE participant = ?",
                    "DELETE FROM participants WHERE number = ?",
                    "INSERT INTO withdrawals VALUES (?)",
                ):
                    self.database.execute(statement, [player.number])
            if not player.screened_out:
                self._dealer.count(json.loads(player.deal), -1)
        self.database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    def _find(self, column: str, value: str | None) -> Player | None:
        row = self.database.execute(
            f"""SELECT {", ".join(Player._fields[:-1])}, coalesce(slot + 1, ?) FROM participants
            LEFT JOIN answers ON participant = number
                AND slot = (SELECT max(slot) FROM answers WHERE participant = number)
            WHERE {column} = ?""",
            [-len(PRACTICE), value],
        ).fetchone()
        return Player(*row) if row else None


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
