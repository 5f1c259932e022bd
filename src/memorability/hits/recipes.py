"""What decides the tracked results of a data set, and what they download. Quick to import."""

from memorability.core.downloads.assets import Asset, registry, released_clip
from memorability.core.receipts import Recipe
from memorability.errors import InputError
from memorability.features.extraction.recipes import asset_checksums, rows_recipe
from memorability.hits.names import extracted_table
from memorability.hits.sheet import audio_files, viewed_clips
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


def has_audio(dataset: CatalogueSpec) -> bool:
    return dataset.source == "ytmm" or bool(_own_audio(dataset))


def downloads(dataset: CatalogueSpec, step: str) -> list[Asset]:
    if step == "audio":
        clips = viewed_clips(dataset) if dataset.source == "ytmm" else []
        return [released_clip(clip.id, clip.sha256) for clip in clips]
    return [registry()[name] for name in dataset.assets]


def audio_recipe(dataset: CatalogueSpec) -> Recipe:
    audio = _own_audio(dataset)
    return Recipe(
        settings={
            "titles": [(one.name, one.sha256) for one in downloads(dataset, "audio")],
            "columns": [dataset.id, dataset.file],
        },
        modules=["hits.steps.audio.write_audio_features", dataset.module],
        files=[*_own_table(dataset), *audio],
        may_be_absent=audio,
    )


def extract_recipe(dataset: CatalogueSpec, options: Options) -> Recipe:
    audio, rows = audio_recipe(dataset), rows_recipe(options, "pedalboard")
    return Recipe(
        settings={**audio.settings, **rows.settings},
        modules=["hits.steps.audio.write_extracted", dataset.module, *rows.modules],
        files=[*audio.files, *rows.files],
        may_be_absent=[*audio.may_be_absent, *rows.may_be_absent],
    )


def extracted_tables(name: str, dataset: CatalogueSpec) -> dict[str, str]:
    """Each extractor's table. YTMM's titles are the study's clips, so it reads the study's."""
    if dataset.source == "ytmm":
        return {one: f"results/features/{one}.parquet" for one in dataset.extractors}
    return {one: f"results/hits/{name}/{extracted_table(one)}" for one in dataset.extractors}


def fit_recipe(hits: HitsParams, dataset: CatalogueSpec, features: list[str]) -> Recipe:
    views = [clip.views for clip in viewed_clips(dataset)] if dataset.source == "ytmm" else []
    return Recipe(
        settings={
            "settings": [
                hits.model_dump(exclude={"datasets"}),
                dataset.model_dump(exclude={"table", "trials"}, exclude_defaults=True),
            ],
            "data": [asset_checksums(dataset.assets), views],
        },
        modules=["hits.steps.fit", dataset.module],
        files=[*_own_table(dataset), *features],
    )


def _own_table(dataset: CatalogueSpec) -> list[str]:
    return dataset.tables if dataset.source == "catalogue" else []


def _own_audio(dataset: CatalogueSpec) -> list[str]:
    return audio_files(dataset) if dataset.source == "catalogue" else []
