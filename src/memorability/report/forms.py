"""A table's forms for people: on the results page, and in one column of a paper."""

from collections.abc import Iterable
from string import ascii_lowercase
from typing import NamedTuple

import pandas as pd

from memorability.core.tables import Noted


class Forms(NamedTuple):
    """What a table's function returns if its CSV file is not for people too."""

    data: pd.DataFrame
    shown: pd.DataFrame
    printed: Noted | None = None


def with_footnotes(table: pd.DataFrame) -> Noted:
    """A table whose long `components` cells become letters, spelt out below it."""
    if "components" not in table:
        return Noted(table)
    components = table["components"].mask(table["components"] == "")
    parts = list(components.dropna().unique())
    if len(parts) == 1 and components.notna().all():
        return Noted(table.drop(columns="components"), [f"Parts: {parts[0]}."])
    letters = {part: ascii_lowercase[i % 26] * (1 + i // 26) for i, part in enumerate(parts)}
    short = table.assign(components=components.map(letters)).rename(columns={"components": "parts"})
    return Noted(short, [f"({letter}) {part}" for part, letter in letters.items()])


def marked(labels: pd.Series, stand_ins: Iterable[list[str]]) -> tuple[pd.Series, list[str]]:
    """A dagger on each label with stand-ins, and the note that names them."""
    parts = pd.Series(list(stand_ins), labels.index)
    named = "; ".join(parts.explode().dropna().unique())
    return labels.mask(parts.map(bool), labels + "†"), [f"† {named}."] * bool(named)
