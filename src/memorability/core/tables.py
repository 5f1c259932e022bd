"""The tables that we write: CSV for programs, and Markdown and LaTeX for people."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from memorability.core.files import write_text
from memorability.core.names import guard, unguard

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these two would belong to the line break before it.
    "[": "{[}",
    "*": "{*}",
}


def to_csv(frame: pd.DataFrame) -> str:
    """CSV with no cell that a spreadsheet would run, and numbers to eight digits."""
    guarded = frame.copy()
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = frame[column].map(
            lambda cell: guard(cell) if isinstance(cell, str) else cell
        )
    guarded.columns = [guard(str(name)) for name in frame.columns]
    return guarded.to_csv(index=False, float_format="%.8g", lineterminator="\n")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    write_text(path, to_csv(frame))


def read_csv(path: Path, *, text: tuple[str, ...] = ("clip_id",)) -> pd.DataFrame:
    """Read what `write_csv` wrote. The `text` columns stay text, even 00123 or NA."""
    return pd.read_csv(
        path, converters=dict.fromkeys(text, unguard), keep_default_na=False, na_values=[""]
    )


def write_table(stem: Path, table: pd.DataFrame, *, decimals: int = 4) -> None:
    """Write `stem` with the suffixes .csv, .md and .tex."""
    write_csv(Path(f"{stem}.csv"), table)
    write_text(Path(f"{stem}.md"), to_markdown(table, decimals=decimals))
    write_text(Path(f"{stem}.tex"), to_latex(table, decimals=decimals))


def escape_markdown(text: str) -> str:
    """Text that stays text. An underscore inside a word means nothing to Markdown."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def to_markdown(table: pd.DataFrame, *, decimals: int = 4) -> str:
    header, *body = ([escape_markdown(cell) for cell in row] for row in _cells(table, decimals))
    rule = ["---:" if numeric else "---" for numeric in _numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def to_latex(table: pd.DataFrame, *, decimals: int = 4) -> str:
    """A `tabular` that needs the booktabs package."""
    header, *body = (
        " & ".join(map(_escape_latex, row)) + r" \\" for row in _cells(table, decimals)
    )
    alignment = "".join("r" if numeric else "l" for numeric in _numeric(table))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _escape_latex(text: str) -> str:
    """Two hyphens, as in some YouTube ids, would be set as a dash."""
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(str.maketrans(_LATEX)))


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]


def _cells(table: pd.DataFrame, decimals: int) -> Iterable[list[str]]:
    yield [str(name) for name in table.columns]
    for row in table.itertuples(index=False):
        yield [
            ""
            if pd.isna(cell)
            else f"{cell:z.{decimals}f}"
            if pd.api.types.is_float(cell)
            else str(cell)
            for cell in row
        ]
