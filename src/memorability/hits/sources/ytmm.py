"""The released YTMM clips, with their videos' views as popularity."""

import numpy as np

from memorability.core.downloads.assets import released_clip
from memorability.hits.catalogue import Catalogue, Popularity, TitleAudio
from memorability.hits.sheet import viewed_clips
from memorability.study.params.hits import CatalogueSpec


def load(dataset: CatalogueSpec) -> Catalogue:
    clips = viewed_clips(dataset)
    popularity = Popularity("count of views", np.array([clip.views for clip in clips]))
    return Catalogue(
        str(dataset.table),
        popularity.labels,
        popularity,
        ids=[clip.id for clip in clips],
        recordings=[
            TitleAudio(clip.id, clip.place, released_clip(clip.id, clip.sha256)) for clip in clips
        ],
    )
