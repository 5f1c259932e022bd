"""Train on the past and test on the future."""

import re
from typing import Any

import numpy as np
import pandas as pd

from memorability.hits.catalogue import Catalogue, thirds
from memorability.hits.feature_sets import Sets
from memorability.hits.forecast import Forecast
from memorability.hits.groups import FEWEST_GROUPS, Groups, can_test
from memorability.hits.names import LEVELS
from memorability.hits.scores import p_values
from memorability.models.evaluation.evidence import shuffles
from memorability.study.params.hits import Protocol

_FUTURE_SHARE = 0.3
_REISSUE = re.compile(r"(?i)re-?master|re-?issue|anniversary|anthology|greatest hits|best of")


def try_the_future(
    catalogue: Catalogue, sets: Sets, groups: Groups, protocol: Protocol
) -> dict[str, Any] | None:
    """None with no dates. `later` and `new_artists` are None where too few titles can be tested."""
    if (dates := catalogue.dates) is None:
        return None
    dated = np.isfinite(dates)
    result: dict[str, Any] = {"undated": int((~dated).sum()), "later": None, "new_artists": None}
    days, counts = np.unique(dates[dated], return_counts=True)
    if len(days) < 2:
        return result
    first = days[1 + np.abs(1 - counts.cumsum()[:-1] / counts.sum() - _FUTURE_SHARE).argmin()]
    past = dates < first
    # A reissue of an old song is no new song.
    old = np.isin(groups.songs, groups.songs[past])
    for names in filter(None, [catalogue.titles, catalogue.related.get("album")]):
        old |= [bool(_REISSUE.search(str(name))) for name in names]
    later = (dates >= first) & ~old
    reissues = round(float(old[dates >= first].mean()), 4)
    day = re.sub(r"(....)(..)(..)", r"\1-\2-\3", f"{first:.0f}").removesuffix("-00-00")
    result |= {"from": day, "trained_on": int(past.sum()), "reissues": reissues}
    is_hit = catalogue.is_hit.copy()
    if (popularity := catalogue.popularity) and len(np.unique(popularity.values)) > len(LEVELS):
        # Counts drift over the years, and the past cannot know the future's thirds.
        for period in filter(np.any, (past, later)):
            is_hit[period] = thirds(popularity.merits[period]) == 2
    if not can_test(is_hit[past], is_hit[later]):
        return result

    rng = np.random.default_rng([protocol.seed, 0, 3])
    forecast = Forecast(sets, is_hit, groups.codes, past, rng)
    tested = {"later": later}
    if any(catalogue.related.get("artist", ())):
        known = np.isin(groups.artists, groups.artists[past[groups.titles]])
        tested["new_artists"] = later & ~np.isin(np.arange(len(dates)), groups.titles[known])
    for name, rows in tested.items():
        if len(np.unique(groups.codes[rows])) >= FEWEST_GROUPS // 2:
            orders = shuffles(groups.codes[rows], protocol.permutations, rng)
            outputs = forecast.probabilities(sets, rows)
            result[name] = _within_years(is_hit[rows], outputs, dates[rows] // 10_000, orders)
    return result


def _within_years(
    is_hit: np.ndarray, outputs: np.ndarray, years: np.ndarray, orders: np.ndarray
) -> dict[str, Any] | None:
    """The area under the ROC curve over pairs from one year, so guessing dates earns nothing."""
    by_year = pd.DataFrame({"hit": is_hit, "output": outputs}).groupby(years)
    hits, sizes = by_year["hit"].sum(), by_year.size()
    if not (pairs := (hits * (sizes - hits)).sum()):
        return None
    size = by_year["hit"].transform("size").to_numpy()
    centred = by_year["output"].rank().to_numpy() - (size + 1) / 2
    (p_value,), _ = p_values(is_hit[:, None], (centred / size)[:, None], orders)
    auc = 0.5 + centred[is_hit].sum() / pairs
    return {"titles": len(is_hit), "auc": round(float(auc), 4), "p_value": round(float(p_value), 4)}
