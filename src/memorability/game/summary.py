"""A game's terms in plain words and figures, for participants and the researcher."""

import math
from statistics import fmean
from typing import Any

from memorability.core.files import digest
from memorability.game.course import ROUNDS
from memorability.game.design import PRACTICE, PREPARING_MINUTES, playing_minutes
from memorability.game.roster import Roster
from memorability.game.schedule import TARGET
from memorability.game.sounds import LISTENING_RATE, NOISES_S
from memorability.study.inputs import MIN_CLIPS

VERDICT = "memorability compare CANDIDATES --listeners GAME_FOLDER"


def outline(game: Roster) -> dict[str, Any]:
    """All that the page is told before consent. It holds for the longest condition."""
    schedule, arms = game.design.schedule, game.design.made_from.arms.values()
    clip_s = fmean(clip.seconds for clip in game.design.clips)
    minutes = max(playing_minutes(schedule, arm, clip_s) for arm in arms)
    rounds = 0 if game.settings.headphones == "skip" else ROUNDS
    sound_s = (len(schedule) + len(PRACTICE)) * clip_s + rounds * 2 * NOISES_S  # these in stereo
    return {
        "consent": game.consent,
        "consent_digest": digest(game.consent),
        "rounds": rounds,
        "slots": len(schedule),
        "stages": schedule[-1].stage,
        "practice": len(PRACTICE),
        "hours": math.ceil(max(sum(arm.delay_hours.values()) for arm in arms)),
        "minutes": math.ceil(minutes + PREPARING_MINUTES * (2 if rounds else 1)),
        "megabytes": math.ceil(sound_s * 2 * LISTENING_RATE / 1e6),
    }


def describe(game: Roster) -> dict[str, str]:
    settings, design, taken = game.settings, game.design, game.places_taken()
    state = "open" if taken < settings.max_participants else "full"
    places = f"{taken} of {settings.max_participants} places"
    speed = "at their own speed" if design.made_from.own_speed else "stretched to 5 s"
    code = game.shared_code() or "random for each"
    if settings.service == "prolific" and not settings.completion_code:
        code += " (enter it in Prolific, or set Prolific's own with --completion-code)"
    played = f"{len(design.clips)} clips, {speed}"
    if settings.test:
        count = sum(clip.fixed_role == TARGET for clip in design.clips)
        played = f"a listener test of {count} candidates and {len(design.clips) - count} foils"
    delays = {one for arm in design.made_from.arms.values() for one in arm.delay_hours.items()}
    lines = {
        "Game": f"{played}; {len(design.schedule)} slots, {outline(game)['minutes']} min",
        "Conditions": ", ".join(design.made_from.conditions),
        "Delays": ", ".join(f"{hours:g} h to stage {stage}" for stage, hours in sorted(delays)),
        "Passing": f"vigilance of {settings.vigilance:.0%}, false alarms up to "
        f"{settings.max_false_alarms:.0%}, {'even' if settings.keep_guessers else 'no'} guessing",
        "Recruitment": f"{state if settings.open else 'closed'}; {places} taken",
        "Service": settings.service if settings.service != "none" else None,
        "Id": "required" if settings.needs_id else "not required",
        "Code": code,
        "Return": settings.finished_url,
        "Declined": settings.declined_url,
        "Screened out": settings.screened_out_url,
        "Headphones": settings.headphones,
        "Questions": f"{len(settings.questions_before)} before, "
        f"{len(settings.questions_after)} after",
        "Contact": settings.contact or "not set; participants are not told whom to ask",
        "Warning": None if settings.test else too_few(len(design.clips)),
        "Result": VERDICT if settings.test else None,
    }
    return {label: text for label, text in lines.items() if text}


def too_few(n_clips: int) -> str | None:
    warning = f"A study of the export needs {MIN_CLIPS} clips with a score, and gets at most"
    return f"{warning} {n_clips}." if n_clips < MIN_CLIPS else None
