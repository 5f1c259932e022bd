"""The paper's Table 1: the slots between two hearings."""

import pandas as pd

from memorability.models.evaluation.comparison import beside_paper
from memorability.report.results import Results
from memorability.study.measures import intervals


def build(results: Results) -> pd.DataFrame:
    statistics = intervals.interval_statistics(results.schedule)
    return beside_paper(statistics, "type", results.paper.get("intervals", {}))


def readable(table: pd.DataFrame) -> pd.DataFrame:
    return table.convert_dtypes()
