"""What stays the same for all participants of a game, and where a game keeps its files."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from memorability.audio.format import CLIP_SECONDS
from memorability.data.trials import Slot

DATABASE = "game.db"
CLIPS_FOLDER = "clips"
LISTENING_RATE = 44_100

Answer = Literal["new", "repeat", "known", "skipped"]


class Clip(BaseModel):
    """A prepared clip. `file` lies in the clips folder, and its name is a digest of its source."""

    clip_id: str
    file: str
    peak: float
    source: str = ""
    source_start_s: float | None = None
    source_end_s: float | None = None
    group: str | None = None
    views: int | None = None
    country: str | None = None


class Design(BaseModel):
    clips: list[Clip]
    schedule: list[Slot]
    gap_s: float
    break_s: float
    seed: int

    def differences(self, other: "Design") -> list[str]:
        """The parts in which participants of the two designs would not play the same game."""
        mine, theirs = (
            dict(design) | {"clips": {(clip.clip_id, clip.file) for clip in design.clips}}
            for design in (self, other)
        )
        return [part for part in mine if mine[part] != theirs[part]]


def playing_minutes(schedule: Sequence[Slot], *, gap_s: float, break_s: float) -> float:
    """How long a game takes if every answer comes while its clip plays."""
    return (len(schedule) * (CLIP_SECONDS + gap_s) + (schedule[-1].stage - 1) * break_s) / 60
