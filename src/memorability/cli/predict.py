"""`memorability predict` and `memorability select`"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from memorability.errors import InputError

Files = Annotated[list[Path], typer.Argument(help="Audio or video files, or folders.")]
ModelPath = Annotated[Path | None, typer.Option(help="Your own model, or its project.")]
Encoder = Annotated[str | None, typer.Option(help="A local copy of the encoder.")]
TrustCode = Annotated[
    bool, typer.Option("--trust-code", help="Let a model file run the code that it names.")
]


class Errors(list[Exception]):
    """Each is printed at once, and the command fails when its work is done."""

    def report(self, error: Exception) -> None:
        self.append(error)
        typer.echo(f"error: {error}", err=True)


def show(text: str, encoding: str | None = None, *, err: bool = False) -> None:
    """A screen gets what it can show, and escapes for the rest."""
    typer.echo(text.encode(encoding or sys.stdout.encoding, "backslashreplace"), err=err)


def predict(
    files: Files,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, with every window.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, one row a file.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Say what moves the score.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Save timelines in this folder.")] = None,
    target: Annotated[
        str | None, typer.Option(help="What to explain and plot. The default is the first target.")
    ] = None,
    hop: Annotated[float, typer.Option(help="Seconds between a song's windows.")] = 5,
    model: ModelPath = None,
    encoder: Encoder = None,
    trust_code: TrustCode = False,
) -> None:
    """Score how memorable audio is. Put -- before a file whose name starts with a dash."""
    if csv and (json or explain):
        raise InputError("--csv goes with neither --json nor --explain")

    from memorability.scoring import api, output

    loaded = api.load_model(model, trust_code=trust_code)
    errors, results = Errors(), []  # type: ignore[var-annotated]
    try:
        api.predict(
            files,
            model=loaded,
            encoder=encoder,
            hop_s=hop,
            explain=explain,
            target=target,
            plot=plot,
            on_error=errors.report,
            on_result=results.append,
        )
    finally:  # what was finished is printed, also after Ctrl-C
        if json and (results or errors):
            show(output.as_json(results))
        elif csv and (results or errors):
            show(output.as_csv(results, loaded), "utf-8")
        elif results:
            show(output.as_table(results, loaded))
        if results:
            show(f"\n{output.caution(loaded)}", err=json or csv)
    if errors:
        raise typer.Exit(1)


def select(
    pool: Annotated[Path, typer.Argument(help="A folder of audio, or a manifest.")],
    high: Annotated[int, typer.Option(min=1, help="How many clips of high prediction.")],
    low: Annotated[int, typer.Option(min=1, help="How many clips of low prediction.")],
    match: Annotated[
        str,
        typer.Option(help="Columns to match on besides tempo and loudness, such as genre,year."),
    ] = "",
    out: Annotated[Path, typer.Option(help="The manifest to write.")] = Path("selected.csv"),
    target: Annotated[
        str | None, typer.Option(help="What the sets differ in. The default is recognition.")
    ] = None,
    model: ModelPath = None,
    encoder: Encoder = None,
    trust_code: TrustCode = False,
) -> None:
    """Pick matched sets of high and low predicted recognition, as a manifest for the game."""
    from memorability.scoring import api, selection

    scorer = api.Scorer(api.load_model(model, trust_code=trust_code).ranking(target), encoder)
    names, errors = [name for name in match.split(",") if name.strip()], Errors()
    show(
        selection.select(
            pool, high=high, low=low, match=names, out=out, scorer=scorer, report=errors.report
        )
    )
    show("\nListeners have yet to confirm the predicted gap. To test it:")
    show(f"  memorability game serve {shlex.quote(str(out))} --balance set")
    if errors:
        raise typer.Exit(1)
