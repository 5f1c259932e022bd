"""From a folder or manifest of audio to a design: clips prepared for listening, in a schedule."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import soundfile

from memorability.audio.decode import audio_files
from memorability.core.names import column_name, unguard, writable
from memorability.core.tables import write_csv
from memorability.errors import AudioError, InputError
from memorability.game import schedule as schedules
from memorability.game.design import CLIPS_FOLDER, Dealer, Design, Stimulus
from memorability.game.schedule import FIXED_ROLES, FOIL, FOIL_ROLES, TARGET
from memorability.game.settings import SETTINGS, Blueprint, Settings
from memorability.game.sounds import LISTENING_RATE, foil
from memorability.study.excerpts import edited_times, excerpts_file, with_edits, write_proposals
from memorability.study.manifest import Entry, open_manifest
from memorability.study.prepare import ClipStore, Prepared, first_copies, read_samples
from memorability.study.sources import locate
from memorability.study.tags import audio_tags

MAX_CLIPS = 20_000
# The whole game is turned down to fit its highest peak, so one click must not set the level.
HIGHEST_PEAK = 8
SYNTHESISED = f"{FOIL}/synthesised"
# Proposed excerpts are edited beside a manifest, so a folder of audio gets one.
FOUND_AUDIO = "found-audio.csv"


def make_design(folder: Path, settings: Settings) -> Design:
    """The schedule comes first, since it is quick, and preparing clips may take long."""
    if not settings.clips:
        raise InputError(f"a change to what the game in {folder} plays needs its CLIPS once more")
    if settings.schedule if settings.test else settings.foils:
        raise InputError("--foils needs --test, and a test takes no --schedule")
    source, items, seed, to_make = folder / settings.clips, settings.items, settings.seed, 0
    (entries, columns), foils = list_entries(source, folder), list[Entry]()
    strata = _strata(entries, source, settings.balance)
    if settings.foils:
        entries, foils = _split_foils(entries, folder / settings.foils, folder)
    fixed = _fixed_roles(entries) + [FOIL] * len(foils)
    if settings.test:
        fixed = [FOIL if role in (FOIL, *FOIL_ROLES) else TARGET for role in fixed]
        candidates, own = fixed.count(TARGET), fixed.count(FOIL)
        wanted = items - candidates if items else schedules.foil_counts(candidates)[-1]
        to_make = 0 if own or settings.foils else wanted
        schedule = schedules.listener_schedule(candidates, to_make or min(own, wanted), seed=seed)
    else:
        file = folder / settings.schedule if settings.schedule else None
        schedule = schedules.choose_schedule(fixed, items, file, seed, settings.last_delayed)
    if (stages := schedule[-1].stage) < settings.last_delayed:
        cause = f"delay_hours names stage {settings.last_delayed}, and the schedule has {stages}"
        raise InputError(f"{folder / SETTINGS}: {cause}")
    clips = prepare_clips(entries + foils, source, folder, settings)
    for clip, entry, role in zip(clips, entries + foils, fixed, strict=True):
        clip.fixed_role, clip.stratum = role, strata.get(clip.clip_id)
        if entry.cells:
            clip.columns |= {name: unguard(entry.cells.get(name, "")) for name in columns}
    clips += _synthesised_foils(clips, to_make, folder, seed) if to_make else []
    pace = settings.model_dump(include={"gap_s", "break_s", "seed"})
    design = Design(schedule=schedule, clips=clips, recipe=settings.recipe, **pace)
    Dealer(design).deal(np.random.default_rng(0))  # refuses roles that cannot fill the schedule
    return design


def may_differ(folder: Path, old: Design, recipe: Blueprint, *, joined: bool) -> bool:
    """A game goes on without its sources, and once it is played, whatever becomes of them."""
    times = {clip.clip_id: (clip.source_start_s, clip.source_end_s) for clip in old.clips}
    source = folder / (recipe.clips or "")
    edits = edited_times(source if source.is_file() else folder / FOUND_AUDIO)
    edited = any(times.get(clip, edit) != edit for clip, edit in edits.items())
    sources = [folder / path for path in (recipe.clips, recipe.foils, recipe.schedule) if path]
    at_hand = bool(sources) and all(path.exists() for path in sources)
    return recipe != old.made_from or edited or (at_hand and not joined)


def list_entries(source: Path, folder: Path) -> tuple[list[Entry], list[str]]:
    """The audio under a folder, or a manifest's rows and its columns that give no audio."""
    manifest = None if source.is_dir() else open_manifest(source)
    entries = manifest.entries if manifest else _folder_entries(source, folder)
    if len(entries) > MAX_CLIPS:
        raise InputError(f"{source}: it has more than a game's limit of {MAX_CLIPS:,} clips")
    for entry in entries:
        if not entry.file and not entry.url:
            raise InputError(f"{entry.place}: it needs a file, youtube_id or url")
    return entries, manifest.others if manifest else []


