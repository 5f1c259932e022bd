"""Who may join a game, and when a game may move to another browser."""

import math
import secrets
from http import HTTPStatus
from typing import Any

from memorability.core.files import digest
from memorability.game import course, ids, sounds
from memorability.game.design import LISTENING_RATE, PRACTICE, PREPARING_MINUTES, playing_minutes
from memorability.game.referee import Referee, State
from memorability.game.roster import Player, Refusal
from memorability.game.settings import filled


class Door:
    """Safe to call from many threads. Its `settings` are replaced when recruitment changes."""

    def __init__(self, referee: Referee, consent: str) -> None:
        self.referee, self.roster, self.settings = referee, referee.roster, referee.settings
        self.consent = consent

    def outline(self) -> dict[str, Any]:
        """All that the page is told before consent. It holds for the longest condition."""
        design, arms = self.roster.design, self.roster.design.made_from.arms.values()
        minutes = max(
            playing_minutes(
                design.schedule, gap_s=arm.gap_s, break_s=arm.break_s, clip_s=design.clip_s
            )
            for arm in arms
        )
        rounds = 0 if self.settings.headphones == "skip" else course.ROUNDS
        sound_s = (len(design.schedule) + len(PRACTICE)) * design.clip_s
        sound_s += rounds * 2 * sounds.NOISES_S  # in stereo
        return {
            "consent": self.consent,
            "consent_digest": digest(self.consent),
            "rounds": rounds,
            "slots": len(design.schedule),
            "stages": design.schedule[-1].stage,
            "practice": len(PRACTICE),
            "hours": math.ceil(max(sum(arm.delay_hours.values()) for arm in arms)),
            "minutes": math.ceil(minutes + PREPARING_MINUTES * (2 if rounds else 1)),
            "megabytes": math.ceil(sound_s * 2 * LISTENING_RATE / 1e6),
        }

    def knock(self, name: str | None) -> State:
        """What a link leads to, before anything is asked or stored. A shut door is a refusal."""
        with self.roster.lock:
            if not (player := self._known(name)):
                self._check_room()
                return {"screen": "consent", "url": filled(self.settings.declined_url, name=name)}
        step, locked = course.step_due(player, self.roster.design), ids.needs_resume_code(name)
        if step.screen in course.ENDINGS and not locked:
            return self.referee.state_of(player, step)
        return {"screen": "elsewhere", "locked": locked}

    def join(
        self, key: str, participant: str | None, consent_digest: str, resume_code: str = ""
    ) -> State:
        """Admit a participant once. A known id moves its game to the browser with this key."""
        with self.roster.lock:
            known = self._known(participant)
            if self.roster.with_key(key):
                pass
            elif known:
                _check_resume_code(known, resume_code)
                self.roster.move(known, key)
            elif consent_digest != digest(self.consent):
                raise Refusal(HTTPStatus.CONFLICT, "The consent text has changed.", "changed")
            else:
                self._check_room()
                code = self.shared_code(participant) or ids.new_code()
                self.roster.admit(key, participant, self.consent, code, self.settings.terms)
            return self.referee.state(key)

    def shared_code(self, name: str | None = None) -> str | None:
        """The code for all, if there is one. Prolific takes no code that differs between people."""
        prolific = self.settings.service == "prolific" or ids.is_from_prolific(name)
        fallback = ids.new_code(self.roster.game_id) if prolific else None
        return self.settings.completion_code or fallback

    def _known(self, name: str | None) -> Player | None:
        if name is None and self.settings.needs_id:
            raise Refusal(HTTPStatus.FORBIDDEN, "This link lacks your participant id.", "no_id")
        player = self.roster.named(name)
        if not (player or name is None or ids.is_valid(name)):
            message = "An id is 1 to 64 letters, digits, - or _, and never an address."
            raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, message, "bad_id")
        return player

    def _check_room(self) -> None:
        if not self.settings.open or self.roster.places_taken() >= self.settings.max_participants:
            raise Refusal(HTTPStatus.FORBIDDEN, "This study takes no more participants.", "closed")


def _check_resume_code(player: Player, typed: str) -> None:
    right = secrets.compare_digest(typed.strip().upper().encode(), player.resume_code.encode())
    if ids.needs_resume_code(player.name) and not right:
        message = "This id has begun in another browser, and needs its resume code."
        raise Refusal(HTTPStatus.FORBIDDEN, message, "wrong_resume_code")
