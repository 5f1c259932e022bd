"""How far a recommended model can be trusted, as a table."""

import pandas as pd

from memorability.models.evaluation.metrics import interval
from memorability.report.results import Results

_CHECKS = {
    "permutation_p": "permutation p-value",
    "chance_spearman_95th": "Spearman that 5% of permutations pass",
    "coverage": "coverage of the 90% interval",
    "interval_half_width": "half-width of the 90% interval",
}


def checks_table(results: Results, name: str) -> pd.DataFrame:
    """`measure, value, ci_low, ci_high, n, components`"""
    compared, checks, rival = results.compared, results.checks[name], results.params.rival_of(name)
    rows: dict[str, tuple[float, ...]] = {
        "Spearman": (compared.scores[name][0], *interval(compared.draws[name][0])),
        "MSE": (compared.scores[name][1], *interval(compared.draws[name][1])),
    }
    if rival:
        rows[f"Spearman less that of {rival}"] = compared.difference(name, rival, 0)
        rows[f"MSE less that of {rival}"] = compared.difference(name, rival, 1)
    rows |= {words: (checks[key],) for key, words in _CHECKS.items() if key in checks}
    predictions = compared.predictions[name]
    if (reliability := results.reliability(results.runs[name].target)) > 0:
        rows["noise ceiling: highest correlation"] = (reliability**0.5,)
        rows["noise ceiling: lowest MSE"] = ((1 - reliability) * predictions["y_true"].var(),)
    table = pd.DataFrame(list(rows.values()), list(rows), ["value", "ci_low", "ci_high"])
    parts = ". ".join(f"{one}: {results.runs[one].components}" for one in (name, rival) if one)
    table = table.assign(n=predictions["clip_id"].nunique(), components=parts)
    return table.reset_index(names="measure")
