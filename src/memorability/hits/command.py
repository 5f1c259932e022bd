"""What `memorability hits` does: all steps for one catalogue, and the scores of new songs."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from memorability.core.checksums import checksum, checksums
from memorability.core.code_digest import code_digest
from memorability.core.files import digest
from memorability.core.guard import Guard
from memorability.core.tables import write_csv
from memorability.hits import own_table
from memorability.hits.catalogue import Catalogue
from memorability.hits.experiment import fit, sets_and_groups
from memorability.hits.feature_sets import Tables, musical_sets
from memorability.hits.names import AUDIO, EXTRACTED, FIT_FILES, REPORT_FILES, SCORED
from memorability.hits.new_songs import score_new
from memorability.hits.report import verdict
from memorability.hits.report.page import write_report
from memorability.hits.results import HitScores
from memorability.study.params.features import Options
from memorability.study.params.hits import CatalogueSpec, Protocol

RECORD = ".hits.json"
_RESULTS = (*FIT_FILES, *REPORT_FILES)


def run(
    dataset: CatalogueSpec,
    protocol: Protocol,
    out: Path,
    extractors: Mapping[str, Options],
    new_file: Path | None,
) -> list[str]:
    """The lines to print. A test that the folder holds is not run again."""
    name = " and ".join(Path(file).stem for file in dataset.tables)
    catalogue = own_table.load(dataset)
    wanted: dict[str, Options | None] = {EXTRACTED + kind: one for kind, one in extractors.items()}
    if catalogue.sounds:
        sets_and_groups(catalogue, {})  # too small a catalogue is refused before its audio is read
        wanted = {AUDIO: None} | wanted
    new = own_table.load_new(new_file, dataset, catalogue) if new_file else None
    guard, inputs = Guard(out, RECORD), [Path(one) for one in [*dataset.tables, new_file] if one]
    guard.check([*_RESULTS, *map("{}.parquet".format, wanted), *[SCORED] * bool(new)], inputs)
    # A bad file among the new songs should not wait for the long part.
    new_tables = _described(new, wanted) if new and new.sounds else {}
    tables = _described(catalogue, wanted)
    with TemporaryDirectory() as scratch:
        draft = Path(scratch)
        for kind, table in tables.items():
            table.write(draft / f"{kind}.parquet")
        data = [*checksums(dataset.tables).values(), checksum(draft)]
        code = code_digest(["hits.command"], skip=())
        recipe = digest(name, data, dataset.model_dump(exclude={"table"}), protocol, code)
        if guard.notes.get("recipe") != recipe or not all(map(guard.is_ours, _RESULTS)):
            fit(catalogue, tables, protocol).write(draft)
            parts = {kind: options.components() for kind, options in extractors.items()}
            write_report(name, dataset, protocol, draft, parts)
            guard.publish(_files_of(draft), spare=inputs, recipe=recipe)
        results = HitScores.read(out)
        lines = [*verdict.short(results), *verdict.findings(results)]
        lines.append(f"Tables and figures: {out / 'README.md'}")
        if new:
            known, sets = musical_sets(catalogue, tables), musical_sets(new, new_tables)
            scored = score_new(catalogue, known, new, sets, results, protocol.seed)
            write_csv(draft / SCORED, scored)
            lines += [*verdict.on_scores(scored), *new.notes, f"Scores: {out / SCORED}"]
        kept = {file: out / file for file in _RESULTS}
        guard.publish(kept | _files_of(draft), spare=inputs, recipe=recipe)
    return lines


def _files_of(folder: Path) -> dict[str, Path]:
    return {file.name: file for file in folder.iterdir()}


def _described(catalogue: Catalogue, wanted: Mapping[str, Options | None]) -> Tables:
    if not wanted:
        return {}
    from memorability.hits.audio import audio_table

    return {name: audio_table(catalogue, options) for name, options in wanted.items()}
