"""`memorability compare`"""

from pathlib import Path
from typing import Annotated

import typer

from memorability.cli.predict import Encoder, Errors, Files, ModelPath, TrustCode, show


def compare(
    files: Files,
    out: Annotated[Path | None, typer.Option(help="Write a page to hand over, as HTML.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, best first.")] = False,
    target: Annotated[
        str | None, typer.Option(help="What to rank by. The default is recognition.")
    ] = None,
    teasers: Annotated[
        Path | None, typer.Option(help="Save each track's teasers in this folder.")
    ] = None,
    model: ModelPath = None,
    encoder: Encoder = None,
    trust_code: TrustCode = False,
) -> None:
    """Rank sounds, with the chance that each is best, and propose teasers for whole tracks."""
    from memorability.scoring.comparing import api, output

    loaded, errors = api.for_target(api.load_model(model, trust_code=trust_code), target), Errors()
    comparison = api.compare(
        files, out=out, teasers=teasers, model=loaded, encoder=encoder, on_error=errors.report
    )
    if json:
        show(output.as_json(comparison))
    if comparison:
        show((output.headline if json else output.as_text)(comparison, loaded), err=json)
    if errors:
        raise typer.Exit(1)
