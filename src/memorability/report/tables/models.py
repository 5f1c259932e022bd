"""How well the models predict."""

from functools import partial
from typing import Any

import pandas as pd

from memorability.core.tables import Noted, narrow, number, p_text, ranged, read_csv
from memorability.models.evaluation.metrics import mse_std, pooled_scores
from memorability.report.contents import has_recipe
from memorability.report.results import Forms, Results
from memorability.report.tables.labels import beside_paper
from memorability.study.params.runs import baseline, sweep
from memorability.study.params.study import BEST

# The first ten are promised to programs, in this order.
_COLUMNS = [
    *("experiment", "method", "components", "spearman", "ci_low", "ci_high", "mse", "mse_std"),
    *("paper_spearman", "paper_mse", "paper_mse_std", "mse_low", "mse_high"),
    *("mse_vs_mean", "mse_vs_mean_low", "mse_vs_mean_high", "k", "n", "p_value"),
]
_SPEARMAN, _MSE = ["spearman", "ci_low", "ci_high"], ["mse", "mse_low", "mse_high"]
_VS_MEAN = ["mse_vs_mean", "mse_vs_mean_low", "mse_vs_mean_high"]
_MEASURES = {"Spearman": "spearman", "MSE": "mse"}
_CHECKS = {
    "permutation_p": "permutation p-value",
    "chance_spearman_95th": "Spearman that 5% of permutations pass",
    "coverage": "coverage of the 90% interval",
    "interval_half_width": "half-width of the 90% interval",
}
_STARS = "Against noise: * p < 0.05; ** also when multiplied by the number of rows."


def overview(results: Results) -> Forms:
    """Of the paper's many models, only those that were run on every target."""
    params, rows = results.params, []
    for name in dict.fromkeys([*params.recommended, *params.experiments]):
        if (run := results.runs[name]).model["kind"] != "mean":
            scores = *results.judge(name), *pooled_scores(results.predictions[name])
            rows.append([name, run.target, run.method, *scores, results.ceiling(run.target)])
    columns = ["experiment", "target", "method", *_SPEARMAN, "p_value", "r", "r2", "noise_ceiling"]
    table = pd.DataFrame(rows, columns=columns)
    targets = table["target"].nunique()
    if has_recipe(params):
        on_all = table.groupby("method")["target"].transform("nunique") == targets
        table = table[on_all | table["experiment"].isin(params.recommended)]
    told = table["ci_low"].notna() | table["spearman"].isna()
    methods, notes = results.marked(table)
    cells = pd.DataFrame(
        {
            "target": table["target"].map(lambda name: params.data.targets[name].label),
            "model": methods,
            "Spearman (95%)": _cells(table, narrow, _SPEARMAN).where(told, "too few groups"),
            "r": table["r"].where(told).map(number),
            "R²": table["r2"].where(told).map(number),
            "ceiling": table["noise_ceiling"].map(number),
        }
    )
    by_target = cells.iloc[pd.factorize(cells["target"])[0].argsort(kind="stable")]
    parts = by_target.index.map(lambda row: "; ".join(results.stand_ins(table["experiment"][row])))
    shown = by_target.assign(model=table["method"], **{"components": parts} if notes else {})
    printed = cells.set_index("model" if targets > 1 else "target")
    return Forms(table, shown, Noted(printed, notes))


def table3(results: Results) -> Forms:
    """The paper's Table 3: each experiment on the first target."""
    return _forms(_scores(results, _on_target(results, results.target.name)), results)


def table4(results: Results) -> Forms:
    """The paper's Table 4: the number of selected features."""
    return _forms(_scores(results, list(sweep(results.params))), results, with_k=True)


def targets(results: Results) -> Forms:
    """The experiments on every other target."""
    others = [name for name in results.params.data.targets if name != results.target.name]
    names = [name for target in others for name in _on_target(results, target)]
    table = _scores(results, names)
    table[["paper_spearman", "paper_mse"]] = None
    table.insert(0, "target", [results.runs[name].target for name in names])
    return _forms(table, results)._replace(data=table.filter(regex="^(?!paper_)"))


def _on_target(results: Results, target: str) -> list[str]:
    """A target's experiments, and its training mean."""
    names = [*results.params.experiments, baseline(results.params, target)]
    return [name for name, run in results.runs.items() if name in names and run.target == target]


def _scores(results: Results, names: list[str]) -> pd.DataFrame:
    rows = []
    for name in names:
        run = results.runs[name]
        row = run.model_dump() | {"experiment": name, "n": results.n(name)}
        row |= zip([*_SPEARMAN, "p_value"], results.judge(name), strict=True)
        row |= zip(_MSE, results.judge(name, "mse"), strict=False)
        mean = baseline(results.params, run.target)
        row |= zip(_VS_MEAN, results.judge(name, "mse", mean), strict=False)
        rows.append(row | {"mse_std": mse_std(results.predictions[name])})
    table = beside_paper(pd.DataFrame(rows), "experiment", results, "experiments")
    return table.reindex(columns=_COLUMNS).astype({"k": "Int64"})


