"""What stays the same for all participants of a game, and where a game keeps its files."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel

from memorability.audio.format import CLIP_SECONDS
from memorability.game.dealer import Dealer
from memorability.game.schedule import item_roles
from memorability.game.settings import Recipe
from memorability.study.trials import Slot

DATABASE = "game.db"
CLIPS_FOLDER = "clips"
FOUND_AUDIO = "found-audio.csv"
LISTENING_RATE = 44_100
# The tune of each practice slot. These slots count up to -1.
PRACTICE = (0, 1, 0, 2, 1)
# A rough allowance for the sound check and practice.
PREPARING_MINUTES = 2
TEST_GAP_S = 1

Answer = Literal["new", "repeat", "known", "skipped"]


class Clip(BaseModel):
    """A prepared clip. `file` lies in the clips folder, and its name is a digest of its source."""

    clip_id: str
    file: str
    peak: float
    seconds: float = CLIP_SECONDS
    source: str = ""
    source_start_s: float | None = None
    source_end_s: float | None = None
    group: str | None = None
    views: int | None = None
    country: str | None = None
    source_sha256: str | None = None
    fixed_role: str | None = None
    stratum: str | None = None
    columns: dict[str, str] = {}

    def row(self) -> dict[str, Any]:
        """As a manifest describes it, with the other columns of the one that it came from."""
        inner = {"peak", "seconds", "source_sha256", "fixed_role", "stratum", "columns"}
        own = self.model_dump(exclude=inner)
        return own | {name: cell for name, cell in self.columns.items() if name not in own}


class Design(BaseModel):
    """`recipe` is None for a game of format 1, which kept no record of its sources."""

    clips: list[Clip]
    schedule: list[Slot]
    gap_s: float
    break_s: float
    seed: int
    recipe: Recipe | None = None

    @property
    def made_from(self) -> Recipe:
        return self.recipe or Recipe(gap_s=self.gap_s, break_s=self.break_s, seed=self.seed)

    @property
    def clip_s(self) -> float:
        return fmean(clip.seconds for clip in self.clips)

    def dealer(self) -> Dealer:
        fixed, strata = zip(*((clip.fixed_role, clip.stratum) for clip in self.clips), strict=True)
        return Dealer(len(self.clips), item_roles(self.schedule), fixed, strata)

    def differences(self, other: "Design") -> list[str]:
        """The parts in which participants of the two designs would not play the same game."""
        mine, theirs = (
            dict(design)
            | {"clips": {(clip.clip_id, clip.file) for clip in design.clips}}
            | {
                "roles": {
                    (clip.clip_id, clip.fixed_role) for clip in design.clips if clip.fixed_role
                }
            }
            | {"balance": {(clip.clip_id, clip.stratum) for clip in design.clips if clip.stratum}}
            | design.made_from.model_dump(include={"conditions", "delay_hours", "instructions"})
            for design in (self, other)
        )
        return [part for part in mine if part != "recipe" and mine[part] != theirs[part]]


def playing_minutes(
    schedule: Sequence[Slot], *, gap_s: float, break_s: float, clip_s: float = CLIP_SECONDS
) -> float:
    """How long a game takes if every answer comes while its clip plays."""
    return (len(schedule) * (clip_s + gap_s) + (schedule[-1].stage - 1) * break_s) / 60
