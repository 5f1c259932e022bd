"""Results as text or JSON, and as the files that a paper needs."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from memorability.core.tables import Noted, narrow, number, p_text, ranged, write_csv, write_table
from memorability.scoring.evaluating.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LAYER_COLUMNS = ["features", "target", "layer", "spearman"]
_BAR_UNIT = 0.02


def as_json(results: Sequence[Result]) -> str:
    """NaN, which JSON lacks, becomes null."""
    rows = [_values(result) | {"layers": result.layers} for result in results]
    return json.dumps(json.loads(json.dumps(rows), parse_constant=lambda _: None), indent=1)


def readable(results: Sequence[Result]) -> Noted:
    table = pd.DataFrame(
        {
            "features": one.features,
            "target": one.target,
            "Spearman (95%)": spearman_text(one),
            "p": p_text(one.p_value),
            "r": number(one.r),
            "R²": number(one.r2),
            "ceiling": number(one.noise_ceiling),
            "MSE": one.mse,
            "shipped model": number(one.shipped_spearman, 3),
            "difference (95%)": difference_text(one),
        }
        for one in results
    )
    return Noted(table.loc[:, (table != "").any()], _warnings(results))


def spearman_text(one: Result) -> str:
    if pd.notna(one.spearman) and pd.isna(one.ci_low):
        return "too few groups to tell"
    text = ranged(one.spearman, one.ci_low, one.ci_high) or "undefined"
    return text + " !" * one.above_ceiling


def difference_text(one: Result) -> str:
    return ranged(one.difference, one.difference_low, one.difference_high, sign="+")


def _warnings(results: Sequence[Result]) -> list[str]:
    return [
        f"! {one.features} scores above the noise ceiling of {one.target}, "
        f"{one.noise_ceiling:.2f}. Unless that is luck, the features hold the labels."
        for one in results
        if one.above_ceiling
    ]


def as_text(results: Sequence[Result]) -> str:
    table, notes = readable(results)
    plots = map(_bars, _layered(results).values())
    return "\n\n".join([*plots, table.round(4).to_string(index=False), *notes])


def save(results: Sequence[Result], folder: Path) -> None:
    shown = readable(results)
    printed = pd.DataFrame(
        {
            "features": one.features,
            "target": one.target.replace("_", " "),
            "Spearman (95%)": narrow(one.spearman, one.ci_low, one.ci_high)
            + " !" * one.above_ceiling,
            "r": number(one.r),
            "R²": number(one.r2),
        }
        for one in results
    )
    in_blocks = Noted(printed.set_index("features"), shown.notes)
    write_table(folder / "table", shown.table, shown=shown, printed=in_blocks)
    write_csv(folder / "scores.csv", scores(results))
    write_csv(
        folder / "predictions.csv",
        stacked({(x.features, x.target): x.predictions for x in results}),
    )
    if _layered(results):
        from memorability.core.style import save_figure

        rows = [(one.features, one.target, *item) for one in results for item in one.layers.items()]
        write_csv(folder / "layers.csv", pd.DataFrame(rows, columns=LAYER_COLUMNS))
        save_figure(lambda: layers_figure(results), folder / "layers")


def scores(results: Sequence[Result]) -> pd.DataFrame:
    return pd.DataFrame(map(_values, results))


def stacked(predictions: Mapping[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """One table of the predictions of each source and target."""
    table = pd.concat(predictions, names=["features", "target", None])
    return table.reset_index(["features", "target"])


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


def layers_figure(results: Sequence[Result]) -> "Figure":
    from matplotlib.ticker import MaxNLocator

    from memorability.core.style import new_panels

    shipped = {one.target: one.shipped_spearman for one in results}
    figure, panels = new_panels(len(shipped), height=3.4)
    for panel, target in zip(panels, shipped, strict=True):
        layered = [one for one in results if one.target == target and one.layers]
        lines = [
            panel.plot(range(1, len(one.layers) + 1), list(one.layers.values()), ".-")[0]
            for one in layered
        ]
        if pd.notna(shipped[target]):
            lines.append(panel.axhline(shipped[target], color="black", linestyle=":"))
        panel.set(title=target, xlabel="layer", ylabel="Spearman of the layer alone")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    labels = [*_layered(results), "shipped model"][: len(lines)]
    figure.legend(lines, labels, loc="outside lower center", ncols=min(len(shipped), 3) + 1)
    return figure
