"""`memorability hits`"""

from pathlib import Path
from typing import Annotated

import typer

from memorability.study.params.features import SCHEMAS, Options
from memorability.study.params.hits import MOST_SPLITS, ROLES, CatalogueSpec, Protocol

_PROTOCOL = Protocol()


def _column(holds: str) -> typer.models.OptionInfo:
    return typer.Option(help=f"The column of {holds}.", metavar="COLUMN")


def hits(
    context: typer.Context,
    catalogue: Annotated[
        list[Path], typer.Argument(help="A table with one row a title, in one file or several.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The results' folder.", show_default="NAME_hits")
    ] = None,
    score: Annotated[
        Path | None,
        typer.Option(help="New songs to score: a table, or audio.", metavar="NEW_FILE"),
    ] = None,
    popularity: Annotated[str, _column("popularity: a number, or yes and no")] = "popularity",
    lower_is_better: Annotated[
        bool | None,
        typer.Option(
            "--lower-is-better/--higher-is-better",
            help="Which end of popularity is a hit. A rank needs one of these.",
        ),
    ] = None,
    features: Annotated[
        list[str] | None,
        typer.Option(
            help="The columns of numbers to learn from. * stands for any text.",
            metavar="COLUMN,...",
            show_default="feature_*",
        ),
    ] = None,
    id: Annotated[str, _column("ids")] = "id",
    title: Annotated[str, _column("titles")] = "title",
    artist: Annotated[str, _column("artists, to split by")] = "artist",
    album: Annotated[str, _column("albums, to split by")] = "album",
    year: Annotated[str, _column("years or dates, to test on the future")] = "year",
    genre: Annotated[str, _column("genres")] = "genre",
    lyrics: Annotated[str, _column("lyrics")] = "lyrics",
    file: Annotated[str, _column("audio files")] = "file",
    extractor: Annotated[
        list[str] | None,
        typer.Option(
            help="Also describe the audio as the main study does, such as with whisper or mfcc.",
            metavar="KIND",
        ),
    ] = None,
    splits: Annotated[int, typer.Option(min=2, max=MOST_SPLITS)] = _PROTOCOL.splits,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = _PROTOCOL.seed,
) -> None:
    """Test whether the popularity of a catalogue's titles can be learnt, and score new songs."""
    from memorability.hits.command import run

    dataset = CatalogueSpec(
        table=tuple(map(str, catalogue)),
        lower_is_better=lower_is_better,
        features=_items(features),
        **{role: context.params[role] for role in ROLES},
    )
    extractors = {kind: _options(kind) for kind in _items(extractor)}
    folder = out or Path(f"{catalogue[0].stem}_hits")
    print(*run(dataset, Protocol(splits=splits, seed=seed), folder, extractors, score), sep="\n")


def _items(given: list[str] | None) -> tuple[str, ...]:
    return tuple(item.strip() for one in given or () for item in one.split(",") if item.strip())


def _options(kind: str) -> Options:
    """An extractor with its default options. One that needs any is set up in params.yaml."""
    kinds = [name for name, schema in SCHEMAS.items() if _needs_no_option(schema)]
    if kind not in kinds:
        raise typer.BadParameter(f"choose from {', '.join(kinds)}", param_hint="--extractor")
    return SCHEMAS[kind](kind=kind)


def _needs_no_option(schema: type[Options]) -> bool:
    return all(name == "kind" or not one.is_required() for name, one in schema.model_fields.items())
