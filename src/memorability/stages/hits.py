"""Hit Song Science: download a data set, describe its audio, run the protocol, and report."""

from pathlib import Path

from memorability.core.downloads.assets import Asset, fetch
from memorability.core.progress import progress
from memorability.hits.catalogue import load_catalogue
from memorability.study.params.features import Options
from memorability.study.params.hits import CatalogueSpec, Protocol


def download(*, assets: list[Asset]) -> None:
    for asset in progress(assets, "downloads"):
        fetch(asset)


def describe(*, features: Path, dataset: CatalogueSpec) -> None:
    from memorability.hits.halvings import check_size
    from memorability.hits.steps.audio import write_audio_features

    catalogue = load_catalogue(dataset)
    check_size(catalogue)
    write_audio_features(catalogue, features.parent)


def extract(*, features: Path, dataset: CatalogueSpec, options: Options) -> None:
    from memorability.hits.steps.audio import write_extracted

    write_extracted(load_catalogue(dataset), options, features)


def fit(
    *,
    scores: list[Path],
    dataset: CatalogueSpec,
    protocol: Protocol,
    tables: dict[str, Path],
) -> None:
    from memorability.hits.steps.fit import write_scores

    write_scores(load_catalogue(dataset), protocol, scores[0].parent, tables)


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
