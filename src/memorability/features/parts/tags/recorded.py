"""The PANNs scores that the study's authors recorded for their clips."""

from collections.abc import Callable
from pathlib import Path

from memorability.errors import InputError
from memorability.features.extraction.base import Clip
from memorability.study.manifest import ID_COLUMNS, clip_id
from memorability.study.params.features import HandcraftedOptions
from memorability.study.tables.sheets import read_rows

TAGS = ("music", "musical_instrument")


def load(options: HandcraftedOptions) -> Callable[[Clip], dict[str, float]]:
    path = Path(str(options.recorded_tags))
    # An empty cell was outside the ten best classes. The authors use 0.
    scores = {
        clip_id(row): {tag: row.number(tag) if row.has(tag) else 0.0 for tag in TAGS}
        for row in read_rows(path, one_of=ID_COLUMNS)
    }

    def look_up(clip: Clip) -> dict[str, float]:
        if clip.id not in scores:
            raise InputError(
                f"{path} has no row for {clip.id!r}; set features.handcrafted.tags to none or panns"
            )
        return scores[clip.id]

    return look_up
