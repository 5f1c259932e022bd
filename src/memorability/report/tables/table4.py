"""The paper's Table 4: the number of selected features."""

import pandas as pd

from memorability.models.evaluation.comparison import readable_comparison
from memorability.report.results import Results
from memorability.study.params.runs import sweep


def build(results: Results) -> pd.DataFrame:
    return results.compared.table(sweep(results.params), results.paper.get("experiments", {}))


def readable(table: pd.DataFrame) -> pd.DataFrame:
    return readable_comparison(table, with_k=True)
