"""The steps of a game, from the volume to an ending. A clip is one, and so is every other screen.

A participant is at the first step that has no stored answer, so nothing is lost with a page or
a process.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from memorability.game.design import PRACTICE, Design
from memorability.game.roster import Player
from memorability.game.settings import Part, Replies, Terms
from memorability.game.sounds import MOST_BEEPS, NOISES

# Three right counts must come before three wrong ones, which 3.5% of guessers manage.
BEEP_COUNTS = 3
# The headphone check of Milne et al. (Behavior Research Methods, 2021), as their own page runs it.
ROUNDS, ATTEMPTS, EXAMPLE_NOISE = 6, 2, 2
ENDINGS = "done", "screened_out"
ANSWERS = "new", "repeat", "known", "skipped"


class Step(NamedTuple):
    """A clip's name is its slot. The page is told `shown`, and never the `truth` of a check."""

    name: int | str
    screen: str
    shown: Mapping[str, Any] = {}
    options: Sequence[str] = ("go",)
    truth: int | None = None
    opens_at: float = 0

    def accepts(self, answer: str | Replies) -> bool:
        if isinstance(answer, str) or self.screen != "questions":
            return answer in self.options
        asked = {one.id: one for one in self.shown["questions"]}
        return answer.keys() == asked.keys() and all(asked[id].accepts(answer[id]) for id in asked)


def step_due(player: Player, design: Design) -> Step:
    return next(step for step in _course(player, design) if step.name not in player.done)


def right_noises(player: Player, attempt: int) -> int:
    return sum(player.done[f"noises-{attempt}-{number + 1}"] for number in range(ROUNDS))


def _course(player: Player, design: Design) -> Iterator[Step]:
    """The steps since the last clip. Each is drawn only when those before it have an answer."""
    slot, schedule = player.slot, design.schedule
    if player.screened_out:
        yield Step("screened_out", "screened_out", options=())
    if slot == len(schedule):
        yield from _questions(player, "after")
        yield Step("done", "done", {"code": player.code}, options=())
    own, stage = design.made_from.arms[player.condition], schedule[slot].stage if slot >= 0 else 0
    yield Step("volume", "volume")
    if slot == -len(PRACTICE):
        yield from _checks(player)
        yield from _questions(player, "before")
        yield Step("instructions", "instructions", {"text": own.instructions})
    elif slot == 0:
        yield Step("ready", "ready")
    elif slot > 0 and stage != schedule[slot - 1].stage:
        left_at = player.answered_at or 0
        if hours := own.delay_hours.get(stage):
            link = {"link": f"?participant={player.name}#{player.resume_code}"}
            yield Step(f"later-{stage}", "later", link, opens_at=left_at + 3600 * hours)
            yield Step(f"volume-{stage}", "volume")
            yield Step(f"instructions-{stage}", "instructions", {"text": own.instructions})
        else:
            yield Step(f"break-{stage}", "break", opens_at=left_at + own.break_s)
    yield Step(slot, "trial", {"stage": stage, "gap_s": own.gap_s}, ANSWERS)


def _questions(player: Player, part: Part) -> Iterator[Step]:
    if questions := Terms.model_validate_json(player.terms).questions.get(part):
        yield Step(part, "questions", {"questions": questions}, options=())


def _checks(player: Player) -> Iterator[Step]:
    if not (check := Terms.model_validate_json(player.terms).headphones):
        return
    right = wrong = 0
    while right < BEEP_COUNTS:
        if wrong == BEEP_COUNTS:
            yield Step("sound check", "screened_out", options=())
        name = f"beeps-{right + wrong + 1}"
        yield _riddle(player, name, MOST_BEEPS, number=right + 1, wrong=wrong)
        right, wrong = right + player.done[name], wrong + (not player.done[name])
    for attempt in range(1, ATTEMPTS + 1) if check != "skip" else ():
        yield Step(f"example-{attempt}", "example", {"attempt": attempt}, truth=EXAMPLE_NOISE)
        for number in range(1, ROUNDS + 1):
            name = f"noises-{attempt}-{number}"
            heard = player.started == name
            yield _riddle(player, name, NOISES, attempt=attempt, number=number, heard=heard)
        if right_noises(player, attempt) == ROUNDS:
            return
    if check == "require":
        yield Step("headphones", "screened_out", options=())


def _riddle(player: Player, name: str, most: int, **shown: Any) -> Step:
    """A number to be told by ear. 0 stands for hearing nothing."""
    truth = random.Random(player.resume_code + name).randint(1, most)
    return Step(name, name.split("-")[0], shown, [*map(str, range(most + 1))], truth)
