"""What a column of a user's table holds, judged from all its cells at once."""

import re
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from memorability.core.names import on_disk, plain_name, unguard
from memorability.errors import InputError
from memorability.study.credits import name_key

# #NAME?, #DIV/0!, #N/A and their like, in any language.
_ERROR = r"#[\xa1\xbf]?[^\Wa-z\d]{3,}(?:/0)?[?!]|#\w/\w|#NV|#BRAK|#YOK|Err:5\d\d"
_MISSING = re.compile(
    rf"{_ERROR}|(?i:n[./]?a\.?|na[nt]|<na>|null|none|missing|\\n|\.[a-z]|[-\u2013\u2014.?]*)"
)
_LIKE_A_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,:eE+ %-]*")
_NO_ANSWER = [sign * code for code in (99, 999, 9999) for sign in (1, -1)]
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "ja", "oui"], "1")
_FLAGS |= dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non"], "0")
_COUNT = "a whole number of 0 or more"
# A minus sign, and the full-width characters of an East Asian keyboard.
_TO_ASCII = {0x2212: "-"} | {0xFEE0 + code: chr(code) for code in range(33, 127)}
_OTHER_MARK = {".": ",", ",": "."}
# By decimal mark. The other mark may stand between thousands, also as India groups them.
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{other}]\d{{2,3}})*[{other}]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}
# Only digits and points, and any point shown to be a decimal one by some cell.
_PLAIN = re.compile(r"(?s)[-+\deE\n]*|(?=.*?(?:\b0\.|\.(?!\d{3}\b)))[-+.\deE\n]*")


