"""The rules of play: who may hear and answer what, and when. The preview has the same rules."""

import json
import math
import time
from functools import cached_property
from http import HTTPStatus
from typing import Any

import soundfile

from memorability.core.files import digest
from memorability.game import course, sounds
from memorability.game.course import ENDINGS, Step
from memorability.game.database import new_database
from memorability.game.design import CLIPS_FOLDER, PRACTICE
from memorability.game.roster import GUEST, Player, Refusal, Roster, needs_resume_code
from memorability.game.schedule import stage_starts
from memorability.game.settings import Replies, filled

State = dict[str, Any]
_FOR_ANYONE = {"open": True, "max_participants": 10_000, "require_id": False, "service": "none"}


class Referee(Roster):
    """Safe to call from many threads."""

    def knock(self, name: str | None) -> State:
        """What a link leads to, before anything is asked or stored."""
        with self.lock:
            if not (player := self.at_door(name)):
                self.check_room()
                return {"screen": "consent", "url": filled(self.settings.declined_url, name=name)}
        step, locked = course.step_due(player, self.design), needs_resume_code(name)
        if step.screen in ENDINGS and not locked:
            return self._state_at(player, step)
        return {"screen": "elsewhere", "locked": locked}

    def join(
        self, key: str, participant: str | None, consent_digest: str, resume_code: str = ""
    ) -> State:
        """Admit a participant once. A known id moves its game to the browser with this key."""
        with self.lock:
            known = self.at_door(participant)
            if self.find(key=key):
                pass
            elif known:
                self.move(known, key, resume_code)
            elif consent_digest == digest(self.consent):
                self.admit(key, participant)
            else:
                raise Refusal(HTTPStatus.CONFLICT, "The consent text has changed.", "changed")
            return self.state(key)

    def due(self, key: str) -> tuple[Player, Step]:
        with self.lock:
            if player := self.find(key=key):
                return player, course.step_due(player, self.design)
        message = "This browser has not joined the game, or the game went on in another browser."
        raise Refusal(HTTPStatus.UNAUTHORIZED, message, "not_joined")

    def state(self, key: str) -> State:
        return self._state_at(*self.due(key))

    def audio(self, key: str, name: int | str) -> bytes:
        """The sound of the current step, or of the next clip, which the page loads ahead."""
        player, step = self.due(key)
        ahead = step.screen == "trial" and name == player.slot + 1 < len(self.design.schedule)
        if name != step.name and not ahead:
            raise _out_of_order(name, step)
        if isinstance(name, str) and step.truth:
            samples = (sounds.beeps if step.screen == "beeps" else sounds.noises)(step.truth)
        elif isinstance(name, str):
            samples = sounds.tune(sounds.VOLUME_TUNE)
        elif name < 0:
            samples = sounds.tune(PRACTICE[name])
        else:
            clip = self.design.clips[json.loads(player.deal)[self.design.schedule[name].item]]
            samples, _ = soundfile.read(self.folder / CLIPS_FOLDER / clip.file, dtype="float32")
        if isinstance(name, int):
            self.start(key, name)
        return sounds.fresh_wav(samples, self.peak)

    def start(self, key: str, name: int | str) -> None:
        """Take note that the current step's sound was heard."""
        with self.lock:
            player, step = self.due(key)
            if player.started != name == step.name:
                self.update(player, started=name)

    def answer(
        self, key: str, name: int | str, answer: str | Replies, ms: int = 0, replayed: bool = False
    ) -> State:
        """Store an answer, then return the new state. The same answer again changes nothing."""
        with self.lock:
            player, step = self.due(key)
            if name != step.name:
                self._check_resent(player, name, answer, step)
            elif (seconds := step.opens_at - time.time()) > 0:
                raise Refusal(HTTPStatus.CONFLICT, f"The break lasts {math.ceil(seconds)} s more.")
            elif not step.accepts(answer):
                raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, f"This is no answer to step {name}.")
            elif isinstance(name, int):
                replayed |= player.heard_elsewhere == name
                with self.database:
                    self.insert("answers", player.number, name, answer, ms, replayed, time.time())
            else:
                self._pass_screen(key, answer)
            state = self.state(key)
        if isinstance(name, int) and name < 0:
            state["was_repeat"] = PRACTICE[name] in PRACTICE[:name]
        return state

    def _state_at(self, player: Player, step: Step) -> State:
        state = {"step": step.name, "screen": step.screen, "slot": player.slot, **step.shown}
        if step.opens_at:
            state["wait_s"] = max(0, step.opens_at - time.time())
        if step.screen in ENDINGS:
            done = step.screen == "done"
            url = self.settings.finished_url if done else self.settings.screened_out_url
            state["url"] = filled(url, name=player.name, code=player.code)
        if needs_resume_code(player.name) and not player.name.startswith(GUEST):
            state["resume_code"] = player.resume_code
        return state

    def _pass_screen(self, key: str, answer: str | Replies) -> None:
        """Store the answer to a step that is no clip, with all that follows from it."""
        player, step = self.due(key)
        with self.database:
            right = answer == str(step.truth)
            self.insert("steps", player.number, step.name, json.dumps(answer), right, time.time())
            if isinstance(answer, dict):
                for one in step.shown["questions"]:
                    for reply in answer[one.id] or [""]:
                        row = step.name, one.id, one.text, reply, one.model_dump_json()
                        self.insert("replies", player.number, *row)
            player, following = self.due(key)
            outcome: State = {}
            if step.screen == "noises" != following.screen:
                outcome["headphones"] = course.right_noises(player, step.shown["attempt"])
            if following.screen == "screened_out":
                outcome["screened_out"] = following.name
            if outcome:
                self.update(player, **outcome)

    def _check_resent(self, player: Player, name: int | str, answer: object, due: Step) -> None:
        stored = self.database.execute(
            """SELECT json_quote(answer) FROM answers WHERE participant = :number AND slot = :name
            UNION ALL SELECT answer FROM steps WHERE participant = :number AND step = :name""",
            {"number": player.number, "name": str(name)},
        ).fetchone()
        if not (stored and json.loads(stored[0])):
            raise _out_of_order(name, due)
        if json.loads(stored[0]) != answer:
            message = f"Step {name} already has another answer."
            raise Refusal(HTTPStatus.CONFLICT, message, "answered")


