"""Every layer of a frozen encoder from the Hugging Face hub or a folder, pooled over time."""

from memorability.core.downloads.hub import revision
from memorability.features.networks.encoder import Layers
from memorability.features.networks.families import open_encoder
from memorability.study.params.features import EncoderOptions


def load(options: EncoderOptions) -> Layers:
    encoder = open_encoder(
        options.encoder, layers=options.layers, trust_code=options.trust_remote_code
    )
    return Layers(encoder, revision=revision(options.encoder))
