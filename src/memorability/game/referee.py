"""The rules of play: who may join, hear and answer what, and when.

A participant's place is their last stored answer, so nothing is lost with the process.
"""

import hashlib
import json
import math
import secrets
import sqlite3
import threading
import time
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

from memorability.errors import MemorabilityError
from memorability.files import digest
from memorability.game import sounds
from memorability.game.database import read_design
from memorability.game.dealer import Dealer
from memorability.game.design import CLIPS_FOLDER, Answer, playing_minutes
from memorability.game.schedule import item_roles, stage_starts

# The tune of each practice slot. These slots count up to -1.
PRACTICE = (0, 1, 0, 2, 1)
_SOUND_CHECK_TUNE = 3
# No letter or digit that is easily taken for another.
_CODE_CHARACTERS = "ACDEFHJKMNPRTUVWXY3479"


class Refusal(MemorabilityError):
    """A request that breaks the rules. The message is shown to the participant."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Admission:
    """The terms of entry. Unlike the design, they may change when the server starts again."""

    consent: str
    max_participants: int
    completion_code: str | None = None
    require_id: bool = False


class _Player(NamedTuple):
    number: int
    deal: str
    code: str
    slot: int
    last_answer_at: float | None


class Referee:
    """Safe to call from many threads. A participant is known by a key that their browser made."""

    def __init__(self, folder: Path, database: sqlite3.Connection, admission: Admission) -> None:
        self._design = design = read_design(database)
        self._folder, self._database, self._admission = folder, database, admission
        self._lock = threading.Lock()
        self._stage_starts = stage_starts(design.schedule)
        self._gain = sounds.common_gain(max(clip.peak for clip in design.clips))
        self._tunes = {number: sounds.tune(number) for number in {*PRACTICE, _SOUND_CHECK_TUNE}}
        self.noise = sounds.fresh_wav(sounds.pink_noise(), self._gain)
        self.sound_check = sounds.fresh_wav(self._tunes[_SOUND_CHECK_TUNE], self._gain)
        self._dealer = Dealer(len(design.clips), item_roles(design.schedule))
        for (deal,) in database.execute("SELECT deal FROM participants"):
            self._dealer.count(json.loads(deal))
        with database:
            database.execute(
                "INSERT OR IGNORE INTO consents VALUES (?, ?)",
                [digest(admission.consent), admission.consent],
            )

    def outline(self) -> dict[str, Any]:
        """All that the page is told of the game."""
        design = self._design
        minutes = playing_minutes(design.schedule, gap_s=design.gap_s, break_s=design.break_s)
        return {
            "consent": self._admission.consent,
            "consent_digest": digest(self._admission.consent),
            "require_id": self._admission.require_id,
            "slots": len(design.schedule),
            "stages": len(self._stage_starts),
            "practice": len(PRACTICE),
            "gap_s": design.gap_s,
            "minutes": math.ceil(minutes),
            "megabytes": math.ceil(len(design.schedule) * len(self.sound_check) / 1e6),
        }

    def join(self, key: str, name: str | None, consent_digest: str) -> dict[str, Any]:
        """Admit a participant once. A known name moves its game to the browser with this key."""
        if consent_digest != digest(self._admission.consent):
            raise Refusal(HTTPStatus.CONFLICT, "The consent text has changed. Reload the page.")
        if self._admission.require_id and not name:
            raise Refusal(HTTPStatus.FORBIDDEN, "This link lacks your participant id.")
        with self._lock:
            if not self._find(key):
                with self._database:
                    moved = self._database.execute(
                        "UPDATE participants SET key_sha256 = ? WHERE name = ?", [_hash(key), name]
                    ).rowcount
                if not moved:
                    self._admit(key, name, consent_digest)
            return self._state(self._player(key))

    def state(self, key: str) -> dict[str, Any]:
        with self._lock:
            return self._state(self._player(key))

    def audio(self, key: str, slot: int) -> bytes:
        """The sound of the current slot, or of the next one, which the page loads ahead."""
        with self._lock:
            player = self._player(key)
        self._check_exists(slot)
        if slot not in (player.slot, player.slot + 1):
            raise _out_of_order(slot, player)
        if slot < 0:
            return sounds.fresh_wav(self._tunes[PRACTICE[slot]], self._gain)
        clip = self._design.clips[json.loads(player.deal)[self._design.schedule[slot].item]]
        samples, _ = soundfile.read(self._folder / CLIPS_FOLDER / clip.file, dtype="float32")
        return sounds.fresh_wav(samples, self._gain)

    def answer(
        self, key: str, slot: int, answer: Answer, *, response_ms: int, replayed: bool
    ) -> dict[str, Any]:
        """Store an answer, then return the new state. The same answer again changes nothing."""
        with self._lock:
            player = self._player(key)
            self._check_exists(slot)
            if slot > player.slot:
                raise _out_of_order(slot, player)
            if slot < player.slot:
                self._check_resent(player, slot, answer)
            elif seconds := self._break_left(player):
                raise Refusal(HTTPStatus.CONFLICT, f"The break lasts {math.ceil(seconds)} s more.")
            else:
                player = player._replace(slot=slot + 1, last_answer_at=time.time())
                with self._database:
                    self._database.execute(
                        "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)",
                        [player.number, slot, answer, response_ms, replayed, player.last_answer_at],
                    )
        feedback = {"was_repeat": PRACTICE[slot] in PRACTICE[:slot]} if slot < 0 else {}
        return self._state(player) | feedback

    def _admit(self, key: str, name: str | None, consent_digest: str) -> None:
        joined, last = self._database.execute(
            "SELECT count(*), coalesce(max(number), 0) FROM participants"
        ).fetchone()
        if joined >= self._admission.max_participants:
            raise Refusal(HTTPStatus.FORBIDDEN, "This study takes no more participants.")
        number = last + 1
        deal = self._dealer.deal(np.random.default_rng([self._design.seed, number]))
        code = self._admission.completion_code or "".join(
            secrets.choice(_CODE_CHARACTERS) for _ in range(8)
        )
        # No id from a link holds a dot, so no link can claim a guest's game.
        name = name or f"guest.{number}"
        with self._database:
            self._database.execute(
                "INSERT INTO participants VALUES (?, ?, ?, ?, ?, ?, ?)",
                [number, name, _hash(key), consent_digest, json.dumps(deal), code, time.time()],
            )
        self._dealer.count(deal)

    def _find(self, key: str) -> _Player | None:
        row = self._database.execute(
            """SELECT number, deal, code, coalesce(slot + 1, ?), answered_at FROM participants
            LEFT JOIN answers ON participant = number
                AND slot = (SELECT max(slot) FROM answers WHERE participant = number)
            WHERE key_sha256 = ?""",
            [-len(PRACTICE), _hash(key)],
        ).fetchone()
        return _Player(*row) if row else None

    def _player(self, key: str) -> _Player:
        if player := self._find(key):
            return player
        raise Refusal(
            HTTPStatus.UNAUTHORIZED,
            "This browser has not joined the game, or the game went on in another browser.",
        )

    def _state(self, player: _Player) -> dict[str, Any]:
        schedule = self._design.schedule
        if player.slot == len(schedule):
            return {"slot": player.slot, "code": player.code}
        stage = schedule[player.slot].stage if player.slot >= 0 else 0
        return {"slot": player.slot, "stage": stage, "break_left_s": self._break_left(player)}

    def _break_left(self, player: _Player) -> float:
        if player.slot <= 0 or player.slot not in self._stage_starts.values():
            return 0
        return max(0, (player.last_answer_at or 0) + self._design.break_s - time.time())

    def _check_exists(self, slot: int) -> None:
        if not -len(PRACTICE) <= slot < len(self._design.schedule):
            raise Refusal(HTTPStatus.NOT_FOUND, f"There is no slot {slot}.")

    def _check_resent(self, player: _Player, slot: int, answer: Answer) -> None:
        stored = self._database.execute(
            "SELECT answer FROM answers WHERE participant = ? AND slot = ?", [player.number, slot]
        ).fetchone()
        if stored != (answer,):
            raise Refusal(HTTPStatus.CONFLICT, f"Slot {slot} already has another answer.")


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _out_of_order(slot: int, player: _Player) -> Refusal:
    return Refusal(HTTPStatus.CONFLICT, f"Slot {slot} is out of order: you are at {player.slot}.")
