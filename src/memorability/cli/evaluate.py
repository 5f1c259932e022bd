"""`memorability evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from memorability.errors import InputError


def evaluate(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...",
            help="A hub model or its folder; a HEAR module; a CSV or parquet table with clip_id; "
            "or a folder of .npy files.",
        ),
    ] = None,
    study: Annotated[
        str, typer.Option(metavar="NAME_OR_FOLDER", help="ytmm, musifeast or a project.")
    ] = "ytmm",
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="One of the study's targets. Default: all."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Save tables, predictions and the plot in this new folder.")
    ] = None,
    trust_remote_code: Annotated[
        bool, typer.Option("--trust-remote-code", help="Run the code that comes with a model.")
    ] = False,
    save_clips: Annotated[
        Path | None, typer.Option(help="Save the study's clips in this new folder.")
    ] = None,
) -> None:
    """Score audio encoders, or ready-made features, on a study."""
    if not (sources or save_clips):
        raise InputError("name a source, such as openai/whisper-base or features.csv")

    from memorability.scoring.evaluating import api, output

    if sources:
        results = api.evaluate(
            sources, study=study, target=target, out=out, trust_remote_code=trust_remote_code
        )
        typer.echo((output.as_json if json else output.as_text)(results))
    if save_clips:
        api.save_clips(save_clips, study)