@dataclass(frozen=True)
class Table:
    """`cells` is text, indexed by the rows' numbers in a spreadsheet.

    An absent column is read as empty. `notes` gathers what was passed over or recoded.
    """

    path: Path
    delimiter: str
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, path: Path, delimiter: str, header: list[str], rows: Mapping[int, Any]) -> Self:
        cells = pd.DataFrame(list(rows.values()), list(rows), header, dtype=object)
        fences = cells.index[cells.iloc[:, 0].str.startswith("```")]
        cells = cells.drop(fences).drop(columns="", errors="ignore")
        extra = cells.index[: _extra_headers(cells.head(20).to_numpy())]
        notes = [f"{path}, row {row} is part of the header." for row in extra]
        notes += [f"{path}, row {row} is a closing line, not a clip." for row in fences]
        return cls(path, delimiter, cells.drop(extra), notes)

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def columns(self) -> list[str]:
        return list(self.cells)

    def take(self, rows: Any) -> Self:
        return replace(self, cells=self.cells.loc[rows])

    def place(self, row: Any) -> str:
        """A table joined from several files is indexed by these places."""
        return row if isinstance(row, str) else f"{self.path}, row {row}"

    def error(self, row: Any, cause: str) -> InputError:
        return InputError(f"{self.place(row)}: {cause}")

    def refuse(self, bad: pd.Series, column: str, cause: str) -> None:
        """Name the first bad row and its cell, if there is one."""
        if bad.any():
            cell = self._column(column)[row := bad.idxmax()]
            raise self.error(row, f"{column} {cell!r} {cause}" if cell else f"{column} is empty")

    def missing(self, column: str) -> pd.Series:
        return _matches(self._column(column), _MISSING)

    def text(self, column: str, *, required: bool = False) -> pd.Series:
        """Empty where a spreadsheet shows an error, unless the cell is required."""
        cells = self._column(column, required)
        lost = _matches(cells, _ERROR)
        if required:
            self.refuse(lost | (cells == ""), column, "is a spreadsheet's error; type it as text")
        return cells.mask(lost, "").map(unguard).astype(object)

    def names(self, column: str, *, required: bool = False) -> pd.Series:
        """Cells that are compared with others, such as ids. NA is a name like any other."""
        cells = self.text(column, required=required)
        return cells.map({cell: plain_name(cell) for cell in cells.unique()}).astype(object)

    def files(self, column: str, *, required: bool = False) -> pd.Series:
        """Relative to the table's folder."""
        names = self.text(column, required=required).str.replace("\\", "/")
        found = [on_disk(self.path.parent / name) if name else None for name in names]
        return pd.Series(found, names.index, object)

    def numbers(self, column: str, *, required: bool = False) -> pd.Series:
        """Finite or NaN, with either decimal mark. 65% is 0.65."""
        return self._parsed(column, self._column(column, required), required)

    def counts(self, column: str, *, required: bool = False) -> pd.Series:
        values = self._parsed(column, self._column(column, required), required, _COUNT)
        self.refuse((values < 0) | (values % 1 > 0), column, f"is not {_COUNT}")
        return values

    def flags(self, column: str, *, required: bool = False) -> pd.Series:
        cells = self._column(column, required).str.casefold().map(lambda one: _FLAGS.get(one, one))
        values = self._parsed(column, cells, required, kind="1 or 0")
        self.refuse(values.notna() & ~values.isin([0, 1]), column, "is not 1 or 0")
        return values

    def seconds(self, column: str, *, required: bool = False) -> pd.Series:
        """From 83.5, 1:23.5 or 0:01:23.5."""
        cells = self._column(column, required)
        clock = cells.str.extract(r"^(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)$")
        parts = clock.replace(",", ".", regex=True).astype(float).fillna(0)
        plain = cells.mask(clock[1].notna(), "0").str.replace(r"(?<=\d) ?s(ec)?$", "", regex=True)
        values = self._parsed(column, plain, required, kind="a time such as 83.5 or 1:23.5")
        return values + (parts @ [3600, 60, 1]).round(6)

    def dates(self, column: str) -> pd.Series:
        """Numbers such as 19990531, or 19990000 unless the column settles every day and month."""
        cells = self.text(column)
        serial = cells.str.extract(r"^([1-6]\d{4})(?:[.,]\d+)?$")[0].astype(float)
        counted = pd.to_datetime(serial, unit="D", origin="1899-12-30").dt.strftime("%Y-%m-%d")
        cells = cells.mask(serial.notna(), counted)
        years = cells.str.extract(r"(?<!\d)(1[5-9]\d\d|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)")[0]
        if (unread := years.isna() & ~self.missing(column)).any():
            self.note(f"Rows whose {column} holds no year of four digits: {unread.sum()}.")
        days = cells[years.notna()].str.extract(r"^(\d+[-/.]\d+[-/.]\d+)")[0]
        days = days.replace("[-.]", "/", regex=True)
        orders = ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y")
        readings = [pd.to_datetime(days, format=order, errors="coerce") for order in orders]
        if len(whole := [one for one in readings if one.notna().all()]) == 1:
            return whole[0].dt.strftime("%Y%m%d").astype(float).reindex(cells.index)
        return 10_000 * years.astype(float)

    def measures(self, column: str) -> pd.Series:
        """A rating or a feature: numbers, yes and no, any other two words, or `5 - very calm`."""
        cells, kind = self._column(column), "a number"
        if not _PLAIN.fullmatch("\n".join(cells.tolist())):
            cells = cells.mask(self.missing(column), "")
            cells = cells.map(lambda one: name_key(one) if one[:1].isalpha() else one)
            words = sorted(set(cells) - {""})
            if words - _FLAGS.keys() and all(word[0].isalpha() for word in words):
                kind = f"a number, or one of just two words: it has {reprlib.repr(words)}"
                if len(words) == 2:
                    self.note(f"In {column}, {words[0]} is 0 and {words[1]} is 1.")
                    cells = cells.replace(words, ["0", "1"])
            cells = cells.map(lambda one: _FLAGS.get(one, one)).astype(object)
            cells = cells.str.replace(r"^(-?\d+)\s*[-\u2013=:.(]\s*[^\W\d]{2}.*", r"\1", regex=True)
        values = self._parsed(column, cells, False, kind)
        if (coded := np.isin(values, _NO_ANSWER)).any() and (rest := values[~coded]).count() > 7:
            far = coded & ((values - rest.median()).abs() > 5 * max(rest.max() - rest.min(), 1))
            for code in values[far].unique():
                self.note(f"In {column}, {code:g} lies far off the scale, and is read as missing.")
            return values.mask(far)
        return values

    def features(self, columns: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self.measures(name) for name in columns}, self.cells.index)

    def numeric_columns(self) -> list[str]:
        """Those that `features` can read."""
        found, unheard = [], replace(self, notes=[])
        for name in self.columns:
            with suppress(InputError):
                found += [name] * bool(unheard.measures(name).count())
        return found

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def _column(self, column: str, required: bool = False) -> pd.Series:
        if required and column not in self and len(self):
            cause = f"it needs {column}, and the header names no such column"
            raise self.error(self.cells.index[0], cause)
        return self.cells[column] if column in self else pd.Series("", self.cells.index, object)

    def _parsed(
        self, column: str, cells: pd.Series, required: bool, kind: str = "a number"
    ) -> pd.Series:
        with suppress(ValueError):
            plain = _PLAIN.fullmatch("\n".join(cells.tolist()))
            if plain and np.isfinite(values := np.array(cells, float)).all():
                return pd.Series(values, cells.index)
        given = cells[required | ~_matches(cells, _MISSING)].astype(object)
        spacing = r"(?<=\d)[\s'\u2019](?=\d{3}\b)|\s*%$"
        digits = given.str.translate(_TO_ASCII).str.replace(spacing, "", regex=True)
        point, comma = (_matches(digits, _NUMBER[mark]) for mark in ".,")
        self.refuse(~point & ~comma, column, f"is not {kind}")
        if (either := point & comma & digits.str.contains("[.,]")).any():
            mark = _only_mark(digits) or self._likely_mark(digits, either, kind == _COUNT)
            cause = "is ambiguous; write the column with one decimal mark, and none for thousands"
            self.refuse(either & (mark is None), column, cause)
            point &= ~either | (mark == ".")
        as_comma = digits.str.replace(".", "").str.replace(",", ".")
        read = digits.str.replace(",", "").where(point, as_comma).astype(float)
        self.refuse(~np.isfinite(read), column, f"is not {kind}")
        read = read.mask(given.str.endswith("%"), read.map(lambda one: float(f"{one / 100:.15g}")))
        return read.reindex(cells.index).astype(float)

    def _likely_mark(self, digits: pd.Series, either: pd.Series, whole: bool) -> Any:
        """The decimal mark, where cells such as 6.065 stand only among whole numbers."""
        marks = set(digits[either].str[-4])
        if len(marks) > 1 or digits[~either].str.contains("[.,]").any():
            return None
        [mark], elsewhere = marks, self._decimal_mark
        usual = "," if self.delimiter == ";" else "."
        if whole:
            round_ = mark == usual and digits[either].str.endswith("000").all()
            return elsewhere if round_ else _OTHER_MARK[mark]
        largest = digits[~either].astype(float).abs().max()
        # Beside 523 and 87, it is no small fraction but the next count.
        if 1000 > largest > 10 * digits[either].str[:-4].astype(float).abs().median():
            return None if elsewhere == mark else _OTHER_MARK[mark]
        return mark if largest >= 1000 else elsewhere or (mark if mark == usual else None)

    @cached_property
    def _decimal_mark(self) -> str | None:
        top = self.cells.head(100).to_numpy().ravel()[:100_000]
        return _only_mark(pd.Series(top, dtype=object))


