"""The recommended model's checks."""

import pandas as pd

from memorability.report.checks import checks_table
from memorability.report.results import Results
from memorability.study.params.study import BEST


def build(results: Results) -> pd.DataFrame:
    return checks_table(results, BEST)