def prepare_clips(
    entries: Sequence[Entry], source: Path, folder: Path, settings: Settings
) -> list[Stimulus]:
    """Cut, stretch and level each entry. All bad ones are reported at once; good ones are kept."""
    manifest = folder / FOUND_AUDIO if source.is_dir() else source
    if source.is_dir():
        rows = [(one.clip_id, writable(str(Path(str(one.file)).absolute()))) for one in entries]
        write_csv(manifest, pd.DataFrame(rows, columns=["clip_id", "file"]))
    cookies = folder / settings.cookies if settings.cookies else None
    located, missing = locate(with_edits(entries, manifest), folder / "downloads", cookies=cookies)
    own_speed = settings.own_speed or settings.test
    store = ClipStore(folder / CLIPS_FOLDER, LISTENING_RATE, fit="none" if own_speed else "stretch")
    prepared, unreadable = store.prepare_all(located)
    if proposals := {one.entry.clip_id: one.proposal for one in prepared if one.proposal}:
        write_proposals(manifest, proposals)
        print(f"{len(proposals)} excerpts were proposed. Edit them in {excerpts_file(manifest)}.")
    problems, clips = missing + unreadable, [_as_clip(one) for one in prepared]
    firsts = first_copies([one.file for one in prepared])
    by_file: dict[str, Stimulus] = {}
    for one, clip, first in zip(prepared, clips, firsts, strict=True):
        # One group says that the researcher wants versions or excerpts which are alike.
        alike = clip if clip.group and clip.group == clips[first].group else clips[first]
        twin = by_file.setdefault(clip.file, clip) if alike is clip else alike
        if clip.peak > HIGHEST_PEAK:
            cause = "it is a click in near silence, and cannot be levelled"
            problems.append(f"{one.entry.place}: {cause}")
        elif twin is not clip:
            cause = f"it is the same audio as {twin.clip_id!r}, and would be heard as a repeat"
            problems.append(f"{one.entry.place}: {cause}")
    if problems:
        closing = f"{len(problems)} of {len(entries)} clips cannot be played. Fix or remove them."
        raise AudioError("\n".join([*sorted(problems), closing]))
    return clips


def _folder_entries(source: Path, folder: Path) -> list[Entry]:
    entries: dict[str, Entry] = {}
    if source.resolve() in (folder.resolve(), (folder / CLIPS_FOLDER).resolve()):
        raise InputError(f"{source} is where the game keeps its own files; choose another --dir")
    inside = folder.resolve().is_relative_to(source.resolve())
    for file in audio_files(source):
        if inside and file.resolve().is_relative_to(folder.resolve()):
            continue
        name = writable(file.relative_to(source).with_suffix("").as_posix().strip())
        if name in entries:
            raise InputError(f"{file} and {entries[name].file} would both be the clip {name!r}")
        entries[name] = Entry(name, place=str(file), file=file)
    if not entries:
        raise InputError(f"{source}: it holds no audio files")
    return list(entries.values())


def _fixed_roles(entries: Sequence[Entry]) -> list[str | None]:
    roles = [entry.cells.get("role", "").lower() or None for entry in entries]
    # A column of that name may be about something else, such as a part in an opera.
    if FIXED_ROLES.keys().isdisjoint(roles):
        return [None] * len(roles)
    for entry, role in zip(entries, roles, strict=True):
        if role and role not in FIXED_ROLES:
            raise InputError(f"{entry.place}: role {role!r} is not one of {', '.join(FIXED_ROLES)}")
    return roles


def _strata(entries: Sequence[Entry], source: Path, balance: str | None) -> dict[str, str]:
    if not balance:
        return {}
    if not (columns := entries[0].cells):
        raise InputError(f"{source}: --balance names a manifest's column, and this is a folder")
    if (name := column_name(balance)) not in columns:
        raise InputError(f"{source}: it has no column {name} to balance, only {', '.join(columns)}")
    return {entry.clip_id: entry.cells[name].casefold() for entry in entries}


def _split_foils(
    entries: Sequence[Entry], source: Path, folder: Path
) -> tuple[list[Entry], list[Entry]]:
    """The entries, and the foils in `source`. Either folder may lie inside the other."""
    foils, _ = list_entries(source, folder)
    foils = [replace(one, clip_id=f"{FOIL}/{one.clip_id}", cells={}) for one in foils]
    named, in_foils = (
        {one.file.resolve() for one in some if one.file} for some in (entries, foils)
    )
    if in_foils < named:
        named -= in_foils
    return (
        [one for one in entries if not one.file or one.file.resolve() in named],
        [one for one in foils if not one.file or one.file.resolve() not in named],
    )


def _synthesised_foils(
    like: Sequence[Stimulus], count: int, folder: Path, seed: int
) -> list[Stimulus]:
    """They take the candidates' lengths in turn, so that no length gives a candidate away."""
    with TemporaryDirectory() as scratch:
        entries = []
        for number, candidate in enumerate(islice(cycle(like), count), 1):
            file = Path(scratch) / f"synthesised {number}"
            samples = foil(candidate.seconds, np.random.default_rng([seed, number]))
            soundfile.write(file, samples, LISTENING_RATE, "PCM_16", format="WAV")
            entries.append(Entry(f"{SYNTHESISED} {number}", str(file), file))
        store = ClipStore(folder / CLIPS_FOLDER, LISTENING_RATE, fit="none")
        prepared, problems = store.prepare_all(entries)
    if problems:
        raise AudioError("\n".join(problems))
    return [_as_clip(one).model_copy(update={"fixed_role": FOIL}) for one in prepared]


def _as_clip(prepared: Prepared) -> Stimulus:
    entry = prepared.entry
    start_s, end_s = prepared.times or (None, None)
    samples, tags = read_samples(prepared.file), audio_tags(Path(str(entry.file)))
    return Stimulus(
        clip_id=entry.clip_id,
        file=prepared.file.name,
        peak=float(np.abs(samples).max()),
        seconds=len(samples) / LISTENING_RATE,
        source=entry.url or writable(Path(str(entry.file)).name),
        source_start_s=start_s,
        source_end_s=end_s,
        source_sha256=prepared.checksum,
        columns={f"tagged_{key}": text for key, text in tags.items()},
        group=entry.group,
        views=entry.views,
        country=entry.country,
    )
