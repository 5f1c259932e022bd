"""Encoders that run as the `transformers` library's own classes."""

import pickle
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from memorability.audio.format import Audio
from memorability.core.downloads.hub import model_config, model_folder
from memorability.core.own_code import blamed
from memorability.errors import AssetError, InputError
from memorability.features.networks.checkpoint import UNREADABLE, WRAPPERS, account
from memorability.features.networks.device import best_device, float32_convolutions, freeze
from memorability.features.networks.encoder import Encoder, weights_digest
from memorability.study.params.features import EncoderOptions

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
# Only training reads this vector, and many checkpoints go without it.
_TRAINING_ONLY = "masked_spec_embed"
# A whole CLAP model, and a MERT with a head, hold their encoder under these names.
_OUTER = rf"{WRAPPERS}|^(?:audio_model|mert_model)\."


def open_encoder(options: EncoderOptions) -> Encoder:
    name, class_name = options.encoder, _class_name(options)
    special = {"ASTModel": AstEncoder, "ClapAudioModel": ClapEncoder}
    folder = model_folder(name, with_code=class_name == "AutoModel")
    return special.get(class_name, StockEncoder)(folder, class_name, layers=options.layers)


def _class_name(options: EncoderOptions) -> str:
    config = model_config(options.encoder)
    kind, has_code = config.get("model_type"), "auto_map" in config
    # MERT is HuBERT but for these two additions. Its `attention_relax` is a part of the second.
    fits = kind in STOCK and not (config.get("feature_extractor_cqt") or config.get("deepnorm"))
    if has_code and options.trust_remote_code and not (fits and kind == "mert_model"):
        return "AutoModel"
    if fits:
        return STOCK[str(kind)]
    if has_code:
        raise InputError(
            f"{options.encoder} needs the code that comes with it. If you trust that code, pass "
            "--trust-remote-code, or in params.yaml set trust_remote_code: true"
        )
    raise InputError(
        f"{options.encoder} is a model of type {kind}, and the known audio encoders are whisper, "
        f"{', '.join(STOCK)}. Any other can run through a HEAR module, or on saved clips"
    )


class StockEncoder(Encoder):
    """A model whose `hidden_states` are its input and then each layer's (rows, positions, width).

    `class_name` names its class in `transformers`. `AutoModel` runs the folder's own code.
    """

    def __init__(self, folder: Path, class_name: str, *, layers: int | None = None) -> None:
        transformers.logging.set_verbosity_error()  # it reports the unused heads
        transformers.logging.disable_progress_bar()
        own_code = class_name == "AutoModel"
        self.front_end = _load_front_end(folder, own_code)
        self.rate, self.depth = self.front_end.sampling_rate, layers
        self.model = _load_model(folder, class_name, own_code)
        tensors = self.model.state_dict()
        self.weights_digest = weights_digest(
            {name: tensor for name, tensor in tensors.items() if _TRAINING_ONLY not in name}
        )
        if not own_code:
            self._shorten()
        # These two may read a linear layer's weights themselves, which freezing would hide.
        if own_code or class_name == "WavLMModel":
            self.model.to(best_device()).eval()
        else:
            freeze(self.model)

    @torch.inference_mode()
    def layers(self, audio: Audio) -> Iterator[Tensor]:
        with blamed(f"running {self.model.name_or_path}"), float32_convolutions():
            rows = [self._states(self._run(row), len(row) / self.rate) for row in audio]
        return islice(map(torch.cat, zip(*rows, strict=True)), self.depth)

    def _run(self, samples: Audio) -> Any:
        inputs = self._inputs(samples).to(best_device(), torch.float32)
        output = self.model(**inputs, output_hidden_states=True)
        if not getattr(output, "hidden_states", None):
            raise InputError(
                f"{self.model.name_or_path}: its own code gives no hidden states with transformers "
                f"{transformers.__version__}. Run it in its own environment, on the clips that "
                "`memorability evaluate --save-clips` writes"
            )
        return output

    def _inputs(self, samples: Audio) -> Any:
        return self.front_end(samples, sampling_rate=self.rate, return_tensors="pt")

    def _states(self, output: Any, seconds: float) -> list[Tensor]:
        return list(output.hidden_states[1:])

    def _shorten(self) -> None:
        self.model.encoder.layers = self.model.encoder.layers[: self.depth]


