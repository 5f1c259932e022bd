"""Give new songs their probability of being a hit, from a catalogue that has been tested."""

from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.core.tables import read_csv
from memorability.errors import InputError
from memorability.hits import names
from memorability.hits.catalogue import Catalogue
from memorability.hits.feature_sets import Sets
from memorability.hits.forecast import Forecast
from memorability.hits.names import NO_EVIDENCE
from memorability.hits.scores import evidence
from memorability.hits.sheet import listing


def score_new(
    catalogue: Catalogue, known: Sets, new: Catalogue, sets: Sets, folder: Path, seed: int
) -> pd.DataFrame:
    """A row for each `new` title. `known` and `sets` are the two catalogues' feature sets.

    With no evidence, any difference between two songs would be noise, so all get the share of hits.
    """
    held_out = read_csv(folder / names.HELD_OUT, text=())
    if held_out.empty:
        raise InputError(f"{catalogue.name}: it has too few hits, or too few others, to score by")
    verdict = evidence(read_csv(folder / names.LABEL_SCORES, text=("label",)), sets)
    is_hit = catalogue.labels[names.HIT].to_numpy()
    probabilities = np.full(len(new.labels), is_hit.mean())
    if verdict != NO_EVIDENCE:
        shared, groups = {name: known[name] for name in sets}, held_out["group"].to_numpy()
        rng = np.random.default_rng([seed, 0, 4])
        with threadpool_limits(1):
            forecast = Forecast(shared, is_hit, groups, np.ones(len(is_hit), bool), rng)
            probabilities = forecast.probabilities(sets)
    return new.identities.assign(
        probability=probabilities.round(4),
        verdict=verdict,
        outside_range=_outside_range(catalogue.supplied, new.supplied),
    )


def _outside_range(known: pd.DataFrame | None, new: pd.DataFrame | None) -> list[str] | str:
    """Each new title's features that lie beyond all known ones, as they do in other units."""
    if known is None or new is None:
        return ""
    outside = ((new < known.min()) | (new > known.max())).to_numpy()
    return [listing(new.columns[row]) for row in outside]
