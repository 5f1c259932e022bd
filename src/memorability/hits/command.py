"""What `memorability hits` does: all steps for one catalogue, and the scores of new songs."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from memorability.core.checksums import checksums
from memorability.core.code_digest import code_digest
from memorability.core.files import digest, sha256
from memorability.core.guard import Guard
from memorability.core.tables import write_csv
from memorability.errors import InputError
from memorability.hits import names
from memorability.hits.catalogue import Catalogue, load_catalogue
from memorability.hits.feature_sets import musical_sets, read_audio
from memorability.hits.halvings import check_size
from memorability.hits.report.results import HitScores
from memorability.hits.sources.own_table import load_new
from memorability.hits.steps.fit import write_scores
from memorability.hits.steps.report import write_report
from memorability.hits.steps.score import score_new
from memorability.study.params.features import Options
from memorability.study.params.hits import CatalogueSpec, Protocol

RECORD = ".hits.json"
_RESULTS = (*names.FIT_FILES, *names.REPORT_FILES)


def run(
    dataset: CatalogueSpec,
    protocol: Protocol,
    out: Path,
    extractors: Mapping[str, Options],
    new_file: Path | None,
) -> tuple[HitScores, pd.DataFrame | None]:
    """The results, and the new songs' scores. A test that the folder holds is not run again."""
    files = list(map(Path, dataset.tables))
    name = " and ".join(file.stem for file in files)
    catalogue = load_catalogue(dataset)
    if catalogue.recordings:
        check_size(catalogue)
    new = _new_titles(dataset, catalogue, new_file) if new_file else None
    outputs = [*_RESULTS, *map(names.extracted_table, extractors)]
    outputs += [names.AUDIO_FEATURES] * bool(catalogue.recordings) + [names.SCORED] * bool(new)
    guard, inputs = Guard(out, RECORD), list(filter(None, [*files, new_file]))
    guard.check(outputs, inputs)
    with TemporaryDirectory() as scratch:
        staging = Path(scratch)
        # A bad file among the new songs should not wait for the long part.
        new_tables = _describe(new, extractors, staging / "new") if new and new.recordings else {}
        tables = _describe(catalogue, extractors, staging)
        described = checksums(map(str, sorted(staging.glob("*.parquet"))))
        settings = dataset.model_dump(exclude={"table"}), protocol.model_dump()
        code = code_digest(["hits.command"], skip=())
        recipe = digest(name, list(map(sha256, files)), list(described.values()), settings, code)
        if guard.notes.get("recipe") == recipe and all(map(guard.is_ours, _RESULTS)):
            for result in _RESULTS:
                shutil.copyfile(out / result, staging / result)
        else:
            write_scores(catalogue, protocol, staging, tables)
            parts = {kind: options.components() for kind, options in extractors.items()}
            write_report(name, dataset, protocol, staging, parts)
            guard.publish(_files_of(staging), spare=inputs, recipe=recipe)
        scored = None
        if new:
            known = musical_sets(catalogue, read_audio(staging, catalogue), tables)
            sets = musical_sets(new, read_audio(staging / "new", new), new_tables)
            scored = score_new(catalogue, known, new, sets, out, protocol.seed)
            write_csv(staging / names.SCORED, scored)
        guard.publish(_files_of(staging), spare=inputs, recipe=recipe)
    return HitScores.read(out), scored


def _files_of(folder: Path) -> dict[str, Path]:
    return {file.name: file for file in folder.iterdir() if file.is_file()}


def _new_titles(dataset: CatalogueSpec, catalogue: Catalogue, path: Path) -> Catalogue:
    if names.HIT not in catalogue.labels or (
        catalogue.supplied is None and not catalogue.recordings
    ):
        raise InputError(
            f"{catalogue.name}: --score needs its popularity, and its features or audio. Name the "
            f"columns with --popularity, and --features or --file.{catalogue.columns_hint}"
        )
    return load_new(dataset.model_copy(update={"table": str(path)}), catalogue)


def _describe(
    catalogue: Catalogue, extractors: Mapping[str, Options], folder: Path
) -> dict[str, Path]:
    """Write the tables of a catalogue's audio, and give the path of each extractor's."""
    tables = {name: folder / names.extracted_table(name) for name in extractors}
    if catalogue.recordings or extractors:
        from memorability.hits.steps.audio import write_audio_features, write_extracted

        write_audio_features(catalogue, folder)
        for name, options in extractors.items():
            write_extracted(catalogue, options, tables[name])
    return tables