class AstEncoder(StockEncoder):
    """AST pads a clip to the length that it was trained on. Only the clip's patches are pooled."""

    def _states(self, output: Any, seconds: float) -> list[Tensor]:
        config = self.model.config
        bands = (config.num_mel_bins - config.patch_size) // config.frequency_stride + 1
        frames = round(100 * seconds) - 2  # of 25 ms, every 10 ms
        steps = (frames - config.patch_size) // config.time_stride + 1
        grids = [states[:, 2:].unflatten(1, (bands, -1)) for states in output.hidden_states[1:]]
        return [grid[:, :, :steps].transpose(1, 2).flatten(1, 2) for grid in grids]

    def _shorten(self) -> None:
        self.model.layers = self.model.layers[: self.depth]


class ClapEncoder(StockEncoder):
    """CLAP's layers are its four stages. It repeats a clip to 10 s, folded into a square."""

    def _inputs(self, samples: Audio) -> Any:
        # Despite its name, this setting picks the form of spectrogram that the model takes.
        self.front_end.truncation = "fusion" if self.model.config.enable_fusion else "rand_trunc"
        inputs = super()._inputs(samples)
        # The library calls one clip of each batch longer than 10 s, as only training should.
        inputs["is_longer"][:] = False
        return inputs

    def _states(self, output: Any, seconds: float) -> list[Tensor]:
        folds = self.model.audio_encoder.freq_ratio
        # From (rows, width, fold, band, step) to the order of time, with repeats side by side.
        grids = [states.unflatten(2, (folds, -1)) for states in output.hidden_states[1:]]
        timed = [grid.permute(0, 2, 4, 3, 1).flatten(1, 3) for grid in grids]
        repeats = max(1, int(self.front_end.max_length_s // seconds))
        return [one.unflatten(1, (repeats, -1)).transpose(1, 2).flatten(1, 2) for one in timed]

    def _shorten(self) -> None:
        """Its output needs all stages."""


def _load_front_end(folder: Path, own_code: bool) -> Any:
    # Training scripts save it once, in the folder that holds their checkpoints.
    is_bare = folder.name.startswith("checkpoint-") and not any(folder.glob("*processor_config.*"))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "At least one mel filter")  # as in training
            return transformers.AutoFeatureExtractor.from_pretrained(
                folder.parent if is_bare else folder, trust_remote_code=own_code
            )
    except (OSError, ValueError) as error:
        raise AssetError(
            f"{folder}: its preprocessor_config.json, which gives the sample rate, is missing or "
            "unusable. Save the model's feature extractor there, with save_pretrained"
        ) from error


def _load_model(folder: Path, class_name: str, own_code: bool) -> Any:
    try:
        model, report = getattr(transformers, class_name).from_pretrained(
            folder,
            dtype=torch.float32,
            key_mapping=None if own_code else {_OUTER: ""},
            output_loading_info=True,
            trust_remote_code=own_code,
            use_kernels=False,  # it may fetch code from the hub
            weights_only=True,
        )
    except (*UNREADABLE, ImportError, pickle.UnpicklingError) as error:
        raise AssetError(f"{folder} does not load as {class_name}: {error}") from error
    # The library fills gaps with random numbers, and drops the tensors that it has no place for.
    missing, unused = (
        {name.removeprefix(f"{model.base_model_prefix}.") for name in report[kind]}
        - {_TRAINING_ONLY}
        for kind in ("missing_keys", "unexpected_keys")
    )
    inside = {name for name in unused if name.partition(".")[0] in dict(model.named_children())}
    account(folder, missing=missing, inside=inside, outside=unused - inside)
    return model
