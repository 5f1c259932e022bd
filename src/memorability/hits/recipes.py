"""What decides the tracked results of a data set, and what they download."""

from functools import cache
from pathlib import Path

from memorability.core.checksums import checksum
from memorability.core.downloads.assets import Asset, registry, released_clip
from memorability.core.receipts import Recipe
from memorability.errors import InputError
from memorability.features.extraction.recipes import asset_checksums, rows_recipe
from memorability.hits.names import AUDIO, EXTRACTED
from memorability.hits.sheet import find_columns, read_catalogue
from memorability.study.manifest import Entry, read_manifest
from memorability.study.params.features import Options
from memorability.study.params.hits import CatalogueSpec, HitsParams
from memorability.study.params.study import Params


def chosen_extractors(params: Params) -> dict[str, Options]:
    """The entries of `features` that any data set takes as a feature set."""
    names = [name for one in params.hits.datasets.values() for name in one.extractors]
    if unknown := [name for name in names if name not in params.features]:
        raise InputError(
            f"params.yaml: hits.datasets names the extractor {unknown[0]}, which is not among "
            f"the features: {', '.join(params.features)}"
        )
    return {name: params.features[name] for name in names}


def viewed_clips(dataset: CatalogueSpec) -> dict[Asset, Entry]:
    """YTMM's released clips and their rows, in order of id. Any other source has none."""
    if dataset.source != "ytmm":
        return {}
    return _viewed_clips(path := Path(dataset.tables[0]), checksum(path))


@cache
def _viewed_clips(manifest: Path, _content: str | None) -> dict[Asset, Entry]:
    clips = {}
    for entry in sorted(read_manifest(manifest), key=lambda entry: entry.clip_id):
        if entry.views is None or entry.clip_sha256 is None:
            raise InputError(f"{entry.place}: the source ytmm needs views and a clip_sha256")
        clips[released_clip(entry.clip_id, entry.clip_sha256)] = entry
    return clips


def has_audio(dataset: CatalogueSpec) -> bool:
    return dataset.source == "ytmm" or bool(_own_audio(dataset))


def downloads(dataset: CatalogueSpec, step: str) -> list[Asset]:
    assets = [registry()[name] for name in dataset.assets]
    return list(viewed_clips(dataset)) if step == "audio" else assets


def audio_recipe(dataset: CatalogueSpec, options: Options | None = None) -> Recipe:
    """That of the generic and specific sets, or with `options` that of an extractor's table."""
    rows = rows_recipe(options, "pedalboard") if options else Recipe({})
    titles, audio = [(one.name, one.sha256) for one in viewed_clips(dataset)], _own_audio(dataset)
    return Recipe(
        settings={"titles": titles, "columns": [dataset.id, dataset.file], **rows.settings},
        modules=["hits.audio", dataset.loader, *rows.modules],
        files=[*_own_tables(dataset), *audio, *rows.files],
        may_be_absent=[*audio, *rows.may_be_absent],
    )


def fit_recipe(hits: HitsParams, dataset: CatalogueSpec, tables: list[str]) -> Recipe:
    keys = dataset.model_dump(exclude={"table", "trials"}, exclude_defaults=True)
    views = [entry.views for entry in viewed_clips(dataset).values()]
    return Recipe(
        settings={
            "settings": [hits.model_dump(exclude={"datasets"}), keys],
            "data": [asset_checksums(dataset.assets), views],
        },
        modules=["stages.hits.fit", dataset.loader],
        files=[*_own_tables(dataset), *tables],
    )


def feature_files(name: str, dataset: CatalogueSpec) -> dict[str, str]:
    """The tables of a data set's audio. YTMM's titles are the study's clips, and share theirs."""
    own = f"results/hits/{name}/"
    start = "results/features/" if dataset.source == "ytmm" else own + EXTRACTED
    files = {AUDIO: f"{own}{AUDIO}.parquet"} if has_audio(dataset) else {}
    return files | {EXTRACTED + one: f"{start}{one}.parquet" for one in dataset.extractors}


def _own_tables(dataset: CatalogueSpec) -> list[str]:
    return dataset.tables if dataset.source == "catalogue" else []


def _own_audio(dataset: CatalogueSpec) -> list[str]:
    if dataset.source != "catalogue":
        return []
    column = find_columns(table := read_catalogue(dataset), dataset).get("file")
    return list(map(str, table.files(column, required=True))) if column else []