def _forms(table: pd.DataFrame, results: Results, *, with_k: bool = False) -> Forms:
    above, tested = table["ci_low"] > 0, table["p_value"].notna()
    stars = above * (1 + (table["p_value"] * tested.sum() < 0.05))
    shown = {
        "target": table.get("target"),
        "method": table["method"],
        "k": table["k"] if with_k else None,
        "Spearman": _cells(table, ranged, _SPEARMAN),
        "p": table["p_value"].map(p_text).where(tested),
        "told from noise": stars.map({0: "no", 1: "borderline", 2: "yes"}).where(tested),
        "paper's Spearman": table["paper_spearman"],
        "MSE": table["mse"],
        "paper's MSE": table["paper_mse"],
        "MSE SD": table["mse_std"],
        "MSE less the mean's": _cells(table, partial(ranged, decimals=4), _VS_MEAN),
        "n": table["n"],
        "components": table["components"],
    }
    methods, notes = results.marked(table)
    printed = {
        "method": methods + stars.map(lambda count: "*" * count),
        "k": shown["k"],
        "Spearman (95%)": _cells(table, narrow, _SPEARMAN),
        "paper": table["paper_spearman"].map(number, na_action="ignore"),
        "MSE": table["mse"],
    }
    shown_table, narrowed = (
        pd.DataFrame(one).dropna(axis=1, how="all") for one in (shown, printed)
    )
    if "target" in table:
        narrowed = narrowed.set_index(table["target"].str.replace("_", " "))
    verdict = _STARS if tested.any() else "There are too few groups to tell any row from noise."
    return Forms(table, shown_table, Noted(narrowed, [verdict, *notes]))


def _cells(table: pd.DataFrame, form: Any, columns: list[str]) -> pd.Series:
    return pd.Series([form(*row) for row in table[columns].to_numpy()], table.index, object)


def best(results: Results) -> Forms:
    """How far the recommended model can be trusted."""
    forms = _checks(results, [BEST])
    return forms._replace(data=forms.data.drop(columns="target"))


def best_targets(results: Results) -> Forms:
    return _checks(results, results.params.recommended[1:])


def _checks(results: Results, names: list[str]) -> Forms:
    rows, shown = [], dict[str, Any]()
    for name in names:
        own, rival = results.predictions[name], results.params.rival_of(name)
        values: dict = {words: results.judge(name, key)[:3] for words, key in _MEASURES.items()}
        for words, key in _MEASURES.items() if rival else ():
            values[f"{words} less that of {{}}"] = results.judge(name, key, str(rival))[:3]
        checks, target = results.checks[name], results.params.target_of(name)
        values |= {words: (checks[key],) for key, words in _CHECKS.items() if key in checks}
        if (ceiling := results.ceiling(target.name)) > 0:
            values["noise ceiling: highest correlation"] = (ceiling,)
            values["noise ceiling: lowest MSE"] = ((1 - ceiling**2) * own["y_true"].var(),)
        parts = ". ".join(f"{one}: {results.runs[one].components}" for one in (name, rival) if one)
        for words, value in values.items():
            row = dict(zip(("value", "ci_low", "ci_high"), value, strict=False))
            about = {"n": results.n(name), "components": parts}
            rows.append({"target": target.name, "measure": words.format(rival)} | row | about)
            cells = shown.setdefault(words.format(results.params.best.rival), {})
            form: Any = ranged if value[1:] else number
            cells[target.label] = form(*value, decimals=4)
    first = names[0], results.params.rival_of(names[0])
    parts = ". ".join(
        f"{results.runs[one].method}: {results.runs[one].components}" for one in first if one
    )
    table = pd.DataFrame.from_dict(shown, orient="index").reset_index(names="measure")
    return Forms(pd.DataFrame(rows), table.assign(components=parts))


def pairs(results: Results) -> pd.DataFrame:
    """The paired differences that params.yaml asks for."""
    rows, measures = [], _MEASURES.values()
    for pair in results.params.pairs:
        paired = [end for key in measures for end in results.judge(pair[0], key, pair[1])[:3]]
        parts = ". ".join(f"{name}: {results.runs[name].components}" for name in pair)
        rows.append([*pair, results.runs[pair[0]].target, *paired, parts])
    columns = [key + end for key in measures for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["experiment", "less", "target", *columns, "components"])


def audit(results: Results) -> pd.DataFrame:
    """Each audited experiment under each choice of the authors' code."""
    files = zip(results.params.audit.experiments, results.files["audits"], strict=True)
    audits = {name: read_csv(file) for name, file in files}
    table = pd.concat(audits, names=["experiment"]).reset_index("experiment")
    # The audit picks its own rows, whatever `rows` says.
    components = results.params.handcrafted.components()
    return table.assign(n=results.n(), components="; ".join(components))
