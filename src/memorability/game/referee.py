"""The rules of play: who may hear and answer what, and when."""

import json
import math
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any

import soundfile

from memorability.audio.samples import Audio
from memorability.game import course, ids, sounds
from memorability.game.course import Step
from memorability.game.design import CLIPS_FOLDER, PRACTICE
from memorability.game.questions import Replies
from memorability.game.roster import GUEST, Player, Refusal, Roster
from memorability.game.settings import Settings, filled

State = dict[str, Any]
_VOLUME_TUNE = 3


class Referee:
    """Safe to call from many threads."""

    def __init__(self, folder: Path, roster: Roster, settings: Settings) -> None:
        self.roster, self.settings = roster, settings
        self._folder, self._design, self._database = folder, roster.design, roster.database
        self._gain = sounds.common_gain(max(clip.peak for clip in self._design.clips))
        self._tunes = {number: sounds.tune(number) for number in {*PRACTICE, _VOLUME_TUNE}}
        self.noise = sounds.fresh_wav(sounds.pink_noise(), self._gain)
        with self._database:  # those who joined under an earlier format have had their checks
            terms = settings.terms.model_dump_json(exclude={"headphones"})
            self._database.execute("UPDATE participants SET terms = ? WHERE terms IS NULL", [terms])

    def due(self, key: str) -> tuple[Player, Step]:
        with self.roster.lock:
            player = self.roster.player(key)
        return player, course.step_due(player, self._design)

    def state(self, key: str) -> State:
        return self.state_of(*self.due(key))

    def state_of(self, player: Player, step: Step) -> State:
        state = {"step": step.name, "screen": step.screen, "slot": player.slot, **step.shown}
        if step.opens_at:
            state["wait_s"] = max(0, step.opens_at - time.time())
        if step.screen in course.ENDINGS:
            done = step.screen == "done"
            url = self.settings.finished_url if done else self.settings.screened_out_url
            state["url"] = filled(url, name=player.name, code=player.code)
        if ids.needs_resume_code(player.name) and not player.name.startswith(GUEST):
            state["resume_code"] = player.resume_code
        return state

    def audio(self, key: str, name: int | str) -> bytes:
        """The sound of the current step, or of the next clip, which the page loads ahead."""
        player, step = self.due(key)
        ahead = step.screen == "trial" and name == player.slot + 1 < len(self._design.schedule)
        if name != step.name and not ahead:
            raise _out_of_order(name, step)
        if isinstance(name, int):
            self.start(key, name)
            samples = self._clip(player, name)
        elif step.truth:
            samples = (sounds.beeps if step.screen == "beeps" else sounds.noises)(step.truth)
        else:
            samples = self._tunes[_VOLUME_TUNE]
        return sounds.fresh_wav(samples, self._gain)

    def start(self, key: str, name: int | str) -> None:
        """Take note that the current step's sound was heard."""
        with self.roster.lock:
            player, step = self.due(key)
            if player.started != name == step.name:
                self.roster.update(player, started=name)

    def answer(
        self,
        key: str,
        name: int | str,
        answer: str | Replies,
        response_ms: int = 0,
        replayed: bool = False,
    ) -> State:
        """Store an answer, then return the new state. The same answer again changes nothing."""
        with self.roster.lock:
            player, step = self.due(key)
            if name != step.name:
                if not (stored := self._stored(player, name)):
                    raise _out_of_order(name, step)
                if stored != answer:
                    message = f"Step {name} already has another answer."
                    raise Refusal(HTTPStatus.CONFLICT, message, "answered")
            elif (seconds := step.opens_at - time.time()) > 0:
                raise Refusal(HTTPStatus.CONFLICT, f"The break lasts {math.ceil(seconds)} s more.")
            elif not _fits(step, answer):
                raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, f"This is no answer to step {name}.")
            elif isinstance(name, int):
                row = name, answer, response_ms, replayed or player.heard_elsewhere == name
                with self._database:
                    self.roster.insert("answers", player, *row, time.time())
            else:
                self.pass_screen(key, answer)
            state = self.state(key)
        if isinstance(name, int) and name < 0:
            state["was_repeat"] = PRACTICE[name] in PRACTICE[:name]
        return state

    def pass_screen(self, key: str, answer: str | Replies) -> None:
        """Store the answer to a step that is no clip, with all that follows from it."""
        player, step = self.due(key)
        with self._database:
            right = answer == str(step.truth)
            self.roster.insert("steps", player, step.name, json.dumps(answer), right, time.time())
            if isinstance(answer, dict):
                for one in step.shown["questions"]:
                    for reply in answer[one.id] or [""]:
                        row = step.name, one.id, one.text, reply, one.model_dump_json()
                        self.roster.insert("replies", player, *row)
            player, following = self.due(key)
            outcome: State = {}
            if step.screen == "noises" != following.screen:
                outcome["headphones"] = course.right_noises(player, step.shown["attempt"])
            if following.screen == "screened_out":
                outcome["screened_out"] = following.name
            if outcome:
                self.roster.update(player, **outcome)
        if "screened_out" in outcome:
            self.roster.take_back_deal(player)

    def _clip(self, player: Player, slot: int) -> Audio:
        if slot < 0:
            return self._tunes[PRACTICE[slot]]
        clip = self._design.clips[json.loads(player.deal)[self._design.schedule[slot].item]]
        samples, _ = soundfile.read(self._folder / CLIPS_FOLDER / clip.file, dtype="float32")
        return samples

    def _stored(self, player: Player, name: int | str) -> Any:
        row = self._database.execute(
            """SELECT json_quote(answer) FROM answers WHERE participant = :number AND slot = :name
            UNION ALL SELECT answer FROM steps WHERE participant = :number AND step = :name""",
            {"number": player.number, "name": str(name)},
        ).fetchone()
        return row and json.loads(row[0])


def _fits(step: Step, answer: str | Replies) -> bool:
    if isinstance(answer, str) or step.screen != "questions":
        return answer in step.options
    asked = {question.id: question for question in step.shown["questions"]}
    return answer.keys() == asked.keys() and all(asked[one].accepts(answer[one]) for one in asked)


def _out_of_order(name: int | str, due: Step) -> Refusal:
    return Refusal(HTTPStatus.CONFLICT, f"Step {name} is out of order: you are at {due.name}.")