def _matches(cells: pd.Series, pattern: str | re.Pattern[str]) -> pd.Series:
    return cells.isin(list(filter(re.compile(pattern).fullmatch, cells.unique())))


def _only_mark(cells: pd.Series) -> str | None:
    """The decimal mark, if some cells can only have one and none can only have the other."""
    point, comma = (_matches(cells, _NUMBER[mark]) for mark in ".,")
    marks = "." * int((point & ~comma).any()) + "," * int((comma & ~point).any())
    return marks if len(marks) == 1 else None


def _extra_headers(top: np.ndarray) -> int:
    """How many rows of a survey tool's questions, or of units, stand above the first answers."""
    cells, count = pd.Series(top.ravel(), dtype=object), 0
    numeric = _matches(cells, _LIKE_A_NUMBER).to_numpy().reshape(top.shape)
    given = ~_matches(cells, _MISSING).to_numpy().reshape(top.shape)
    of_numbers = given[2:].any(axis=0) & (numeric | ~given)[2:].all(axis=0)
    for at, row in enumerate(top[:2]):
        over = numeric[at, of_numbers & given[at]]
        # One word among numbers is a slip in a row of data, unless the row is otherwise empty.
        titles = len(over) >= min(2, sum(row != "")) and not over.any()
        if (titles and count == at) or any('{"ImportId"' in cell for cell in row):
            count = at + 1
    return count
