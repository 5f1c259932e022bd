"""Store a table of features that the user computed, as the models read it."""

from pathlib import Path

from memorability.features.table import read
from memorability.study.inputs import study_entries
from memorability.study.params.features import TableOptions
from memorability.study.params.study import Data


def store(*, table: Path, options: TableOptions, data: Data) -> None:
    read(options, sorted(entry.clip_id for entry in study_entries(data))).write(table)
