"""The counted target trials of a memory game, and the slot order that it was played in."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from memorability.errors import InputError
from memorability.study.manifest import clip_id, clip_rows
from memorability.study.tables.sheets import read_rows

ROLES = ("filler", "vigilance", "short", "medium", "long")


class Trial(NamedTuple):
    """`interval` is second slot less first slot; `fatigue` is slots since the last break."""

    clip_id: str
    hit: bool
    interval: int | None = None
    participant: str | None = None
    fatigue: int | None = None
    role: str | None = None


class FirstHearings(NamedTuple):
    """How listeners answered when they first heard a clip. "Repeat" is then a false alarm."""

    clip_id: str
    n_new: int
    n_repeat: int


class Slot(NamedTuple):
    slot: int
    stage: int
    item: int
    role: str


def read_trials(path: Path, *, known: Collection[str] | None = None) -> list[Trial]:
    """Read a trial file. With `known`, a trial of any other clip is an error."""
    trials = []
    for row in clip_rows(path):
        trial = Trial(
            clip_id(row, known),
            row.flag("hit"),
            row.whole("interval") if "interval" in row.cells else None,
            row.name("participant") if "participant" in row.cells else None,
            row.whole("fatigue") if "fatigue" in row.cells else None,
            row.text("role").lower() if "role" in row.cells else None,
        )
        if known is not None and trial.clip_id not in known:
            raise row.error(f"the clip {trial.clip_id!r} is not in the manifest")
        if trial.interval == 0:
            raise row.error("interval is 0; a repeat comes at least 1 slot later")
        if trial.role not in (None, *ROLES[2:]):
            raise row.error(f"role {trial.role!r} is not one of {', '.join(ROLES[2:])}")
        trials.append(trial)
    return trials


def read_first_hearings(path: Path, *, known: Collection[str]) -> list[FirstHearings]:
    counts: dict[str, FirstHearings] = {}
    for row in clip_rows(path):
        one = FirstHearings(clip_id(row, known), row.whole("n_new"), row.whole("n_repeat"))
        if one.clip_id in counts:
            raise row.error(f"the clip {one.clip_id!r} is there twice")
        counts[one.clip_id] = one
    if missing := set(known) - counts.keys():
        raise InputError(f"{path}: it has no row for the clip {min(missing)!r}")
    return [one for one in counts.values() if one.clip_id in known]


def read_schedule(path: Path) -> list[Slot]:
    slots: list[Slot] = []
    for row in read_rows(path, one_of=["slot"]):
        slot = Slot(
            row.whole("slot"), row.whole("stage"), row.whole("item"), row.text("role").lower()
        )
        if slot.role not in ROLES:
            raise row.error(f"role {slot.role!r} is not one of {', '.join(ROLES)}")
        if slot.slot != len(slots):
            raise row.error(f"slot {slot.slot} should be {len(slots)}: slots count up from 0")
        slots.append(slot)
    return slots
