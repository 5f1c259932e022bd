"""Who may join a game, and when a game may move to another browser."""

import math
import secrets
from http import HTTPStatus
from typing import Any

from memorability.core.files import digest
from memorability.game import headphones, ids
from memorability.game.design import LISTENING_RATE, PRACTICE, playing_minutes
from memorability.game.referee import Referee, State
from memorability.game.roster import Player, Refusal
from memorability.game.settings import filled

# A rough allowance for the sound check and practice, and the same again for the headphone check.
_PREPARING_MINUTES = 2


class Door:
    """Safe to call from many threads. Its `settings` are replaced when recruitment changes."""

    def __init__(self, referee: Referee, consent: str) -> None:
        self.referee, self.roster, self.settings = referee, referee.roster, referee.settings
        self.consent = consent

    def outline(self) -> dict[str, Any]:
        """All that the page is told of the game."""
        design = self.roster.design
        minutes = playing_minutes(
            design.schedule, gap_s=design.gap_s, break_s=design.break_s, clip_s=design.clip_s
        )
        rounds = 0 if self.settings.headphones == "skip" else headphones.ROUNDS
        sound_s = (len(design.schedule) + len(PRACTICE)) * design.clip_s
        sound_s += rounds * 2 * headphones.ROUND_S  # in stereo
        return {
            "consent": self.consent,
            "consent_digest": digest(self.consent),
            "headphone_rounds": rounds,
            "slots": len(design.schedule),
            "stages": design.schedule[-1].stage,
            "practice": len(PRACTICE),
            "gap_s": design.gap_s,
            "minutes": math.ceil(minutes + _PREPARING_MINUTES * (2 if rounds else 1)),
            "megabytes": math.ceil(sound_s * 2 * LISTENING_RATE / 1e6),
        }

    def knock(self, name: str | None) -> State:
        """What a link leads to, before anything is asked or stored. A shut door is a refusal."""
        with self.roster.lock:
            if not (player := self._known(name)):
                self._check_room()
                return {"door": "new", "url": filled(self.settings.declined_url, name=name)}
            if self.referee.is_over(player):
                return self.referee.state_of(player)
            return {"door": "locked" if ids.needs_resume_code(player.name) else "known"}

    def join(
        self,
        key: str,
        participant: str | None,
        consent_digest: str,
        *,
        heard_beeps: bool = True,
        noises: list[int] | None = None,
        resume_code: str = "",
    ) -> State:
        """Admit a participant once. A known id moves its game to the browser with this key."""
        with self.roster.lock:
            known = self._known(participant)
            if self.roster.with_key(key):
                pass
            elif not known:
                self._admit(key, participant, consent_digest, heard_beeps, noises)
            elif self.referee.is_over(known):
                return self.referee.state_of(known)
            else:
                self._move(known, key, resume_code)
            return self.referee.state(key)

    def shared_code(self, name: str | None = None) -> str | None:
        """The code for all, if there is one. Prolific takes no code that differs between people."""
        prolific = self.settings.service == "prolific" or ids.is_from_prolific(name)
        fallback = ids.new_code(self.roster.game_id) if prolific else None
        return self.settings.completion_code or fallback

    def _known(self, name: str | None) -> Player | None:
        if name is None and self.settings.needs_id:
            raise Refusal(HTTPStatus.FORBIDDEN, "This link lacks your participant id.", "no_id")
        if name is not None and not ids.is_valid(name):
            message = "An id is 1 to 64 letters, digits, - or _, and never an address."
            raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, message, "bad_id")
        return self.roster.named(name)

    def _check_room(self) -> None:
        if not self.settings.open or self.roster.places_taken() >= self.settings.max_participants:
            raise Refusal(HTTPStatus.FORBIDDEN, "This study takes no more participants.", "closed")

    def _admit(
        self, key: str, name: str | None, agreed: str, heard_beeps: bool, noises: list[int] | None
    ) -> None:
        if agreed != digest(self.consent):
            raise Refusal(HTTPStatus.CONFLICT, "The consent text has changed.", "changed")
        check = self.settings.headphones
        if heard_beeps and check != "skip" and not noises:
            raise Refusal(HTTPStatus.CONFLICT, "The headphone check was left out.", "changed")
        self._check_room()
        right = headphones.count_right(key, noises) if noises else None
        unfit = "headphones" if check == "require" and right != headphones.ROUNDS else None
        self.roster.admit(
            key,
            name,
            consent=self.consent,
            code=self.shared_code(name) or ids.new_code(),
            headphones=right,
            screened_out=unfit if heard_beeps else "sound check",
        )

    def _move(self, player: Player, key: str, resume_code: str) -> None:
        typed = resume_code.strip().upper().encode()
        right = secrets.compare_digest(typed, player.resume_code.encode())
        if ids.needs_resume_code(player.name) and not right:
            message = "This id is playing in another browser, and needs its resume code."
            raise Refusal(HTTPStatus.FORBIDDEN, message, "wrong_resume_code")
        self.roster.move(player, key)
