"""CAL500 as Mulan publishes it: 68 audio features and 174 labels for 502 songs."""

import pandas as pd
from scipy.io import arff

from memorability.core.downloads.assets import fetch
from memorability.hits.catalogue import Catalogue
from memorability.study.params.hits import Dataset


def load(dataset: Dataset) -> Catalogue:
    table = pd.DataFrame(arff.loadarff(fetch(dataset.assets[0]))[0])
    features = table.select_dtypes("number")
    labels = table.drop(columns=features.columns) == b"1"
    return Catalogue("CAL500", labels, supplied=features)
