"""Every layer of musicnn, a small encoder that was trained on music."""

from memorability.core.downloads.assets import fetch
from memorability.features.networks.encoder import Layers
from memorability.features.networks.musicnn import Musicnn
from memorability.study.params.features import MusicnnOptions


def load(options: MusicnnOptions) -> Layers:
    return Layers(Musicnn(fetch(options.assets()[0])))