class Preview(Referee):
    """The game as the researcher tries it, on a database that is only in memory."""

    def __init__(self, real: Referee) -> None:
        ending = {"completion_code": real.shared_code(), "return_url": real.settings.finished_url}
        settings = real.settings.model_copy(update=_FOR_ANYONE | ending)
        super().__init__(real.folder, new_database(real.design), settings)

    @cached_property
    def places(self) -> dict[str, tuple[int, str]]:
        """The slot of each place that this game has, and the screens that may stand there."""
        schedule, settings, first = self.design.schedule, self.settings, -len(PRACTICE)
        places = {
            "Headphone check": settings.headphones != "skip" and (first, "example"),
            "Questions before": bool(settings.questions_before) and (first, "questions"),
            "Practice": (first, "instructions"),
            "Game": (0, "ready"),
        }
        for stage, slot in sorted(stage_starts(schedule).items())[1:]:
            places[f"Before stage {stage}"] = slot, "break later"
            places[f"Stage {stage}"] = slot, "trial"
        places["Last clip"] = len(schedule) - 1, "trial"
        places["Questions after"] = bool(settings.questions_after) and (len(schedule), "questions")
        places |= {"End": (len(schedule), "done"), "Screened out": (first, "screened_out")}
        return {label: place for label, place in places.items() if isinstance(place, tuple)}

    def jump(self, key: str, place: str) -> State:
        """Admit someone who has come as far as a place."""
        if place not in self.places:
            raise Refusal(HTTPStatus.NOT_FOUND, "This game has no such place.")
        slot, screens = self.places[place]
        with self.lock:
            if self.join(key, None, digest(self.consent))["slot"] < slot:
                self.insert("answers", self.due(key)[0].number, slot - 1, "new", 0, 0, time.time())
            while (step := self.due(key)[1]).screen not in (*screens.split(), *ENDINGS):
                self._pass_screen(key, "0" if screens in ENDINGS else str(step.truth))
            return self.state(key)


def _out_of_order(name: int | str, due: Step) -> Refusal:
    return Refusal(HTTPStatus.CONFLICT, f"Step {name} is out of order: you are at {due.name}.")
