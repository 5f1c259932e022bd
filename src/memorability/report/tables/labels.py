"""What the listeners' answers say, before any model."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from memorability.report.forms import Forms
from memorability.report.results import Results
from memorability.study.inputs import study_first_hearings
from memorability.study.measures import intervals, recognition

_EACH_WAY = 8


def beside_paper(table: pd.DataFrame, key: str, published: Mapping[str, Any]) -> pd.DataFrame:
    """Add a `paper_` column for each published value of the rows that `key` names."""
    theirs = pd.DataFrame.from_dict(dict(published), orient="index").convert_dtypes()
    return table.join(theirs.add_prefix("paper_"), on=key) if published else table


def table1(results: Results) -> Forms:
    """The paper's Table 1: the slots between two hearings."""
    statistics = intervals.interval_statistics(results.schedule)
    table = beside_paper(statistics, "type", results.paper.get("intervals", {}))
    return Forms(table, table.convert_dtypes())


def consistency(results: Results) -> pd.DataFrame:
    return beside_paper(results.consistency, "measure", results.paper.get("consistency", {}))


def agreement(results: Results) -> pd.DataFrame:
    return results.ceilings


def measures(results: Results) -> pd.DataFrame:
    """The score, false alarms and recognition: their consistency, and how they relate."""
    firsts = pd.DataFrame(study_first_hearings(results.params.data, results.entries))
    return recognition.summary(results.clips, firsts, seed=results.params.seed)


def rank_changes(results: Results) -> pd.DataFrame:
    """The clips whose rank changes most once false alarms are subtracted."""
    changes = recognition.rank_changes(results.clips)
    return pd.concat([changes[:_EACH_WAY], changes[_EACH_WAY:][-_EACH_WAY:]])
