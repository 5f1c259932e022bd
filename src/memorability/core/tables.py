"""The tables that we write: CSV for programs, and Markdown and LaTeX for people."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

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
# In LaTeX's default font, which is a wide one. Other characters are as wide as a digit, or less.
_WIDTHS_EM = (
    dict.fromkeys(" .,il", 0.31) | dict.fromkeys("()rt", 0.4) | dict.fromkeys("-%MRmE", 0.82)
)


class Noted(NamedTuple):
    """A table as people read it, with the sentences that stand below it."""

    table: pd.DataFrame
    notes: Sequence[str] = ()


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


def write_table(
    stem: Path,
    table: pd.DataFrame,
    *,
    shown: Noted | None = None,
    printed: Noted | None = None,
    decimals: int = 4,
) -> None:
    """Write .csv, .md and .tex. People get `shown`, and one column of a paper gets `printed`."""
    shown = shown or Noted(table)
    notes = bullets(shown.notes)
    markdown = to_markdown(shown.table, decimals=decimals) + (notes and f"\n{notes}")
    latex = to_latex(*printed or shown, decimals=decimals, one_column=bool(printed))
    write_csv(Path(f"{stem}.csv"), table)
    write_text(Path(f"{stem}.md"), markdown)
    write_text(Path(f"{stem}.tex"), latex)


def number(value: float, decimals: int = 2, sign: str = "") -> str:
    return "" if pd.isna(value) else f"{value:{sign}z.{decimals}f}"


def ranged(value: float, low: float, high: float, decimals: int = 3, sign: str = "") -> str:
    """A value with its interval. Only a lack of groups leaves a value without one."""
    middle, *ends = (number(one, decimals, sign) for one in (value, low, high))
    return middle and f"{middle} ({' to '.join(ends) if all(ends) else 'too few groups'})"


def narrow(value: float, low: float, high: float) -> str:
    """A correlation with its interval, as short as a paper's column needs it."""
    return number(value) + (f" ({number(low)}, {number(high)})" if pd.notna(low) else "")


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else number(p_value, 3)


def escape_markdown(text: str) -> str:
    """Text that stays text. An underscore inside a word means nothing to Markdown."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def bullets(sentences: Iterable[str]) -> str:
    return "".join(f"- {escape_markdown(sentence)}\n" for sentence in sentences)


def to_markdown(table: pd.DataFrame, *, decimals: int = 4) -> str:
    header, *body = ([escape_markdown(cell) for cell in row] for row in _cells(table, decimals))
    rule = ["---:" if numeric else "---" for numeric in _numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def to_latex(
    table: pd.DataFrame, notes: Sequence[str] = (), *, decimals: int = 4, one_column: bool = False
) -> str:
    """A `tabular` that needs the booktabs package. A named index heads blocks of rows.

    For `one_column`, the first column wraps in the width that the others leave of the line.
    """
    cells = list(_cells(table, decimals))
    header, *rows = (" & ".join(map(_escape_latex, row)) + r" \\" for row in cells)
    alignment, opening = "".join("r" if one else "l" for one in _numeric(table)), ""
    if one_column:
        widths = [max(map(_width_em, column)) for column in zip(*cells, strict=True)][1:]
        taken_em = sum(width + 0.8 for width in widths)
        alignment = rf"@{{}}p{{\dimexpr\linewidth-{taken_em:.1f}em}}{'r' * len(widths)}@{{}}"
        opening = r"\begingroup\footnotesize\setlength{\tabcolsep}{0.4em}\noindent" + "\n"
        rows = [rf"\raggedright\hangindent=1em {row}" for row in rows]
    body = [] if table.index.name else [r"\midrule", *rows]
    for name in table.index.unique() if table.index.name else ():
        heading = rf"\raggedright\itshape {_escape_latex(name)}"
        body += [r"\midrule", rf"\multicolumn{{{table.shape[1]}}}{{@{{}}p{{\linewidth}}@{{}}}}"]
        body += [rf"{{{heading}}} \\", *compress(rows, table.index == name)]
    lines = [rf"{opening}\begin{{tabular}}{{{alignment}}}", r"\toprule", header, *body]
    lines += [r"\bottomrule", r"\end{tabular}"]
    lines += [rf"\par{{\scriptsize\raggedright {_escape_latex(note)}\par}}" for note in notes]
    return "\n".join([*lines, *[r"\par\endgroup"] * one_column, ""])


def _width_em(text: str) -> float:
    return sum(_WIDTHS_EM.get(character, 0.51) for character in text)


def _escape_latex(text: str) -> str:
    """Two hyphens, as in some YouTube ids, would be set as a dash, and a minus as a hyphen."""
    text = " ".join(text.split()).translate(str.maketrans(_LATEX))
    return re.sub(r"(?<![^ (])-(?=\d+\.\d)", "$-$", re.sub("-(?=-)", "-{}", text))


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]


def _cells(table: pd.DataFrame, decimals: int) -> Iterable[list[str]]:
    yield [str(name) for name in table.columns]
    for row in table.itertuples(index=False):
        yield [
            number(cell, decimals) if pd.isna(cell) or pd.api.types.is_float(cell) else str(cell)
            for cell in row
        ]
