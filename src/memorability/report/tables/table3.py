"""The paper's Table 3: each experiment's scores."""

import pandas as pd

from memorability.models.evaluation.comparison import readable_comparison
from memorability.report.results import Results


def build(results: Results) -> pd.DataFrame:
    runs = results.runs_of(results.target.name)
    return results.compared.table(runs, results.paper.get("experiments", {}))


def readable(table: pd.DataFrame) -> pd.DataFrame:
    return readable_comparison(table, with_k=False)
