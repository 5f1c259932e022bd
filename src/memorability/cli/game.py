"""`memorability game ...`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from memorability.errors import InputError

app = typer.Typer(help="Collect memorability labels with the memory game.", no_args_is_help=True)

_GAME = Path("game")

Folder = Annotated[Path, Option("--dir", help="The game's folder.")]
Items = Annotated[
    int | None, Option(min=1, help="Clips that each participant hears. [default: all, up to 235]")
]
Schedule = Annotated[Path | None, Option(help="Your own schedule: slot, stage, item, role.")]


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were typed, as settings. An empty text clears one."""
    return {
        name: str(value.absolute()) if isinstance(value, Path) else None if value == "" else value
        for name, value in options.items()
        if value is not None and name not in ("folder", "out")
    }


@app.command()
def serve(
    clips: Annotated[
        Path | None,
        Argument(help="A folder of audio or a manifest. Leave it out to go on with a game."),
    ] = None,
    folder: Folder = _GAME,
    test: Annotated[
        bool | None, Option(help="A listener test: which of 2 to 12 clips is recognised best?")
    ] = None,
    foils: Annotated[
        Path | None, Option(help="A test's other sounds. [default: synthesised]")
    ] = None,
    balance: Annotated[
        str | None, Option(help="A manifest's column to balance in each deal.")
    ] = None,
    host: Annotated[str | None, Option(help="Where to listen. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(help="0 takes any free port. [default: 8000]")] = None,
    items: Items = None,
    schedule: Schedule = None,
    own_speed: Annotated[
        bool | None, Option("--own-speed/--stretch", help="Leave clips unstretched.")
    ] = None,
    gap_s: Annotated[
        float | None, Option(help="Seconds of noise between clips. [default: 3]")
    ] = None,
    break_s: Annotated[float | None, Option(help="Seconds between stages. [default: 180]")] = None,
    seed: Annotated[int | None, Option(help="For schedule and deals. [default: 0]")] = None,
    cookies: Annotated[Path | None, Option(help="A cookies.txt for YouTube.")] = None,
    title: Annotated[str | None, Option(help="The study's name.")] = None,
    contact: Annotated[str | None, Option(help="Whom participants can ask for help.")] = None,
    service: Annotated[str | None, Option(help="none, prolific or sona.")] = None,
    completion_code: Annotated[str | None, Option(help="One code for all.")] = None,
    return_url: Annotated[
        str | None, Option(help="Where people go at the end. {id} and {code} are filled in.")
    ] = None,
    require_id: Annotated[bool | None, Option(help="Refuse links without an id.")] = None,
    max_participants: Annotated[int | None, Option(help="Places. [default: 5000]")] = None,
    headphones: Annotated[
        str | None, Option(help="The headphone check: skip, record or require.")
    ] = None,
) -> None:
    """Start the game's web server. Options are kept in settings.yaml in the game's folder."""
    changes = _given(locals())
    if items or schedule:
        changes = {"items": None, "schedule": None} | changes

    from memorability.game import server

    server.serve(folder, changes)


@app.command()
def export(
    folder: Folder = _GAME,
    out: Annotated[Path | None, Option(help="Where to write. [default: DIR/export]")] = None,
    vigilance: Annotated[
        float | None, Option(min=0, max=1, help="The vigilance rate to pass. [default: 0.6]")
    ] = None,
    max_false_alarms: Annotated[
        float | None, Option(min=0, max=1, help="Drop participants above this false-alarm rate.")
    ] = None,
    keep_guessers: Annotated[
        bool | None,
        Option("--keep-guessers/--drop-guessers", help="Keep those who do no better than chance."),
    ] = None,
) -> None:
    """Write the trials, scores and clips of a game, as the pipeline reads them."""
    changes = _given(locals())

    from memorability.game.export import export
    from memorability.game.settings import read_settings

    print(export(folder, out or folder / "export", read_settings(folder, changes)))


@app.command()
def backup(target: Annotated[Path, Argument(help="A new folder.")], folder: Folder = _GAME) -> None:
    """Copy a whole game, also while it is served."""
    from memorability.game.folder import back_up

    back_up(folder, target)
    print(f"Copied {folder} to {target}. To go on from it: memorability game serve --dir {target}")


@app.command()
def plan(
    clips: Annotated[
        int | None, Option(min=1, help="How many clips need a score. [default: 235]")
    ] = None,
    reliability: Annotated[float, Option(help="The wanted reliability of the scores.")] = 0.9,
    people: Annotated[
        int | None, Option(min=1, max=10**6, help="Say what so many people achieve.")
    ] = None,
    minutes: Annotated[float | None, Option(min=0, help="The time that each can give.")] = None,
    candidates: Annotated[
        int | None,
        Option(help="Plan a listener test. [default with --people and no --clips: 5]"),
    ] = None,
    items: Items = None,
    schedule: Schedule = None,
    pilot: Annotated[
        Path | None, Option(help="A game's folder to plan from. [default: the paper's data]")
    ] = None,
) -> None:
    """Say how many participants a wanted reliability needs, or what so many achieve."""
    from memorability.game import planning
    from memorability.game.schedule import FEWEST_ITEMS, PAPER_ITEMS

    if minutes is not None and (items or schedule):
        raise InputError("--minutes chooses the items; leave out --items and --schedule")
    if candidates is None and (clips < FEWEST_ITEMS if clips else people):
        candidates, clips = clips or 5, None
    if candidates is None:
        clips = clips or PAPER_ITEMS
        print(planning.game_plan(clips, reliability, people, minutes, items, schedule, pilot))
    elif clips or schedule or pilot:
        raise InputError("a listener test is planned without --clips, --schedule and --pilot")
    else:
        print(planning.listener_plan(candidates, people, minutes, items))
