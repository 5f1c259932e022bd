"""The experiments on every target but that of Table 3."""

import pandas as pd

from memorability.models.evaluation.comparison import readable_comparison
from memorability.report.results import Results


def build(results: Results) -> pd.DataFrame:
    tables = {
        target: results.compared.table(results.runs_of(target), {})
        for target in results.params.data.targets
        if target != results.target.name and results.runs_of(target)
    }
    table = pd.concat(tables, names=["target"]).reset_index("target")
    return table.drop(columns=table.filter(like="paper_").columns)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    return readable_comparison(table, with_k=False)
