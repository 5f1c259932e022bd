"""The responses of 400 untrained filters to a clip's spectrogram. They need no download."""

from memorability.features.networks.encoder import Layers
from memorability.features.networks.musicnn import RandomFilters
from memorability.study.params.features import FiltersOptions


def load(options: FiltersOptions) -> Layers:
    return Layers(RandomFilters(options.seed))
