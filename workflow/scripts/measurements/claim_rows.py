"""A row of the table of claims: one kind of claim, held against one simulated truth."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from memorability.core.tables import write_csv


@dataclass(frozen=True)
class Row:
    """`n` counts clips, titles or listeners. A measure that does not apply is None.

    `withheld` is the share of runs that gave no figure. `width` is the intervals' mean width over
    the central 95% range of the estimates. `stated` is a mean chance, or a range's level.
    """

    claim: str
    case: str
    n: int
    groups: int | None
    runs: int
    withheld: float | None = None
    coverage: float | None = None
    width: float | None = None
    false_positives: float | None = None
    power: float | None = None
    stated: float | None = None
    came_true: float | None = None


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    write_csv(path, pd.DataFrame(list(rows)).astype({"groups": "Int64"}).round(3))
