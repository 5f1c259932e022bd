"""The released YTMM clips, with their videos' views as popularity."""

from memorability.core.downloads.assets import released_clip
from memorability.hits.catalogue import Catalogue, TitleAudio, popularity_labels, thirds
from memorability.hits.sheet import viewed_clips
from memorability.study.params.hits import CatalogueSpec


def load(dataset: CatalogueSpec) -> Catalogue:
    clips = viewed_clips(dataset)
    return Catalogue(
        str(dataset.table),
        popularity_labels(thirds([clip.views for clip in clips])),
        ids=[clip.id for clip in clips],
        recordings=[
            TitleAudio(clip.id, clip.place, released_clip(clip.id, clip.sha256)) for clip in clips
        ],
    )
