"""Every layer of a frozen encoder from the Hugging Face hub or a folder, pooled over time."""

from importlib import import_module

from memorability.core.downloads.hub import model_config, model_folder, revision
from memorability.features.networks.encoder import Layers
from memorability.features.networks.whisper import WhisperEncoder
from memorability.study.params.features import EncoderOptions


def load(options: EncoderOptions) -> Layers:
    """The model's `config.json` decides what runs it, before any weights are downloaded."""
    name, config = options.encoder, model_config(options.encoder)
    own_code = options.trust_remote_code and "auto_map" in config
    if config.get("model_type") == "whisper" and not own_code:
        encoder = WhisperEncoder(
            model_folder(name), layers=options.layers, bfloat16=options.bfloat16
        )
    else:
        # By name, so that Whisper's tracked tables do not depend on the other families' code.
        encoder = import_module("memorability.features.networks.stock").open_encoder(options)
    return Layers(encoder, revision=revision(name))
