"""The order of slots: the paper's, a generated one of the same structure, or the user's own.

An item is a place for a clip. A filler has one slot; every other item has two.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from memorability.errors import InputError
from memorability.resources import project_file
from memorability.study.trials import ROLES, Slot, read_schedule

FOIL_ROLES, TARGET_ROLES = ROLES[:2], ROLES[2:]
TARGET, FOIL = "target", "foil"
# What a manifest may fix a clip as, and the roles that it can then be dealt.
FIXED_ROLES = {TARGET: TARGET_ROLES, FOIL: FOIL_ROLES} | {role: (role,) for role in ROLES}
FEWEST_CANDIDATES, MOST_CANDIDATES = 2, 12
FEWEST_ITEMS, PAPER_ITEMS, MOST_ITEMS = 8, 235, 2000
_PAPER_SLOTS, _PAPER_STAGES = 405, 3
# The paper's Table 1: items, and the shortest and longest interval. The roles with the least
# freedom come first, and are placed first.
_REPEATS = {
    "long": (20, 155, 276),
    "vigilance": (21, 5, 10),
    "medium": (41, 61, 131),
    "short": (88, 10, 49),
}
_WITHIN_A_STAGE = ("vigilance", "short")
_SHORTEST_STAGE = 20
_FEWEST_FOILS, _LEAD_IN, _ATTEMPTS = 6, 2, 500
# Each role's number of items, and its shortest and longest interval.
Repeats = Mapping[str, tuple[int, int, int]]


def choose_schedule(
    fixed: Sequence[str | None],
    items: int | None = None,
    file: Path | None = None,
    seed: int = 0,
    sittings: int = 1,
) -> list[Slot]:
    """For clips with a `fixed` role or None each. By default it is no longer than the paper's."""
    if file and items:
        raise InputError("a schedule file sets its own number of items; leave out --items")
    items = items or min(len(fixed), PAPER_ITEMS)
    schedule = load_schedule(file) if file else make_schedule(items, seed, fixed, sittings)
    if (needed := len(item_roles(schedule))) > len(fixed):
        raise InputError(f"the schedule has {needed} items, and there are only {len(fixed)} clips")
    return schedule


