"""The file of proposed excerpts, which the user may edit.

It lies beside the manifest. A row whose `start_s` or `end_s` differs from the proposal is the
user's choice: it is used from then on, and never overwritten. Columns of the user's are kept.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memorability.core.files import write_text
from memorability.core.names import guard
from memorability.errors import InputError
from memorability.study.manifest import Entry
from memorability.study.tables.reader import read_table
from memorability.study.tables.times import Times, excerpt_times

COLUMNS = ("clip_id", "start_s", "end_s", "proposed_start_s", "proposed_end_s")


class _Excerpt(NamedTuple):
    """`own` holds the cells of the columns that the user added."""

    chosen: Times
    proposed: Times
    own: dict[str, str]


def excerpts_file(manifest: Path) -> Path:
    return manifest.with_name(f"{manifest.stem}.excerpts.csv")


def edited_times(manifest: Path) -> dict[str, Times]:
    return {clip: row.chosen for clip, row in _read(manifest).items() if row.chosen != row.proposed}


def with_edits(entries: Sequence[Entry], manifest: Path) -> list[Entry]:
    """The entries, with the user's edits of proposed excerpts where they give no times."""
    edits = edited_times(manifest)
    # A spreadsheet saves the id 00123 as 123, and that edit would be lost without a word.
    if unknown := edits.keys() - {entry.clip_id for entry in entries}:
        raise InputError(
            f"{excerpts_file(manifest)}: the edited clip {min(unknown)!r} is not in {manifest}; "
            "type its id again as text, or delete its row"
        )
    edited = f", as edited in {excerpts_file(manifest).name}"
    return [
        replace(entry, place=entry.place + edited, start_s=edit[0], end_s=edit[1])
        if entry.start_s is None and (edit := edits.get(entry.clip_id))
        else entry
        for entry in entries
    ]


def write_proposals(manifest: Path, proposals: Mapping[str, Times]) -> None:
    rows = _read(manifest)
    blank = {column: "" for row in rows.values() for column in row.own}
    updated = dict(rows)
    for clip, times in proposals.items():
        before = rows.get(clip, _Excerpt(times, times, blank))
        if before.chosen == before.proposed:
            updated[clip] = _Excerpt(times, times, before.own)
    if updated != rows:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*COLUMNS, *blank])
        writer.writerows(
            [guard(clip), *row.chosen, *row.proposed, *row.own.values()]
            for clip, row in updated.items()
        )
        write_text(excerpts_file(manifest), text.getvalue())


def _read(manifest: Path) -> dict[str, _Excerpt]:
    if not excerpts_file(manifest).exists():
        return {}
    table = read_table(excerpts_file(manifest), one_of=["clip_id"], may_be_empty=True)
    ids, chosen = table.names("clip_id", required=True), excerpt_times(table)
    table.refuse(ids.duplicated(), "clip_id", "is there twice")
    proposals = zip(*(table.seconds(name, required=True) for name in COLUMNS[3:]), strict=True)
    own = table.cells.drop(columns=list(COLUMNS), errors="ignore").T.to_dict()
    return {
        clip: _Excerpt(chosen.get(row, proposed), proposed, own[row])
        for row, clip, proposed in zip(ids.index, ids, proposals, strict=True)
    }
