"""CAL500 from Mulan's release: 68 audio features and 174 labels for 440 of its 502 songs."""

import numpy as np
import pandas as pd
from scipy.io import arff

from memorability.core.downloads.assets import fetch
from memorability.hits.catalogue import Catalogue
from memorability.study.params.hits import CatalogueSpec

# Near row 220 the file's labels slip by one row against its features, as a model of the first 150
# rows shows. It names no songs, so the rows round the slip, and the last, cannot be placed.
_FEATURE_ROWS = np.r_[:200, 240:480]
_LABEL_ROWS = np.r_[:200, 241:481]


def load(dataset: CatalogueSpec) -> Catalogue:
    table = pd.DataFrame(arff.loadarff(fetch(dataset.assets[0]))[0])
    features = table.select_dtypes("number")
    labels = table.drop(columns=features.columns) == b"1"
    return Catalogue(
        "CAL500",
        labels.iloc[_LABEL_ROWS].reset_index(drop=True),
        supplied=features.iloc[_FEATURE_ROWS].reset_index(drop=True),
    )
