"""Describe a catalogue's audio with an extractor of the main study."""

from functools import cache
from pathlib import Path

from memorability.core.code_digest import code_digest
from memorability.core.files import digest
from memorability.features import table
from memorability.features.extraction.cache import RowCache
from memorability.features.extraction.recipes import rows_recipe
from memorability.features.extraction.tracks import describe_track
from memorability.hits.catalogue import Catalogue
from memorability.hits.steps.rows import CACHE, fill, recordings_of
from memorability.study.params.features import Options, TableOptions


def write_extracted(catalogue: Catalogue, options: Options, path: Path) -> None:
    """A feature table with each title's mean over its 5 s windows."""
    if isinstance(options, TableOptions):
        table.write(options, list(dict.fromkeys(one.id for one in recordings_of(catalogue))), path)
        return
    recipe = rows_recipe(options, "pedalboard").state(), code_digest(["features.extraction.tracks"])
    rows = RowCache(CACHE / options.kind, digest(recipe))
    extractor = cache(options.load)

    def store(title: str, checksum: str, file: Path) -> None:
        rows.store(title, checksum, describe_track(extractor(), title, file))

    # An extractor need not be safe in threads, and an encoder uses all cores by itself.
    rows.merge(fill(catalogue, [rows], store, at_once=1), path)
