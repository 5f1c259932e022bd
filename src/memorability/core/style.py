"""The one plot style, and figure files whose bytes depend on their content alone."""

import math
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from memorability.core.files import replacing

# Okabe and Ito's colours stay apart for colour-blind readers.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#666666"]
_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    # A dollar sign in a clip's name is no formula.
    "text.parse_math": False,
}


def new_figure(width: float = 7.0, height: float = 4.0) -> Figure:
    """An empty figure, sized in inches. Log axes need plain tick labels: maths text is off."""
    return Figure(figsize=(width, height), layout="constrained")


def new_panels(count: int, width: float = 3.2, height: float = 3.2) -> tuple[Figure, list[Axes]]:
    """A figure of so many panels, each of this size, three to a row."""
    columns, rows = min(count, 3), math.ceil(count / 3)
    figure = new_figure(max(4.5, width * columns), height * rows)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def save_figure(
    draw: Callable[[], Figure], stem: Path, suffixes: Iterable[str] = (".png", ".pdf")
) -> None:
    """The caller's own matplotlib settings neither reach the figure nor change."""
    with style.context(["default", _STYLE]):
        figure = draw()
        for suffix in suffixes:
            with replacing(stem.with_name(stem.name + suffix)) as scratch:
                figure.savefig(scratch, metadata=_UNDATED.get(suffix))
            figure.set_layout_engine(None)  # laying it out takes as long as drawing it


def footnote(figure: Figure, text: str) -> None:
    figure.supxlabel(textwrap.fill(text, round(17 * figure.get_figwidth())), size=7, color="#555")
