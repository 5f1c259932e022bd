"""The PANNs scores that the study's authors recorded for their clips."""

from collections.abc import Callable
from pathlib import Path

from memorability.errors import InputError
from memorability.features.extraction.base import Clip
from memorability.study.manifest import clip_ids, clip_table
from memorability.study.params.features import HandcraftedOptions

TAGS = ("music", "musical_instrument")


def load(options: HandcraftedOptions) -> Callable[[Clip], dict[str, float]]:
    path = Path(str(options.recorded_tags))
    table = clip_table(path)
    # An empty cell was outside the ten best classes. The authors use 0.
    scores = table.features(TAGS).fillna(0.0).set_index(clip_ids(table)).T.to_dict()

    def look_up(clip: Clip) -> dict[str, float]:
        if clip.id not in scores:
            raise InputError(
                f"{path} has no row for {clip.id!r}; set features.handcrafted.tags to none or panns"
            )
        return scores[clip.id]

    return look_up
