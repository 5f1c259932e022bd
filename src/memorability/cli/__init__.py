"""The `memorability` command. Commands import their work late, so that --help is instant."""

import gc
import sys

import typer

from memorability.cli import game, hits, project, scoring
from memorability.errors import MemorabilityError

app = typer.Typer(
    help="Measure, predict and explain what makes a piece of music stick.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


app.command()(scoring.predict)
app.command()(scoring.compare)
app.command()(scoring.select)
app.command()(scoring.evaluate)
app.command()(project.init)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    project.run
)
app.command()(hits.hits)
app.add_typer(game.app, name="game")


def main() -> None:
    try:
        app()
    except (MemorabilityError, OSError) as error:
        sys.exit(f"error: {error}")
    finally:
        gc.freeze()  # seeking garbage on the way out would take half a second
