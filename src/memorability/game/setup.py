"""Bring a game's design in line with its settings, as long as that changes nobody's game."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from memorability.errors import InputError
from memorability.game.database import (
    check_exists,
    create_database,
    open_database,
    read_design,
    single,
)
from memorability.game.design import DATABASE, FOUND_AUDIO, TEST_GAP_S, Clip, Design
from memorability.game.schedule import (
    FOIL,
    FOIL_ROLES,
    TARGET,
    choose_schedule,
    foil_counts,
    listener_schedule,
)
from memorability.game.settings import SETTINGS, Recipe, Settings, read_settings, write_settings
from memorability.study.excerpts import edited_times
from memorability.study.manifest import Entry
from memorability.study.trials import Slot


def check_has_game(folder: Path, changes: Mapping[str, Any]) -> None:
    """Refuse a mistyped folder before anything is written to it."""
    if not read_settings(folder, changes).clips:
        check_exists(folder)


def set_up(folder: Path, changes: Mapping[str, Any]) -> Settings:
    """Create or revise a game. The changes are written to its settings if they can be played."""
    if changes.get("test") and not read_settings(folder).test:
        changes = {"gap_s": TEST_GAP_S, "own_speed": True} | dict(changes)
    if not (folder / DATABASE).exists():
        settings = read_settings(folder, changes)
        create_database(folder, _design(folder, settings))
        write_settings(folder, changes)
        return settings
    with open_database(folder) as database, database:
        old, asked_again = read_design(database), "clips" in changes
        joined = bool(single(database, "SELECT count(*) FROM participants"))
        if not (folder / SETTINGS).exists():
            changes = old.made_from.model_dump() | dict(changes)
        settings = read_settings(folder, changes)
        if asked_again or _may_differ(folder, old, settings.part(Recipe), joined=joined):
            new = _design(folder, settings)
            design = _kept(folder, old, new) if joined else new
            database.execute("UPDATE design SET json = ?", [design.model_dump_json()])
    write_settings(folder, changes)
    return settings


def _kept(folder: Path, old: Design, new: Design) -> Design:
    """The design of a game that is played. Deals count clips by their order, so that stays too."""
    if changed := new.differences(old):
        raise InputError(
            f"the game in {folder} has participants, and this would change its "
            f"{', '.join(changed)}. Undo your edits of its settings or excerpts, and leave out "
            "CLIPS, to go on with it. For a new game, choose another --dir"
        )
    described = {clip.clip_id: clip for clip in new.clips}
    return new.model_copy(update={"clips": [described[clip.clip_id] for clip in old.clips]})


def _may_differ(folder: Path, old: Design, recipe: Recipe, *, joined: bool) -> bool:
    """A game goes on without its sources, and once it is played, whatever becomes of them."""
    if recipe != old.made_from:
        return True
    source = folder / (recipe.clips or "")
    manifest = source if source.is_file() else folder / FOUND_AUDIO
    times = {clip.clip_id: (clip.source_start_s, clip.source_end_s) for clip in old.clips}
    edits = edited_times(manifest) if manifest.exists() else {}
    if any(times.get(clip, edit) != edit for clip, edit in edits.items()):
        return True
    sources = [folder / path for path in (recipe.clips, recipe.foils, recipe.schedule) if path]
    return not joined and bool(sources) and all(path.exists() for path in sources)


def _design(folder: Path, settings: Settings) -> Design:
    schedule, clips = _cast(folder, settings)
    if (stages := schedule[-1].stage) < settings.last_delayed:
        raise InputError(
            f"{folder / SETTINGS}: delay_hours names stage {settings.last_delayed}, "
            f"and the schedule has {stages}"
        )
    design = Design(
        schedule=schedule,
        clips=clips,
        gap_s=settings.gap_s,
        break_s=settings.break_s,
        seed=settings.seed,
        recipe=settings.part(Recipe),
    )
    design.dealer().deal(np.random.default_rng(0))  # refuses roles that cannot fill the schedule
    return design


def _cast(folder: Path, settings: Settings) -> tuple[list[Slot], list[Clip]]:
    """The schedule comes first, since it is quick, and preparing clips may take long."""
    # Imported late, so that a server that only resumes is up sooner.
    from memorability.game.clips import list_entries, manifest_notes, prepare_clips
    from memorability.game.listener_test import split_foils, synthesised_foils

    if not settings.clips:
        raise InputError(f"a change to what the game in {folder} plays needs its CLIPS once more")
    if settings.schedule if settings.test else settings.foils:
        raise InputError("--foils needs --test, and a test takes no --schedule")
    cookies, file = (
        folder / path if path else None for path in (settings.cookies, settings.schedule)
    )
    source, items, seed, to_make = folder / settings.clips, settings.items, settings.seed, 0
    entries, notes = list_entries(source, folder), manifest_notes(source, settings.balance)
    foils: list[Entry] = []
    if settings.foils:
        entries, foils = split_foils(entries, folder / settings.foils, folder)
    fixed = [notes.get(one.clip_id, {}).get("fixed_role") for one in entries] + [FOIL] * len(foils)
    if settings.test:
        fixed = [FOIL if role in (FOIL, *FOIL_ROLES) else TARGET for role in fixed]
        candidates, own = fixed.count(TARGET), fixed.count(FOIL)
        wanted = items - candidates if items else foil_counts(candidates)[-1]
        to_make = 0 if own or settings.foils else wanted
        schedule = listener_schedule(candidates, to_make or min(own, wanted), seed=seed)
    else:
        schedule = choose_schedule(
            len(entries),
            items=items,
            file=file,
            seed=seed,
            fixed=fixed,
            sittings=settings.last_delayed,
        )
    own_speed = settings.own_speed or settings.test
    prepared = prepare_clips(entries + foils, source, folder, cookies=cookies, own_speed=own_speed)
    clips = []
    for clip, role in zip(prepared, fixed, strict=True):
        note = notes.get(clip.clip_id, {})
        columns = clip.columns | note.get("columns", {})
        clips.append(clip.model_copy(update=note | {"fixed_role": role, "columns": columns}))
    return schedule, clips + (synthesised_foils(clips, to_make, folder, seed) if to_make else [])
