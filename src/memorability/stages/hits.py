"""Hit Song Science: download a data set, describe its audio, run the protocol, and report."""

from pathlib import Path

from memorability.core.downloads.assets import Asset, fetch
from memorability.core.progress import progress
from memorability.features.extraction.table import FeatureTable
from memorability.hits.catalogue import load_catalogue
from memorability.study.params.features import Options
from memorability.study.params.hits import CatalogueSpec, HitsParams, Protocol


def download(*, assets: list[Asset]) -> None:
    for asset in progress(assets, "downloads"):
        fetch(asset)


def describe(*, features: Path, dataset: CatalogueSpec, options: Options | None = None) -> None:
    from memorability.hits.audio import audio_table
    from memorability.hits.experiment import sets_and_groups

    catalogue = load_catalogue(dataset)
    sets_and_groups(catalogue, {})  # too small a catalogue is refused at once
    audio_table(catalogue, options).write(features)


def fit(
    *, scores: list[Path], dataset: CatalogueSpec, protocol: Protocol, tables: dict[str, Path]
) -> None:
    from memorability.hits import experiment

    stored = {name: FeatureTable.read(path) for name, path in tables.items()}
    experiment.fit(load_catalogue(dataset), stored, protocol).write(scores[0].parent)


def report(*, hits: HitsParams, parts: dict[str, list[str]]) -> None:
    from memorability.hits.report.page import write_report

    for name, dataset in hits.datasets.items():
        own = {one: parts[one] for one in dataset.extractors}
        write_report(name, dataset, hits, Path("results/hits", name), own)
