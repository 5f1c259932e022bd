"""The commands `predict`, `compare`, `select` and `evaluate`"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

import memorability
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
    from memorability.scoring.comparing.output import as_text, headline
    from memorability.scoring.output import as_json

    errors = Errors()
    comparison = memorability.compare(
        files,
        target=target,
        out=out,
        teasers=teasers,
        listeners=listeners,
        title=title,
        client=client,
        notes=notes,
        names=dict(one.partition("=")[::2] for one in name or []),
        model=model,
        encoder=encoder,
        trust_code=trust_code,
        on_error=errors.report,
    )
    if json:
        show(as_json(comparison))
    if comparison:
        show((headline if json else as_text)(comparison, files), err=json)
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
