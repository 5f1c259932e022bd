"""Which class runs a pretrained encoder. Its `config.json` decides, before any weights are read."""

from typing import Any

from memorability.core.downloads.hub import model_config, model_folder
from memorability.errors import InputError
from memorability.features.networks.encoder import Encoder
from memorability.features.networks.whisper import WhisperEncoder

# From `model_type` to the class in `transformers`.
STOCK = {
    "wav2vec2": "Wav2Vec2Model",
    "hubert": "HubertModel",
    "wavlm": "WavLMModel",
    "data2vec-audio": "Data2VecAudioModel",
    "mert_model": "HubertModel",
    "audio-spectrogram-transformer": "ASTModel",
    "clap": "ClapAudioModel",
    "clap_audio_model": "ClapAudioModel",
}


def open_encoder(name: str, *, layers: int | None = None, trust_code: bool = False) -> Encoder:
    """With `layers`, only the first so many are run."""
    config = model_config(name)
    if own_code := trust_code and "auto_map" in config:
        class_name = "AutoModel"
    elif config.get("model_type") == "whisper":
        return WhisperEncoder(model_folder(name), layers=layers)
    else:
        class_name = _stock_class(name, config)

    from memorability.features.networks import stock

    special = {"ASTModel": stock.AstEncoder, "ClapAudioModel": stock.ClapEncoder}
    folder = model_folder(name, with_code=own_code)
    return special.get(class_name, stock.StockEncoder)(folder, class_name, layers=layers)


def _stock_class(name: str, config: dict[str, Any]) -> str:
    kind = config.get("model_type")
    # MERT is HuBERT, unless one of its own additions is switched on.
    extended = config.get("feature_extractor_cqt") or config.get("deepnorm")
    if kind in STOCK and not extended and config.get("attention_relax", 0) <= 0:
        return STOCK[kind]
    if "auto_map" in config:
        raise InputError(
            f"{name} needs the code that comes with it. If you trust that code, pass "
            "--trust-remote-code, or in params.yaml set trust_remote_code: true"
        )
    raise InputError(
        f"{name} is a model of type {kind}, and the known audio encoders are whisper, "
        f"{', '.join(STOCK)}. Any other can run through a HEAR module"
    )
