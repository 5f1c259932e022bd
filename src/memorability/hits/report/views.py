"""Does memorability go with views?"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from memorability.errors import InputError
from memorability.hits.sheet import viewed_clips
from memorability.study.measures.labels import scores
from memorability.study.params.hits import CatalogueSpec, Protocol
from memorability.study.trials import read_trials

_FEWEST_CLIPS = 10


def memorability_and_views(dataset: CatalogueSpec, protocol: Protocol) -> pd.DataFrame:
    """One row: Spearman's correlation, its 95% interval and its two-sided permutation p-value."""
    views = {clip.id: clip.views for clip in viewed_clips(dataset)}
    clips = scores(pd.DataFrame(read_trials(Path(str(dataset.trials)), known=views)))
    pairs = np.array([clips["score"], clips["clip_id"].map(views)])
    if len(clips) < _FEWEST_CLIPS or not np.ptp(pairs, axis=1).all():
        raise InputError(
            f"{dataset.trials}: a correlation needs {_FEWEST_CLIPS} clips whose scores and "
            "views differ"
        )
    rng = np.random.default_rng(protocol.seed)
    method = stats.PermutationMethod(n_resamples=protocol.permutations, rng=rng)
    result = stats.pearsonr(*stats.rankdata(pairs, axis=1), method=method)
    low, high = result.confidence_interval(method=stats.BootstrapMethod(n_resamples=1999, rng=rng))
    row = {"spearman": result.statistic, "ci_low": low, "ci_high": high, "p_value": result.pvalue}
    return pd.DataFrame([{"n": len(clips)} | row]).round(4)
