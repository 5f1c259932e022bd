"""A game's participants in its database. Each is known by a key that their browser made."""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from collections import Counter
from http import HTTPStatus
from typing import Any, NamedTuple

import numpy as np

from memorability.core.files import digest
from memorability.errors import MemorabilityError
from memorability.game.database import game_id, read_design, single
from memorability.game.design import PRACTICE
from memorability.game.questions import Terms

# No new id from a link holds a dot, so none can be a guest's.
GUEST = "guest."
_PLACED = "FROM participants WHERE screened_out IS NULL"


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
    condition: str
    terms: str
    started: int | str | None
    heard_elsewhere: int | str | None
    answered_at: float | None
    slot: int
    done: dict[str, int]  # the steps that are no clips, and whether each answer was right


class Roster:
    """Hold `lock` around its calls."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self.lock = database, threading.RLock()
        self.design, self.game_id = read_design(database), game_id(database)
        self._dealers = {name: self.design.dealer() for name in self.design.made_from.arms}
        for condition, deal in database.execute(f"SELECT condition, deal {_PLACED}"):
            self._dealers[condition].count(json.loads(deal))

    def places_taken(self) -> int:
        return single(self.database, f"SELECT count(*) {_PLACED}")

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

    def admit(self, key: str, name: str | None, consent: str, code: str, terms: Terms) -> None:
        """The condition is drawn among the smallest, so each block of people has one of each."""
        number = 1 + single(
            self.database,
            """SELECT coalesce(max(number), 0)
            FROM (SELECT number FROM participants UNION ALL SELECT number FROM withdrawals)""",
        )
        rng = np.random.default_rng([self.design.seed, number])
        sizes = Counter(one for (one,) in self.database.execute(f"SELECT condition {_PLACED}"))
        condition = min(rng.permutation(sorted(self._dealers)).tolist(), key=sizes.__getitem__)
        deal = self._dealers[condition].deal(rng)
        row = {
            "number": number,
            "name": name or f"{GUEST}{number}",
            "key_sha256": _hash(key),
            "consent": digest(consent),
            "deal": json.dumps(deal),
            "code": code,
            "joined_at": time.time(),
            "resume_code": secrets.token_hex(4).upper(),
            "condition": condition,
            "terms": terms.model_dump_json(),
        }
        with self.database:
            self.database.execute(
                "INSERT OR IGNORE INTO consents VALUES (?, ?)", [row["consent"], consent]
            )
            self.database.execute(
                f"INSERT INTO participants ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
            )
        self._dealers[condition].count(deal)

    def take_back_deal(self, player: Player) -> None:
        self._dealers[player.condition].count(json.loads(player.deal), -1)

    def move(self, player: Player, key: str) -> None:
        """Another browser sets its own volume."""
        self.database.execute(
            "DELETE FROM steps WHERE participant = ? AND step = 'volume'", [player.number]
        )
        self.update(player, key_sha256=_hash(key), heard_elsewhere=player.started)

    def insert(self, table: str, player: Player, *row: object) -> None:
        query = f"INSERT INTO {table} VALUES (?{', ?' * len(row)})"
        self.database.execute(query, [player.number, *row])

    def update(self, player: Player, **columns: Any) -> None:
        """Set columns, and commit them with whatever else is pending."""
        with self.database:
            self.database.execute(
                f"UPDATE participants SET {' = ?, '.join(columns)} = ? WHERE number = ?",
                [*columns.values(), player.number],
            )

    def remove(self, player: Player) -> None:
        """Erase a participant, from the file's free pages and its log too. Only a number stays."""
        self._empty_log("so they are still in it. Close it, and remove again")
        with self.database:
            for table in "answers", "steps", "replies":
                self.database.execute(f"DELETE FROM {table} WHERE participant = ?", [player.number])
            self.database.execute("DELETE FROM participants WHERE number = ?", [player.number])
            self.insert("withdrawals", player)
        if not player.screened_out:
            self.take_back_deal(player)
        self._empty_log("so its log still holds what was erased. Close it, and restart the server")

    def _empty_log(self, otherwise: str) -> None:
        """`VACUUM` always writes, so any reader holds the checkpoint up."""
        self.database.execute("VACUUM")
        if single(self.database, "PRAGMA wal_checkpoint(TRUNCATE)"):
            raise Refusal(HTTPStatus.CONFLICT, f"Another program reads game.db, {otherwise}.")

    def _find(self, column: str, value: str | None) -> Player | None:
        row = self.database.execute(
            f"""SELECT {", ".join(Player._fields[:-2])}, coalesce(slot + 1, ?),
                (SELECT json_group_object(step, correct) FROM steps WHERE participant = number)
            FROM participants LEFT JOIN answers ON participant = number
                AND slot = (SELECT max(slot) FROM answers WHERE participant = number)
            WHERE {column} = ?""",
            [-len(PRACTICE), value],
        ).fetchone()
        return Player._make([*row[:-1], json.loads(row[-1])]) if row else None


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
