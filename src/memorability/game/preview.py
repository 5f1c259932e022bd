"""The game as the researcher tries it: the same rules, on a database that is only in memory."""

import time
from http import HTTPStatus
from pathlib import Path

from memorability.core.files import digest
from memorability.game import ids
from memorability.game.database import memory_database
from memorability.game.design import PRACTICE
from memorability.game.door import Door
from memorability.game.referee import Referee, State
from memorability.game.roster import Refusal, Roster
from memorability.game.schedule import stage_starts

_FOR_ANYONE = {"open": True, "max_participants": 10_000, "require_id": False, "service": "none"}


def preview_path(token: str) -> str:
    """An address that can be shown to a colleague: it does not give the token away."""
    return f"/preview/{digest('preview', token)}"


class Preview(Door):
    def __init__(self, folder: Path, real: Door) -> None:
        same_ending = {
            "completion_code": real.shared_code(),
            "return_url": real.settings.finished_url,
        }
        settings = real.settings.model_copy(update=_FOR_ANYONE | same_ending)
        roster = Roster(memory_database(real.roster.design))
        super().__init__(Referee(folder, roster, settings), real.consent)

    def places(self) -> dict[str, int]:
        """The slot of each place that this game has, by its label."""
        schedule, settings = self.roster.design.schedule, self.settings
        second_stage = stage_starts(schedule).get(2)
        slots = {
            "Questions before": -len(PRACTICE) if settings.questions_before else None,
            "Practice": -len(PRACTICE),
            "Game": 0,
            "Break": second_stage,
            "After the break": second_stage,
            "Last clip": len(schedule) - 1,
            "Questions after": len(schedule) if settings.questions_after else None,
            "End": len(schedule),
            "Screened out": -len(PRACTICE),
        }
        return {place: slot for place, slot in slots.items() if slot is not None}

    def jump(self, key: str, place: str) -> State:
        """Admit someone who has come as far as a place."""
        if (slot := self.places().get(place)) is None:
            raise Refusal(HTTPStatus.NOT_FOUND, "This game has no such place.")
        with self.roster.lock:
            if not self.roster.with_key(key):
                self.roster.admit(
                    key,
                    None,
                    consent=self.consent,
                    code=self.shared_code() or ids.new_code(),
                    screened_out="preview" if place == "Screened out" else None,
                )
                player = self.roster.player(key)
                if slot > player.slot:
                    rested = 0 if place == "Break" else self.roster.design.break_s
                    self.referee.store(player, slot - 1, "new", 0, False, time.time() - rested)
                if not place.startswith("Questions"):
                    self.roster.update(player, asked="after" if place == "End" else "before")
            return self.referee.state(key)
