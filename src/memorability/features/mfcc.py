"""The paper's MFCC baseline: 20 coefficients and two derivatives, mean and SD (120 values)."""

from memorability.audio.format import RATE
from memorability.features.extraction.base import Extractor
from memorability.features.extraction.spectral import mfcc, with_derivatives
from memorability.study.params.features import Options


def load(options: Options) -> Extractor:
    names = [f"mfcc{index}" for index in range(20)]
    return lambda clip: with_derivatives(mfcc(clip.stacked(), rate=RATE), names).assign(
        shift=list(clip.shifted)
    )