def make_schedule(
    items: int, seed: int = 0, fixed: Sequence[str | None] = (), sittings: int = 1
) -> list[Slot]:
    """The paper's schedule for 235 items, else its shares of roles, as far as `fixed` allows."""
    if items == PAPER_ITEMS and not any(fixed) and sittings == 1:
        return load_schedule(project_file("data/ytmm/schedule.csv"))
    if not FEWEST_ITEMS <= items <= MOST_ITEMS:
        hint = ". To find the best of a few, add --test" * (items < FEWEST_ITEMS)
        raise InputError(f"a game needs {FEWEST_ITEMS} to {MOST_ITEMS} clips, not {items}{hint}")
    counts = {role: round(n * items / PAPER_ITEMS) for role, (n, _, _) in _REPEATS.items()}
    if any(fixed):
        counts = _counts_for(fixed, items)
    n_slots = items + sum(counts.values())
    n_stages = max(
        min(_PAPER_STAGES, n_slots // _SHORTEST_STAGE),
        math.ceil(n_slots * _PAPER_STAGES / _PAPER_SLOTS),
    )
    # Forgetting follows the logarithm of the interval, so a short game shrinks that.
    power = min(1, math.log(n_slots) / math.log(_PAPER_SLOTS))
    repeats = {
        role: (counts[role], round(shortest**power), round(longest**power))
        for role, (_, shortest, longest) in _REPEATS.items()
    }
    if sittings > 1:
        return _in_sittings(repeats, items - sum(counts.values()), sittings, seed)
    return _placed(repeats, 1 + np.arange(n_slots) * n_stages // n_slots, seed)


def foil_counts(candidates: int) -> range:
    """How many foils a listener test can do with, up to as many as it takes unless told."""
    if not FEWEST_CANDIDATES <= candidates <= MOST_CANDIDATES:
        raise InputError(
            f"a listener test takes {FEWEST_CANDIDATES} to {MOST_CANDIDATES} candidates, "
            f"not {candidates}"
        )
    return range(max(_FEWEST_FOILS, candidates), 16 + 2 * candidates)


def listener_schedule(candidates: int, foils: int, *, seed: int = 0) -> list[Slot]:
    """One stage, in which every candidate comes back late, and a fifth of the foils soon."""
    if not (fewest := foil_counts(candidates)[0]) <= foils <= PAPER_ITEMS:
        raise InputError(
            f"{candidates} candidates need {fewest} to {PAPER_ITEMS} foils, not {foils}"
        )
    repeated = max(2, foils // 5)
    n_slots = 2 * candidates + foils + repeated
    late = candidates, n_slots // 4, n_slots * 3 // 5
    repeats = {"short": late, "vigilance": (repeated, 2, n_slots // 6 + 1)}
    # Nobody takes the opening sounds for repeats, so no candidate is among them.
    return _placed(repeats, np.ones(n_slots, int), seed, lead_in=_LEAD_IN)


def load_schedule(path: Path) -> list[Slot]:
    """Read a schedule and check that it can be played and scored."""
    schedule = read_schedule(path)
    stage, by_item = 0, defaultdict(list)
    for slot in schedule:
        if slot.stage not in (stage or 1, stage + 1):
            raise InputError(
                f"{path}: slot {slot.slot} is in stage {slot.stage}; stages count up from 1"
            )
        stage = slot.stage
        by_item[slot.item].append(slot)
    for item, slots in by_item.items():
        if [slot.role for slot in slots] not in (["filler"], *([role] * 2 for role in _REPEATS)):
            found = ", ".join(f"{slot.role} in slot {slot.slot}" for slot in slots)
            raise InputError(
                f"{path}: item {item} is {found}; a filler has one slot, "
                "any other item two with the same role"
            )
    roles = set(item_roles(schedule))
    if "vigilance" not in roles or roles.isdisjoint(TARGET_ROLES):
        raise InputError(f"{path}: a schedule needs a vigilance item and a target")
    return _renumbered(schedule)


def item_roles(schedule: Sequence[Slot]) -> list[str]:
    """Each item's role, in order of first hearing, which is how items are numbered."""
    return list({slot.item: slot.role for slot in schedule}.values())


def stage_starts(schedule: Sequence[Slot]) -> dict[int, int]:
    """The first slot of each stage."""
    return {slot.stage: slot.slot for slot in reversed(schedule)}


def _counts_for(fixed: Sequence[str | None], items: int) -> dict[str, int]:
    """The items of each repeated role. Clips share out the roles open to them as in the paper."""
    paper, counts = Counter(item_roles(make_schedule(PAPER_ITEMS))), Counter[str]()
    pools = Counter(sorted(fixed, key=str))
    for name, size in zip(pools, _shared_out(items, list(pools.values())), strict=True):
        roles = FIXED_ROLES.get(name or "", ROLES)
        shares = _shared_out(size, [paper[role] for role in roles])
        counts.update(dict(zip(roles, shares, strict=True)))
    if not any(counts[role] for role in TARGET_ROLES):
        raise InputError(f"no clip can be a target: give some the role {TARGET}, or none")
    return {role: counts[role] for role in _REPEATS}


def _shared_out(total: int, weights: Sequence[int]) -> list[int]:
    return np.diff(np.rint(total * np.cumsum([0, *weights]) / sum(weights))).astype(int).tolist()


def _in_sittings(repeats: Repeats, fillers: int, sittings: int, seed: int) -> list[Slot]:
    """A stage for each. Targets are first heard in the first, and most fillers come later."""
    targets, rng = sum(repeats[role][0] for role in TARGET_ROLES), np.random.default_rng(seed)
    if targets < sittings - 1:
        raise InputError(f"{targets} targets are too few for {sittings} sittings")
    later = 2 + np.arange(targets + fillers - fillers // 5) % (sittings - 1)
    vigilance = 1 + np.arange(repeats["vigilance"][0]) % sittings
    stages = np.sort(np.r_[np.ones(targets + fillers // 5, int), later, vigilance, vigilance])
    schedule = _placed({"vigilance": repeats["vigilance"]}, stages, seed)
    free = defaultdict(list)
    for index in rng.permutation([one.slot for one in schedule if one.role == "filler"]):
        free[stages[index]].append(index)
    for target, stage in enumerate(later[:targets]):
        for slot in free[1].pop(), free[stage].pop():
            schedule[slot] = schedule[slot]._replace(item=len(schedule) + target, role="long")
    return _renumbered(schedule)


def _placed(repeats: Repeats, stages: np.ndarray, seed: int, lead_in: int = 0) -> list[Slot]:
    """Put each pair in free slots at random, and fillers in the rest. Each slot has its stage."""
    rng = np.random.default_rng(seed)
    pairs = [(role, index) for role, (count, _, _) in repeats.items() for index in range(count)]
    for _ in range(_ATTEMPTS):
        schedule = [Slot(slot, int(stage), slot, "filler") for slot, stage in enumerate(stages)]
        free = np.arange(len(stages)) >= lead_in
        for role, index in pairs:
            allowed = (stages == 1 + index % stages[-1]) | (role not in _WITHIN_A_STAGE)
            if not (pair := _free_pair(np.flatnonzero(free & allowed), *repeats[role][1:], rng)):
                break  # a dead end
            for slot in pair:
                schedule[slot] = schedule[slot]._replace(item=pair[0], role=role)
                free[slot] = False
        else:
            return _renumbered(schedule)
    raise InputError(
        "the clips' roles leave too few fillers to put between the repeats. "
        "Add clips with the role filler, or give a --schedule of your own"
    )


def _free_pair(
    free: np.ndarray, shortest: int, longest: int, rng: np.random.Generator
) -> tuple[int, ...]:
    for slot in rng.permutation(free):
        distances = np.abs(free - slot)
        partners = free[(shortest <= distances) & (distances <= longest)]
        if len(partners):
            return int(slot), int(rng.choice(partners))
    return ()


def _renumbered(schedule: Sequence[Slot]) -> list[Slot]:
    numbers: dict[int, int] = {}
    return [slot._replace(item=numbers.setdefault(slot.item, len(numbers))) for slot in schedule]
