"""How far the listeners agree."""

import pandas as pd

from memorability.models.evaluation.comparison import beside_paper
from memorability.report.results import Results


def build(results: Results) -> pd.DataFrame:
    return beside_paper(results.consistency, "measure", results.paper.get("consistency", {}))
