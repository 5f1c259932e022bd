"""The paper's chroma baseline: 12 pitch classes and two derivatives, mean and SD (72 values)."""

from memorability.features.extraction.base import Extractor
from memorability.features.extraction.spectral import PITCH_CLASSES, chroma, with_derivatives
from memorability.study.params.features import Options


def load(options: Options) -> Extractor:
    return lambda clip: with_derivatives(chroma(clip.stacked()), list(PITCH_CLASSES)).assign(
        shift=list(clip.shifted)
    )
