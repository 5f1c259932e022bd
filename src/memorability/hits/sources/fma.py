"""The rock and hip-hop titles of the Free Music Archive that have Echo Nest features."""

from ast import literal_eval

import pandas as pd

from memorability.core.downloads.assets import fetch
from memorability.hits.catalogue import Catalogue, popularity_labels, tag_labels, thirds
from memorability.study.credits import parse_dates
from memorability.study.params.hits import CatalogueSpec

# The table gives genres by number, and names only these two.
_GENRE_NAMES = {12: "rock", 21: "hip-hop"}


def load(dataset: CatalogueSpec) -> Catalogue:
    tracks_file, features_file = map(fetch, dataset.assets)
    features = pd.read_json(features_file, precise_float=True).set_index("track_id")
    tracks = pd.read_csv(tracks_file, index_col="track_id", keep_default_na=False)
    tracks = tracks[tracks.index.isin(features.index)].sort_index()
    genres = [
        [_GENRE_NAMES.get(number, str(number)) for number in literal_eval(cell)]
        for cell in tracks["genres_all"]
    ]
    labels = [
        popularity_labels(thirds(tracks["listens"].to_numpy())),
        tag_labels("genre", genres),
        tag_labels("tag", [literal_eval(cell) for cell in tracks["tags"]]),
    ]
    return Catalogue(
        "FMA",
        pd.concat(labels, axis=1),
        supplied=features.loc[tracks.index],
        ids=tracks.index.astype(str).tolist(),
        counts=tracks["listens"].to_numpy(),
        dates=parse_dates(tracks["date_created"].tolist()),
        titles=tracks["title"].tolist(),
    )
