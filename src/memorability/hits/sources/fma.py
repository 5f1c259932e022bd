"""The rock and hip-hop titles of the Free Music Archive that have Echo Nest features."""

from ast import literal_eval

import pandas as pd

from memorability.core.downloads.assets import fetch
from memorability.hits.catalogue import Catalogue, Popularity, tag_labels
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
    popularity = Popularity("count of listens", tracks["listens"].to_numpy())
    labels = [
        popularity.labels,
        tag_labels("genre", genres),
        tag_labels("tag", [literal_eval(cell) for cell in tracks["tags"]]),
    ]
    return Catalogue(
        "FMA",
        pd.concat(labels, axis=1),
        popularity,
        supplied=features.loc[tracks.index],
        ids=tracks.index.astype(str).tolist(),
        dates=pd.to_datetime(tracks["date_created"]).dt.strftime("%Y%m%d").to_numpy(float),
        titles=tracks["title"].tolist(),
    )
