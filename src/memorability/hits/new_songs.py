"""Give new songs their probability of being a hit, from a catalogue that has been tested."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.errors import InputError
from memorability.hits.catalogue import Catalogue
from memorability.hits.copies import song_codes
from memorability.hits.feature_sets import Sets
from memorability.hits.forecast import Forecast
from memorability.hits.names import INCOMPLETE, LEARNT, UNLIKE, listing
from memorability.hits.results import HitScores

# From this many new songs, their median shows a column in other units even inside the range.
_FEWEST_FOR_A_MEDIAN = 5


def score_new(
    catalogue: Catalogue, known: Sets, new: Catalogue, sets: Sets, results: HitScores, seed: int
) -> pd.DataFrame:
    """A row for each `new` title. `known` and `sets` are the two catalogues' feature sets.

    With no evidence, any difference between two songs would be noise, so all get the share of hits.
    """
    if results.held_out.empty:
        raise InputError(f"{catalogue.name}: it has too few hits, or too few others, to score by")
    verdict, is_hit = results.evidence(sets), catalogue.is_hit
    known = {name: known[name] for name in sets}
    scored = new.shown.assign(probability=is_hit.mean(), verdict=verdict, outside_range="")
    if "supplied" in sets:
        outside, unlike = _beyond(catalogue.supplied, new.supplied)
        scored["outside_range"] = [listing(outside.columns[row]) for row in outside.to_numpy()]
        if verdict == LEARNT:
            scored.loc[unlike, "verdict"] = UNLIKE
            scored.loc[new.supplied.isna().any(axis=1), "verdict"] = INCOMPLETE
    # A song of the catalogue is scored by a model that never saw its fold.
    groups, folds = results.held_out[["group", "fold"]].to_numpy().T
    songs, own = np.split(_songs_of_both(catalogue, known, new, sets), [len(folds)])
    fold_of = pd.Series(own).map(dict(zip(songs, folds, strict=True))).fillna(0)
    scored["in_catalogue"] = (fold_of > 0).astype(int)
    if verdict == LEARNT:
        scored["probability"] = np.nan
        for fold in fold_of[judged := scored["verdict"] == LEARNT].unique():
            rows = (judged & (fold_of == fold)).to_numpy()
            with threadpool_limits(1):
                forecast = Forecast(known, is_hit, groups, folds != fold, [seed, 0, 4])
                scored.loc[rows, "probability"] = forecast.probabilities(sets, rows)
    if catalogue.popularity and new.popularity:
        merits, least = new.popularity.merits, catalogue.popularity.merits[is_hit].min()
        scored["hit"] = np.where(np.isnan(merits), np.nan, merits >= least)
    return scored.round({"probability": 4})


def _beyond(known: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Which new values lie beyond the known ones, and which titles too far to be judged.

    Far is a standard deviation, also of the logarithm: 200 s is little below 30,000 ms.
    """
    far = pd.DataFrame(False, new.index, new.columns)
    positive = known.columns[known.min() > 0]
    logs = [np.log(one[positive].where(one[positive] > 0)) for one in (known, new)]
    for old, values in ((known, new), logs):
        far[values.columns] |= (values < old.min() - old.std()) | (values > old.max() + old.std())
    if len(new) >= _FEWEST_FOR_A_MEDIAN:
        far |= (new.median() < known.quantile(0.01)) | (new.median() > known.quantile(0.99))
    return far | (new < known.min()) | (new > known.max()), far.any(axis=1)


def _songs_of_both(catalogue: Catalogue, known: Sets, new: Catalogue, sets: Sets) -> np.ndarray:
    """Plain numbers as ids may only count each table's rows, so they match nothing."""
    both = catalogue, new
    ids = [*catalogue.ids, *new.ids] if catalogue.ids and new.ids else []
    joined = Catalogue(
        new.name,
        pd.concat([one.labels[[]] for one in both]),
        ids=() if "".join(ids).isdigit() else ids,
        titles=[title for one in both for title in one.titles or [""] * len(one.labels)],
        related={"artist": [*catalogue.credits, *new.credits]},
    )
    return song_codes(joined, {name: pd.concat([known[name], sets[name]]) for name in sets}, {})
