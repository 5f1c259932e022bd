"""`memorability init` and `memorability run`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from memorability.errors import InputError


def init(
    folder: Annotated[Path, typer.Argument(help="The project's folder.")],
    manifest: Annotated[Path | None, typer.Option(help="Your clips. Without it: YTMM.")] = None,
    target: Annotated[
        list[str] | None, typer.Option(help="A column of ratings to predict. Repeat it for more.")
    ] = None,
    whole_tracks: Annotated[
        bool | None,
        typer.Option(
            "--whole-tracks/--excerpts",
            help="Describe all of each file, or a few seconds. By default, rated files are whole.",
        ),
    ] = None,
    trials: Annotated[Path | None, typer.Option(help="Trials, in place of scores.")] = None,
    first_hearings: Annotated[
        Path | None, typer.Option(help="First answers, for false alarms and recognition.")
    ] = None,
    schedule: Annotated[Path | None, typer.Option(help="The game's slot order.")] = None,
    group: Annotated[
        str | None, typer.Option(help="The column that ties clips to one fold.")
    ] = None,
    unrelated: Annotated[
        list[str] | None,
        typer.Option(
            help="A relation that folds may part: artist, album, song, file, group or tags."
        ),
    ] = None,
    rater: Annotated[
        str | None, typer.Option(help="The raters' column, in a table with a row for each rating.")
    ] = None,
    preset: Annotated[list[str] | None, typer.Option(help="full, light, paper or quick.")] = None,
) -> None:
    """Make a project, for the paper's YTMM clips or for your own."""
    tables = {"trials": trials, "first_hearings": first_hearings, "schedule": schedule}
    options = *tables.values(), target, whole_tracks, rater, unrelated, group not in (None, "group")
    if manifest is None and any(options):
        raise InputError("every option but --preset describes your own study, and needs --manifest")

    from memorability.projects.create import create_project
    from memorability.projects.own import OwnStudy

    chosen = {"clips": manifest, "group": group, "rater": rater, "unrelated": unrelated, **tables}
    study = OwnStudy(target or [], whole_tracks, **chosen) if manifest else None
    for note in create_project(folder, study, preset or []):
        typer.echo(note)
    typer.echo(f"Settings are in {folder / 'params.yaml'}. Next:")
    typer.echo(f"  cd {shlex.quote(str(folder))} && memorability run")


def run(
    context: typer.Context,
    cores: Annotated[str, typer.Option(help="How many cores to use.")] = "all",
) -> None:
    """Bring the project in this folder up to date. Other arguments go to Snakemake."""
    if not Path("Snakefile").is_file():
        raise InputError("this folder is no project; make one with `memorability init FOLDER`")

    from memorability.projects.running import run_snakemake
    from memorability.projects.upgrade import upgrade

    for note in upgrade():
        typer.echo(note, err=True)
    raise typer.Exit(run_snakemake(["--cores", cores, *context.args]))
