"""The clips whose rank changes most once false alarms are subtracted."""

import pandas as pd

from memorability.report.results import Results
from memorability.study.measures.recognition import rank_changes

EACH_WAY = 8


def build(results: Results) -> pd.DataFrame:
    changes = rank_changes(results.clips)
    return pd.concat([changes[:EACH_WAY], changes[EACH_WAY:][-EACH_WAY:]])
