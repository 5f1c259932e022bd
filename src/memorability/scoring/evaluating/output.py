"""Results as text or JSON, and as the files that a paper needs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from memorability.core.tables import write_csv, write_table
from memorability.scoring.evaluating.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BAR_UNIT = 0.02
_CAUTION = (
    "The difference is from the shipped model, on the same folds. Intervals leave out the luck of\n"
    "the training, so one that lies just above 0 is no proof of a signal."
)


def as_json(results: Sequence[Result]) -> str:
    """NaN, which JSON lacks, becomes null."""
    rows = [_values(result) | {"layers": result.layers} for result in results]
    return json.dumps(json.loads(json.dumps(rows), parse_constant=lambda _: None), indent=1)


def readable(results: Sequence[Result]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "features": one.features,
            "target": one.target,
            "Spearman (95%)": ranged(one.spearman, one.ci_low, one.ci_high),
            "MSE": one.mse,
            "shipped model": f"{one.shipped_spearman:.3f}",
            "difference (95%)": ranged(
                one.difference, one.difference_low, one.difference_high, sign="+"
            ),
        }
        for one in results
    )


def ranged(value: float, low: float, high: float, *, sign: str = "") -> str:
    shown = [f"{one:{sign}z.3f}" for one in (value, low, high)]
    return "undefined" if pd.isna(value) else "{} ({} to {})".format(*shown)


def as_text(results: Sequence[Result]) -> str:
    table = readable(results).round(4)
    plots = map(_bars, _layered(results).values())
    return "\n\n".join([*plots, table.to_string(index=False), _CAUTION])


def save(results: Sequence[Result], folder: Path) -> None:
    write_table(folder / "table", readable(results))
    write_csv(folder / "scores.csv", pd.DataFrame(map(_values, results)))
    keys = {(one.features, one.target): one.predictions for one in results}
    predictions = pd.concat(keys, names=["features", "target", None])
    write_csv(folder / "predictions.csv", predictions.reset_index(["features", "target"]))
    if _layered(results):
        from memorability.core.style import save_figure

        rows = [(one.features, one.target, *item) for one in results for item in one.layers.items()]
        columns = ["features", "target", "layer", "spearman"]
        write_csv(folder / "layers.csv", pd.DataFrame(rows, columns=columns))
        save_figure(lambda: _figure(results), folder / "layers")


def _values(result: Result) -> dict[str, Any]:
    return {key: one for key, one in vars(result).items() if key not in ("layers", "predictions")}


def _layered(results: Sequence[Result]) -> dict[str, list[Result]]:
    """The results of each source that has several layers."""
    names = dict.fromkeys(one.features for one in results if one.layers)
    return {name: [one for one in results if one.features == name] for name in names}


def _bars(results: list[Result]) -> str:
    """One source's plot, in text."""
    columns = [["", *results[0].layers]]
    for one in results:
        bars = [
            f"{score:z5.2f} {'#' * round(score / _BAR_UNIT if score > 0 else 0)}"
            for score in one.layers.values()
        ]
        columns.append([f" {one.target}", *bars])
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    lines = ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
    return "\n".join([f"{results[0].features}: Spearman of each layer alone", *lines])


def _figure(results: Sequence[Result]) -> "Figure":
    from matplotlib.ticker import MaxNLocator

    from memorability.core.style import new_figure

    shipped = {one.target: one.shipped_spearman for one in results}
    figure = new_figure(max(6, 3.2 * len(shipped)), 3.8)
    [panels] = figure.subplots(1, len(shipped), sharey=True, squeeze=False)
    for panel, target in zip(panels, shipped, strict=True):
        layered = [one for one in results if one.target == target and one.layers]
        lines = [
            panel.plot(range(1, len(one.layers) + 1), list(one.layers.values()), ".-")[0]
            for one in layered
        ]
        lines.append(panel.axhline(shipped[target], color="black", linestyle=":"))
        panel.set(title=target, xlabel="layer")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[0].set_ylabel("Spearman of the layer alone")
    labels = [*_layered(results), "shipped model"]
    figure.legend(lines, labels, loc="outside lower center", ncols=len(shipped) + 1)
    return figure
