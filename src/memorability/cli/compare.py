"""`memorability compare`"""

from pathlib import Path
from typing import Annotated

import typer

import memorability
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
    listeners: Annotated[
        Path | None, typer.Option(help="The folder of a listener test, whose verdict comes first.")
    ] = None,
    title: Annotated[str, typer.Option(help="The page's title.")] = "",
    client: Annotated[str, typer.Option(help="Whom the page is for.")] = "",
    notes: Annotated[str, typer.Option(help="Your own words on the page.")] = "",
    name: Annotated[
        list[str] | None, typer.Option(metavar="FILE=NAME", help="What to call a file. Repeat it.")
    ] = None,
    model: ModelPath = None,
    encoder: Encoder = None,
    trust_code: TrustCode = False,
) -> None:
    """Rank sounds, with the chance that each is best, and propose teasers for whole tracks."""
    from memorability.scoring.comparing import output
    from memorability.scoring.loading import load_model

    loaded, errors = load_model(model, trust_code=trust_code).ranking(target), Errors()
    comparison = memorability.compare(
        files,
        out=out,
        teasers=teasers,
        listeners=listeners,
        title=title,
        client=client,
        notes=notes,
        names=dict(one.partition("=")[::2] for one in name or []),
        model=loaded,
        encoder=encoder,
        on_error=errors.report,
    )
    if json:
        show(output.as_json(comparison))
    if comparison:
        show((output.headline if json else output.as_text)(comparison, loaded, files), err=json)
    if errors:
        raise typer.Exit(1)
