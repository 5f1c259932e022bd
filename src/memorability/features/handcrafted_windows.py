"""The handcrafted features of nine 1 s windows a clip, as the authors' code takes them."""

from functools import partial

from memorability.audio.format import RATE
from memorability.features.extraction.base import Extractor
from memorability.features.handcrafted import assemble
from memorability.study.params.features import HandcraftedOptions


def load(options: HandcraftedOptions) -> Extractor:
    return partial(assemble(options).by_segment, length=RATE)
