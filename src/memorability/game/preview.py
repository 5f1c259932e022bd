"""The game as the researcher tries it: the same rules, on a database that is only in memory."""

import time
from http import HTTPStatus
from pathlib import Path

from memorability.core.files import digest
from memorability.game.course import ENDINGS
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

    def places(self) -> dict[str, tuple[int, str]]:
        """The slot of each place that this game has, and the screens that may stand there."""
        schedule, settings, first = self.roster.design.schedule, self.settings, -len(PRACTICE)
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
        if place not in self.places():
            raise Refusal(HTTPStatus.NOT_FOUND, "This game has no such place.")
        slot, screens = self.places()[place]
        with self.roster.lock:
            if self.join(key, None, digest(self.consent))["slot"] < slot:
                row = slot - 1, "new", 0, False, time.time()
                self.roster.insert("answers", self.roster.player(key), *row)
            while (step := self.referee.due(key)[1]).screen not in (*screens.split(), *ENDINGS):
                self.referee.pass_screen(key, "0" if screens in ENDINGS else str(step.truth))
            return self.referee.state(key)
