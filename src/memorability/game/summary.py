"""A game's terms in plain words, for the terminal and the researcher's page."""

from memorability.game.door import Door
from memorability.game.schedule import TARGET
from memorability.study.inputs import MIN_CLIPS

VERDICT = "memorability compare CANDIDATES --listeners GAME_FOLDER"


def describe(door: Door) -> dict[str, str]:
    settings, design, outline = door.settings, door.roster.design, door.outline()
    with door.roster.lock:
        taken = door.roster.places_taken()
    state = "closed" if not settings.open else "open"
    if settings.open and taken >= settings.max_participants:
        state = "full"
    speed = "at their own speed" if design.made_from.own_speed else "stretched to 5 s"
    code = door.shared_code() or "random for each"
    if settings.service == "prolific" and not settings.completion_code:
        code += " (enter it in Prolific, or set Prolific's own with --completion-code)"
    played = f"{len(design.clips)} clips, {speed}"
    if settings.test:
        count = sum(clip.fixed_role == TARGET for clip in design.clips)
        played = f"a listener test of {count} candidates and {len(design.clips) - count} foils"
    delays = {one for arm in design.made_from.arms.values() for one in arm.delay_hours.items()}
    lines = {
        "Game": f"{played}; {outline['slots']} slots, {outline['minutes']} min",
        "Conditions": ", ".join(design.made_from.conditions),
        "Delays": ", ".join(f"{hours:g} h to stage {stage}" for stage, hours in sorted(delays)),
        "Passing": f"vigilance of {settings.vigilance:.0%}, false alarms up to "
        f"{settings.max_false_alarms:.0%}, {'even' if settings.keep_guessers else 'no'} guessing",
        "Recruitment": f"{state}; {taken} of {settings.max_participants} places taken",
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
    if n_clips >= MIN_CLIPS:
        return None
    return (
        f"A study of the export needs {MIN_CLIPS} clips with a score, and gets at most {n_clips}."
    )
