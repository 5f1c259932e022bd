"""Named descriptors of the upper voice: its register, variety, activity, repetition and clarity."""

import pandas as pd

from memorability.features.extraction.base import Extractor
from memorability.melody.descriptors import describe
from memorability.study.params.features import Options


def load(options: Options) -> Extractor:
    return lambda clip: pd.DataFrame(map(describe, clip.shifted.values())).assign(
        shift=list(clip.shifted)
    )
