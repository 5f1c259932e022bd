"""A game's participants in its database, and who may become one.

Each is known by a key that their browser made.
"""

import hashlib
import json
import random
import re
import secrets
import sqlite3
import threading
import time
from collections import Counter
from http import HTTPStatus
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from memorability.core.files import digest
from memorability.errors import MemorabilityError
from memorability.game.database import read_design, single
from memorability.game.design import PRACTICE, Dealer
from memorability.game.settings import Settings, consent_text

# No new id from a link holds a dot, so none can be a guest's.
GUEST = "guest."
# No letter or digit that is easily taken for another.
_CODE_CHARACTERS = "ACDEFHJKMNPRTUVWXY3479"
_PLACED = "FROM participants WHERE screened_out IS NULL"


class Refusal(MemorabilityError):
    """A request that breaks the rules. `reason` is the key of the wording that the page shows."""

    def __init__(self, status: HTTPStatus, message: str, reason: str = "failed") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class Player(SimpleNamespace):
    """A row of `participants`, with the next `slot`, and when the last one was `answered_at`.

    `done` has the steps that are no clips, and whether each answer was right.
    """


class Roster:
    """Hold `lock` around its calls. Its `settings` are replaced when recruitment changes."""

    def __init__(self, folder: Path, database: sqlite3.Connection, settings: Settings) -> None:
        self.folder, self.database, self.settings = folder, database, settings
        self.design, self.consent = read_design(database), consent_text(folder)
        self.lock, self.peak = threading.RLock(), max(clip.peak for clip in self.design.clips)
        self._game_id = single(database, "SELECT id FROM game")
        self._dealers = {name: Dealer(self.design) for name in self.design.made_from.arms}
        for condition, deal in database.execute(f"SELECT condition, deal {_PLACED}"):
            self._dealers[condition].count(json.loads(deal))
        with database:  # those who joined under an earlier format have had their checks
            terms = settings.terms.model_dump_json(exclude={"headphones"})
            database.execute("UPDATE participants SET terms = ? WHERE terms IS NULL", [terms])

    def places_taken(self) -> int:
        with self.lock:
            return single(self.database, f"SELECT count(*) {_PLACED}")

    def find(self, *, name: str | None = None, key: str = "") -> Player | None:
        row = self.database.execute(
            """SELECT participants.*, coalesce(slot + 1, ?) AS slot, answered_at,
                (SELECT json_group_object(step, correct) FROM steps WHERE participant = number) done
            FROM participants LEFT JOIN answers ON participant = number
                AND slot = (SELECT max(slot) FROM answers WHERE participant = number)
            WHERE name = ? OR key_sha256 = ?""",
            [-len(PRACTICE), name, key and _hash(key)],
        ).fetchone()
        return row and Player(**dict(row) | {"done": json.loads(row["done"])})

    def at_door(self, name: str | None) -> Player | None:
        """Whom a link's id names, if anyone. A link that can lead nowhere is a refusal."""
        if name is None and self.settings.needs_id:
            raise Refusal(HTTPStatus.FORBIDDEN, "This link lacks your participant id.", "no_id")
        player = self.find(name=name)
        if not (player or name is None or re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)):
            message = "An id is 1 to 64 letters, digits, - or _, and never an address."
            raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, message, "bad_id")
        return player

    def check_room(self) -> None:
        if not self.settings.open or self.places_taken() >= self.settings.max_participants:
            raise Refusal(HTTPStatus.FORBIDDEN, "This study takes no more participants.", "closed")

    def shared_code(self, name: str | None = None) -> str | None:
        """The code for all, if there is one. Prolific takes no code that differs between people."""
        prolific = self.settings.service == "prolific" or re.fullmatch("[0-9a-f]{24}", name or "")
        fallback = _code(random.Random(self._game_id)) if prolific else None
        return self.settings.completion_code or fallback

    def admit(self, key: str, name: str | None) -> None:
        """The condition is drawn among the smallest, so each block of people has one of each."""
        self.check_room()
        numbers = "SELECT number FROM participants UNION ALL SELECT number FROM withdrawals"
        number = single(self.database, f"SELECT coalesce(max(number), 0) + 1 FROM ({numbers})")
        rng = np.random.default_rng([self.design.seed, number])
        sizes = Counter(one for (one,) in self.database.execute(f"SELECT condition {_PLACED}"))
        condition = min(rng.permutation(sorted(self._dealers)).tolist(), key=sizes.__getitem__)
        deal = self._dealers[condition].deal(rng)
        row = {
            "number": number,
            "name": name or f"{GUEST}{number}",
            "key_sha256": _hash(key),
            "consent": digest(self.consent),
            "deal": json.dumps(deal),
            "code": self.shared_code(name) or _code(random.SystemRandom()),
            "joined_at": time.time(),
            "resume_code": secrets.token_hex(4).upper(),
            "condition": condition,
            "terms": self.settings.terms.model_dump_json(),
        }
        with self.database:
            consent = row["consent"], self.consent
            self.database.execute("INSERT OR IGNORE INTO consents VALUES (?, ?)", consent)
            query = f"INSERT INTO participants ({', '.join(row)}) VALUES (:{', :'.join(row)})"
            self.database.execute(query, row)
        self._dealers[condition].count(deal)

    def move(self, player: Player, key: str, resume_code: str) -> None:
        """Give a game to another browser, which sets its own volume."""
        typed, right = resume_code.strip().upper().encode(), player.resume_code.encode()
        if needs_resume_code(player.name) and not secrets.compare_digest(typed, right):
            message = "This id has begun in another browser, and needs its resume code."
            raise Refusal(HTTPStatus.FORBIDDEN, message, "wrong_resume_code")
        query = "DELETE FROM steps WHERE participant = ? AND step = 'volume'"
        self.database.execute(query, [player.number])
        self.update(player, key_sha256=_hash(key), heard_elsewhere=player.started)

    def insert(self, table: str, *row: object) -> None:
        self.database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def update(self, player: Player, **columns: Any) -> None:
        """Set columns, and commit them with whatever else is pending."""
        with self.database:
            query = f"UPDATE participants SET {' = ?, '.join(columns)} = ? WHERE number = ?"
            self.database.execute(query, [*columns.values(), player.number])
        if "screened_out" in columns:
            self._dealers[player.condition].count(json.loads(player.deal), -1)

    def remove(self, player: Player) -> None:
        """Erase a participant, from the file's free pages and its log too. Only a number stays."""
        self._empty_log("so they are still in it. Close it, and remove again")
        with self.database:
            for table in "answers", "steps", "replies":
                self.database.execute(f"DELETE FROM {table} WHERE participant = ?", [player.number])
            self.database.execute("DELETE FROM participants WHERE number = ?", [player.number])
            self.insert("withdrawals", player.number)
        if not player.screened_out:
            self._dealers[player.condition].count(json.loads(player.deal), -1)
        self._empty_log("so its log still holds what was erased. Close it, and restart the server")

    def _empty_log(self, otherwise: str) -> None:
        """`VACUUM` always writes, so any reader holds the checkpoint up."""
        self.database.execute("VACUUM")
        if single(self.database, "PRAGMA wal_checkpoint(TRUNCATE)"):
            raise Refusal(HTTPStatus.CONFLICT, f"Another program reads game.db, {otherwise}.")


def needs_resume_code(name: str | None) -> bool:
    """Whether an id may be guessed. Long hexadecimal ids are taken to be random."""
    return not re.fullmatch(r"(?i)(?=.*[a-f])[0-9a-f-]{16,}", name or "")


def _code(rng: random.Random) -> str:
    return "".join(rng.choices(_CODE_CHARACTERS, k=8))


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
