"""`memorability game ...`"""

import typer

app = typer.Typer(help="Collect memorability labels with the memory game.", no_args_is_help=True)
