"""Does memorability go with views?"""

from pathlib import Path

import numpy as np
import pandas as pd

from memorability.errors import InputError
from memorability.hits.sheet import viewed_clips
from memorability.models.evaluation.metrics import correlation
from memorability.study.measures.labels import scores
from memorability.study.params.hits import CatalogueSpec
from memorability.study.trials import read_trials

_FEWEST_CLIPS = 10


def memorability_and_views(dataset: CatalogueSpec) -> pd.DataFrame:
    """One row: Spearman's correlation, its 95% interval and its two-sided p-value."""
    views = {clip.id: clip.views for clip in viewed_clips(dataset)}
    clips = scores(pd.DataFrame(read_trials(Path(str(dataset.trials)), known=views)))
    pairs = np.array([clips["score"], clips["clip_id"].map(views)])
    if len(clips) < _FEWEST_CLIPS or not np.ptp(pairs, axis=1).all():
        raise InputError(
            f"{dataset.trials}: a correlation needs {_FEWEST_CLIPS} clips whose scores and "
            "views differ"
        )
    found = correlation(*pairs)
    row = {"spearman": found.value, "ci_low": found.low, "ci_high": found.high}
    return pd.DataFrame([{"n": len(clips), **row, "p_value": found.p_value}]).round(4)
