"""What the listeners' answers say, before any model."""

import pandas as pd

from memorability.report.results import Forms, Results
from memorability.study.measures import intervals, labels

_EACH_WAY = 8


def beside_paper(table: pd.DataFrame, key: str, results: Results, section: str) -> pd.DataFrame:
    """Add a `paper_` column for each published value of the rows that `key` names."""
    theirs = pd.DataFrame.from_dict(results.paper.get(section, {}), orient="index")
    return table.join(theirs.convert_dtypes().add_prefix("paper_"), key) if len(theirs) else table


def table1(results: Results) -> Forms:
    """The paper's Table 1: the slots between two hearings."""
    statistics = intervals.interval_statistics(results.schedule)
    table = beside_paper(statistics, "type", results, "intervals")
    return Forms(table, table.convert_dtypes())


def consistency(results: Results) -> pd.DataFrame:
    return beside_paper(results.consistency, "measure", results, "consistency")


def agreement(results: Results) -> pd.DataFrame:
    return results.ceilings


def measures(results: Results) -> pd.DataFrame:
    """The score, false alarms and recognition: their consistency, and how they relate."""
    firsts = results.study.first_hearings
    return labels.measures_summary(results.clips, firsts, seed=results.params.seed)


def rank_changes(results: Results) -> pd.DataFrame:
    """The clips whose rank changes most once false alarms are subtracted."""
    changes = labels.rank_changes(results.clips)
    return pd.concat([changes[:_EACH_WAY], changes[_EACH_WAY:][-_EACH_WAY:]])
