"""The counted target trials of a memory game, and the slot order that it was played in."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from memorability.errors import InputError
from memorability.study.manifest import clip_ids, clip_table
from memorability.study.tables.columns import Table
from memorability.study.tables.reader import read_table

ROLES = ("filler", "vigilance", "short", "medium", "long")


class Trial(NamedTuple):
    """`interval` is second slot less first slot; `fatigue` is slots since the last break."""

    clip_id: str
    hit: bool
    interval: int | None = None
    participant: str | None = None
    fatigue: int | None = None
    role: str | None = None


class Slot(NamedTuple):
    slot: int
    stage: int
    item: int
    role: str


def read_trials(path: Path, *, known: Collection[str] | None = None) -> pd.DataFrame:
    """A column for each field of `Trial`. With `known`, a trial of any other clip is an error."""
    table = clip_table(path)
    trials = pd.DataFrame(dict.fromkeys(Trial._fields) | {"clip_id": clip_ids(table, known)})
    trials["hit"] = table.flags("hit", required=True).astype(bool)
    if known is not None and (unknown := ~trials["clip_id"].isin(known)).any():
        row = unknown.idxmax()
        raise table.error(row, f"the clip {trials['clip_id'][row]!r} is not in the manifest")
    if "interval" in table:
        trials["interval"] = table.counts("interval", required=True).astype(int)
        table.refuse(trials["interval"] == 0, "interval", "is too short: a repeat comes later")
    if "participant" in table:
        trials["participant"] = table.names("participant", required=True)
    if "fatigue" in table:
        trials["fatigue"] = table.counts("fatigue", required=True).astype(int)
    if "role" in table:
        trials["role"] = _roles(table, ROLES[2:])
    return trials.reset_index(drop=True).infer_objects()


def read_first_hearings(path: Path, *, known: Collection[str]) -> pd.DataFrame:
    """`clip_id, n_new, n_repeat`: the answers at a clip's first hearing, where Repeat is false."""
    table = clip_table(path)
    ids = clip_ids(table, known)
    if (twice := ids.duplicated()).any():
        raise table.error(twice.idxmax(), f"the clip {ids[twice.idxmax()]!r} is there twice")
    if missing := set(known) - set(ids):
        raise InputError(f"{path}: it has no row for the clip {min(missing)!r}")
    counts = _counts(table, ["n_new", "n_repeat"])
    counts.insert(0, "clip_id", ids)
    return counts[ids.isin(known)].reset_index(drop=True).infer_objects()


def read_schedule(path: Path) -> list[Slot]:
    table = read_table(path, one_of=["slot"])
    slots = _counts(table, ["slot", "stage", "item"]).assign(role=_roles(table, ROLES))
    table.refuse(
        slots["slot"] != list(range(len(slots))), "slot", "is out of turn: count up from 0"
    )
    return [Slot(*slot) for slot in slots.itertuples(index=False)]


def _counts(table: Table, columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame({name: table.counts(name, required=True) for name in columns}).astype(int)


def _roles(table: Table, allowed: Collection[str]) -> pd.Series:
    roles = table.text("role", required=True).str.lower()
    table.refuse(~roles.isin(allowed), "role", f"is not one of {', '.join(allowed)}")
    return roles
