"""What `evaluate` returns: as objects, as text or JSON, and as the files that a paper needs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from memorability.core.tables import Noted, narrow, number, p_text, ranged, write_csv, write_table
from memorability.models.evaluation.evidence import Estimate
from memorability.models.evaluation.metrics import judge, mean_scores, pooled_scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LAYER_COLUMNS = ["features", "target", "layer", "spearman"]
_SPEARMAN = "Spearman (95%)"
_BAR_UNIT = 0.02


@dataclass(frozen=True)
class Result:
    """One source on one target. What is undefined, as for constant features, is NaN.

    Intervals hold 95%, and `p_value` is for a Spearman no better than noise's; with too few groups
    of clips there are neither. `difference` is `spearman` less `shipped_spearman`. `r` and `r2`
    pool the folds. `layers` has each layer's own Spearman, where there are several. `weights` and
    `revision` say what made the features. `predictions` has the columns of results/predictions.
    """

    features: str
    target: str
    spearman: float
    ci_low: float
    ci_high: float
    mse: float
    shipped_spearman: float
    difference: float
    difference_low: float
    difference_high: float
    weights: str | None
    revision: str | None
    p_value: float
    r: float
    r2: float
    noise_ceiling: float
    above_ceiling: bool
    layers: dict[str, float]
    predictions: pd.DataFrame = field(repr=False, compare=False)


@dataclass(frozen=True)
class Yardstick:
    """What a study's predictions are held against. `ceilings` and `shipped` are by target."""

    groups: pd.Series
    ceilings: Mapping[str, float]
    shipped: Mapping[str, pd.DataFrame]

    def result(
        self,
        name: str,
        target: str,
        predictions: pd.DataFrame,
        layers: dict[str, float],
        origin: Mapping[str, str],
    ) -> Result:
        score, (r, r2) = judge(predictions, self.groups), pooled_scores(predictions)
        ceiling, shipped = self.ceilings.get(target, nan), self.shipped.get(target)
        paired = Estimate(nan) if shipped is None else judge(predictions, self.groups, less=shipped)
        return Result(
            name,
            target,
            spearman=score.value,
            ci_low=score.low,
            ci_high=score.high,
            mse=mean_scores(predictions)[1],
            shipped_spearman=nan if shipped is None else mean_scores(shipped)[0],
            difference=paired.value,
            difference_low=paired.low,
            difference_high=paired.high,
            weights=origin.get("weights"),
            revision=origin.get("revision"),
            p_value=score.p_value,
            r=r,
            r2=r2,
            noise_ceiling=ceiling,
            above_ceiling=bool(max(score.value, r) > ceiling),
            layers=layers,
            predictions=predictions,
        )


def as_json(results: Sequence[Result]) -> str:
    """NaN, which JSON lacks, becomes null."""
    rows = [{key: x for key, x in vars(one).items() if key != "predictions"} for one in results]
    return json.dumps(json.loads(json.dumps(rows), parse_constant=lambda _: None), indent=1)


def readable(results: Sequence[Result]) -> Noted:
    table = pd.DataFrame(
        {
            "features": one.features,
            "target": one.target,
            _SPEARMAN: spearman_text(one),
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
    warnings = [
        f"! {one.features} scores above the noise ceiling of {one.target}, "
        f"{one.noise_ceiling:.2f}. Unless that is luck, the features hold the labels."
        for one in results
        if one.above_ceiling
    ]
    return Noted(table.loc[:, (table != "").any()], warnings)


def spearman_text(one: Result) -> str:
    if pd.notna(one.spearman) and pd.isna(one.ci_low):
        return "too few groups to tell"
    text = ranged(one.spearman, one.ci_low, one.ci_high) or "undefined"
    return text + " !" * one.above_ceiling


def difference_text(one: Result) -> str:
    return ranged(one.difference, one.difference_low, one.difference_high, sign="+")


def as_text(results: Sequence[Result]) -> str:
    table, notes = readable(results)
    plots = [_bars(*source) for source in _by_layer(results).groupby("features", sort=False)]
    return "\n\n".join([*plots, table.round(4).to_string(index=False), *notes])


def save(results: Sequence[Result], folder: Path) -> None:
    shown = readable(results)
    printed = shown.table.filter(["features", "target", _SPEARMAN, "r", "R²"]).set_index("features")
    printed["target"] = printed["target"].str.replace("_", " ")
    printed[_SPEARMAN] = [
        narrow(one.spearman, one.ci_low, one.ci_high) + " !" * one.above_ceiling for one in results
    ]
    write_table(folder / "table", shown.table, shown=shown, printed=Noted(printed, shown.notes))
    write_csv(folder / "scores.csv", scores(results))
    predictions = {(one.features, one.target): one.predictions for one in results}
    write_csv(folder / "predictions.csv", stacked(predictions))
    if len(by_layer := _by_layer(results)):
        from memorability.core.style import save_figure

        write_csv(folder / "layers.csv", by_layer)
        save_figure(lambda: layers_figure(results), folder / "layers")


def scores(results: Sequence[Result]) -> pd.DataFrame:
    return pd.DataFrame(map(vars, results)).drop(columns=["layers", "predictions"])


def stacked(predictions: Mapping[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """One table of the predictions of each source and target."""
    table = pd.concat(predictions, names=["features", "target", None])
    return table.reset_index(["features", "target"])


def _by_layer(results: Sequence[Result]) -> pd.DataFrame:
    rows = [(one.features, one.target, *item) for one in results for item in one.layers.items()]
    return pd.DataFrame(rows, columns=LAYER_COLUMNS)


def _bars(name: object, layers: pd.DataFrame) -> str:
    """One source's plot, in text."""
    columns = [["", *layers["layer"].unique()]]
    for target, scores in layers.groupby("target", sort=False)["spearman"]:
        bars = [f"{one:z5.2f} {'#' * round(one / _BAR_UNIT if one > 0 else 0)}" for one in scores]
        columns.append([f" {target}", *bars])
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    lines = ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
    return "\n".join([f"{name}: Spearman of each layer alone", *lines])


def layers_figure(results: Sequence[Result]) -> "Figure":
    from matplotlib.rcsetup import cycler
    from matplotlib.ticker import MaxNLocator

    from memorability.core.style import COLOURS, new_panels

    shipped = {one.target: one.shipped_spearman for one in results}
    figure, panels = new_panels(len(shipped), height=3.4)
    for panel, target in zip(panels, shipped, strict=True):
        layered = [one for one in results if one.target == target and one.layers]
        panel.set_prop_cycle(cycler(linestyle=["-", "--", "-."]) * cycler(color=COLOURS))
        lines = [
            panel.plot(range(1, len(one.layers) + 1), list(one.layers.values()), marker=".")[0]
            for one in layered
        ]
        if pd.notna(shipped[target]):
            lines.append(panel.axhline(shipped[target], color="black", linestyle=":"))
        panel.set(title=target, xlabel="layer", ylabel="Spearman of the layer alone")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    labels = [*_by_layer(results)["features"].unique(), "shipped model"][: len(lines)]
    figure.legend(lines, labels, loc="outside lower center", ncols=min(len(shipped), 3) + 1)
    return figure
