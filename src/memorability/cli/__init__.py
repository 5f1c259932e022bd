"""The `memorability` command. Commands import their work late, so that --help is instant."""

import sys

import typer

from memorability.errors import MemorabilityError

app = typer.Typer(
    help="Measure, predict and explain what makes a piece of music stick.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def main() -> None:
    from memorability.cli import game

    app.add_typer(game.app, name="game")
    try:
        app()
    except (MemorabilityError, OSError) as error:
        sys.exit(f"error: {error}")
