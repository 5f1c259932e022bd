"""No tag scores, which leaves 38 handcrafted features."""

from collections.abc import Callable

from memorability.features.extraction.base import Clip
from memorability.study.params.features import HandcraftedOptions


def load(options: HandcraftedOptions) -> Callable[[Clip], dict[str, float]]:
    return lambda clip: {}
