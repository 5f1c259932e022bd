"""The public data sets."""

from ast import literal_eval

import numpy as np
import pandas as pd
from scipy.io import arff

from memorability.core.downloads.assets import fetch
from memorability.features.extraction.cache import Sound
from memorability.hits.catalogue import Catalogue, Popularity, tag_labels
from memorability.hits.recipes import viewed_clips
from memorability.study.params.hits import CatalogueSpec

# FMA's table gives genres by number, and names only these two.
_GENRE_NAMES = {12: "rock", 21: "hip-hop"}
# Near row 220 CAL500's labels slip by one row against its features, as a model of the first 150
# rows shows. It names no songs, so the rows round the slip, and the last, cannot be placed.
_FEATURE_ROWS, _LABEL_ROWS = np.r_[:200, 240:480], np.r_[:200, 241:481]


def ytmm(dataset: CatalogueSpec) -> Catalogue:
    """The released clips, with their videos' views as popularity."""
    clips = viewed_clips(dataset)
    popularity = Popularity("count of views", np.array([one.views for one in clips.values()]))
    sounds = [Sound(one.clip_id, file, str(file.sha256), one.place) for file, one in clips.items()]
    shown = pd.DataFrame({"id": [one.id for one in sounds]})
    return Catalogue(str(dataset.table), popularity.labels, popularity, shown=shown, sounds=sounds)


def fma(dataset: CatalogueSpec) -> Catalogue:
    """The rock and hip-hop titles of the Free Music Archive that have Echo Nest features."""
    tracks_file, features_file = map(fetch, dataset.assets)
    features = pd.read_json(features_file, precise_float=True).set_index("track_id")
    tracks = pd.read_csv(tracks_file, index_col="track_id", keep_default_na=False)
    tracks = tracks[tracks.index.isin(features.index)].sort_index()
    genres = [
        [_GENRE_NAMES.get(number, str(number)) for number in literal_eval(cell)]
        for cell in tracks["genres_all"]
    ]
    tags = tag_labels("tag", [literal_eval(cell) for cell in tracks["tags"]])
    popularity = Popularity("count of listens", tracks["listens"].to_numpy())
    return Catalogue(
        "FMA",
        pd.concat([popularity.labels, tag_labels("genre", genres), tags], axis=1),
        popularity,
        supplied=features.loc[tracks.index],
        shown=pd.DataFrame({"id": tracks.index}),
        dates=pd.to_datetime(tracks["date_created"]).dt.strftime("%Y%m%d").to_numpy(float),
        titles=tracks["title"].tolist(),
    )


def cal500(dataset: CatalogueSpec) -> Catalogue:
    """Mulan's release: 68 audio features and 174 labels for 440 of its 502 songs."""
    table = pd.DataFrame(arff.loadarff(fetch(dataset.assets[0]))[0])
    features = table.select_dtypes("number").iloc[_FEATURE_ROWS]
    labels = table.drop(columns=features.columns).iloc[_LABEL_ROWS] == b"1"
    return Catalogue("CAL500", labels.reset_index(drop=True), supplied=features)
