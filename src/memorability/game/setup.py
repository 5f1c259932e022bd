"""Bring a game's design in line with its settings, as long as that changes nobody's game."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memorability.errors import InputError
from memorability.game.database import (
    check_exists,
    create_database,
    open_database,
    read_design,
    single,
)
from memorability.game.design import DATABASE, FOUND_AUDIO, Design
from memorability.game.schedule import choose_schedule
from memorability.game.settings import SETTINGS, Recipe, Settings, read_settings, write_settings
from memorability.study.excerpts import edited_times


def check_has_game(folder: Path, changes: Mapping[str, Any]) -> None:
    """Refuse a mistyped folder before anything is written to it."""
    if not read_settings(folder, changes).clips:
        check_exists(folder)


def set_up(folder: Path, changes: Mapping[str, Any]) -> Settings:
    """Create or revise a game. The changes are written to its settings if they can be played."""
    if not (folder / DATABASE).exists():
        settings = read_settings(folder, changes)
        create_database(folder, _design(folder, settings))
        write_settings(folder, changes)
        return settings
    with open_database(folder) as database, database:
        old, asked_again = read_design(database), "clips" in changes
        joined = bool(single(database, "SELECT count(*) FROM participants"))
        if not (folder / SETTINGS).exists():
            changes = dict(old.made_from) | dict(changes)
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
    return old.model_copy(update={"recipe": new.recipe})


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
    sources = [folder / path for path in (recipe.clips, recipe.schedule) if path]
    return not joined and bool(sources) and all(path.exists() for path in sources)


def _design(folder: Path, settings: Settings) -> Design:
    # Imported late, so that a server that only resumes is up sooner.
    from memorability.game.clips import list_entries, prepare_clips

    if not settings.clips:
        raise InputError(f"a change to what the game in {folder} plays needs its CLIPS once more")
    cookies, file = (
        folder / path if path else None for path in (settings.cookies, settings.schedule)
    )
    source = folder / settings.clips
    entries = list_entries(source, folder)
    return Design(
        schedule=choose_schedule(len(entries), items=settings.items, file=file, seed=settings.seed),
        clips=prepare_clips(entries, source, folder, cookies=cookies, own_speed=settings.own_speed),
        gap_s=settings.gap_s,
        break_s=settings.break_s,
        seed=settings.seed,
        recipe=settings.part(Recipe),
    )
