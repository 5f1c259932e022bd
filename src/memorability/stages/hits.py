"""Hit Song Science: download a data set, describe its audio, run the protocol, and report."""

from pathlib import Path

from memorability.core.downloads.assets import Asset, fetch
from memorability.core.progress import progress
from memorability.core.receipts import Recipe, sign
from memorability.hits.catalogue import load_catalogue
from memorability.study.params.features import Options
from memorability.study.params.hits import CatalogueSpec, Protocol


def download(*, assets: list[Asset]) -> None:
    for asset in progress(assets, "downloads"):
        fetch(asset)


def describe(*, features: Path, receipt: Path, dataset: CatalogueSpec, recipe: Recipe) -> None:
    from memorability.hits.halvings import check_size
    from memorability.hits.steps.audio import write_audio_features

    state = recipe.state()
    catalogue = load_catalogue(dataset)
    check_size(catalogue)
    write_audio_features(catalogue, features.parent)
    sign(receipt, state, [features])


def extract(
    *, features: Path, receipt: Path, dataset: CatalogueSpec, options: Options, recipe: Recipe
) -> None:
    from memorability.hits.steps.audio import write_extracted

    state = recipe.state()
    write_extracted(load_catalogue(dataset), options, features)
    sign(receipt, state, [features])


def fit(
    *,
    scores: list[Path],
    receipt: Path,
    dataset: CatalogueSpec,
    protocol: Protocol,
    tables: dict[str, Path],
    recipe: Recipe,
) -> None:
    from memorability.hits.steps.fit import write_scores

    state = recipe.state()
    write_scores(load_catalogue(dataset), protocol, receipt.parent, tables)
    sign(receipt, state, scores)


def report(
    *,
    folders: dict[str, Path],
    datasets: dict[str, CatalogueSpec],
    protocol: Protocol,
    parts: dict[str, list[str]],
) -> None:
    from memorability.hits.steps.report import write_report

    for name, dataset in datasets.items():
        own = {one: parts[one] for one in dataset.extractors}
        write_report(name, dataset, protocol, folders[name], own)
