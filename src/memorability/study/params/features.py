"""The `features` section: one entry an extractor."""

import importlib
from itertools import compress
from typing import Any, Literal

from pydantic import ConfigDict, Field, PositiveInt

from memorability.core.downloads.hub import pinned
from memorability.core.own_code import source_files
from memorability.study.params.base import Name, Section, UserPath


class Options(Section):
    """`kind` names a module of `memorability.features`. It is the entry's name by default."""

    kind: Name
    max_shift: int = Field(0, ge=0, le=12)

    @property
    def shifts(self) -> list[int]:
        return list(range(-self.max_shift, self.max_shift + 1))

    def load(self) -> Any:
        """The extractor."""
        return importlib.import_module(f"memorability.features.{self.kind}").load(self)

    def modules(self) -> list[str]:
        """Modules that these options pick by name, which no import statement shows."""
        return [f"features.{self.kind}"]

    def paths(self) -> list[str]:
        """Files or folders of the user's whose content the features depend on."""
        return []

    def assets(self) -> list[str]:
        """Names in the asset registry, fetched before any long work."""
        return []

    def hub_models(self) -> list[str]:
        """Pretrained models, each a hub name or a folder, fetched before any long work."""
        return []

    def components(self) -> list[str]:
        """The parts chosen, as every table row that depends on them names them."""
        return []

    def stand_ins(self) -> list[str]:
        """Those of `components` that take the place of the paper's own parts."""
        return []


class OpenOptions(Options):
    """For an extractor with no schema here: its other keys reach `load` as attributes."""

    model_config = ConfigDict(extra="allow")


class HandcraftedOptions(Options):
    kind: Name = "handcrafted"
    stems: Literal["bands", "spleeter"] = "bands"
    mood: Literal["emomusic", "pmemo"] = "emomusic"
    tags: Literal["recorded", "panns", "none"] = "none"
    recorded_tags: UserPath | None = None
    spleeter_model: UserPath | None = None
    panns_checkpoint: UserPath | None = None
    pmemo_folder: UserPath | None = None

    def modules(self) -> list[str]:
        parts = [
            f"features.parts.{part}.{getattr(self, part)}" for part in ("stems", "mood", "tags")
        ]
        return [*super().modules(), *parts]

    def paths(self) -> list[str]:
        used = [
            self.recorded_tags if self.tags == "recorded" else None,
            self.panns_checkpoint if self.tags == "panns" else None,
            self.spleeter_model if self.stems == "spleeter" else None,
        ]
        if self.mood == "pmemo" and self.pmemo_folder:
            used.append(f"{self.pmemo_folder}/features/static_features.csv")
            used.append(f"{self.pmemo_folder}/annotations/static_annotations.csv")
        return [path for path in used if path]

    def assets(self) -> list[str]:
        names = []
        if self.stems == "spleeter" and not self.spleeter_model:
            names += ["spleeter/4stems.tar.gz"]
        if self.mood == "emomusic":
            names += ["emomusic/emoMusic.csv", "emomusic/emoMusic_mfcc.npy"]
        if self.tags == "panns":
            names += ["audioset/class_labels_indices.csv"]
            names += [] if self.panns_checkpoint else ["panns/Cnn14_mAP=0.431.pth"]
        return names

    def components(self) -> list[str]:
        names = {
            "bands": "band split (stand-in for Spleeter)",
            "spleeter": "Spleeter" + _own(self.spleeter_model),
            "emomusic": "emoMusic (stand-in for PMEmo)",
            "pmemo": "PMEmo",
            "recorded": "authors' recorded PANNs",
            "panns": "PANNs" + _own(self.panns_checkpoint),
            "none": "none",
        }
        return [f"{part}: {names[getattr(self, part)]}" for part in ("stems", "mood", "tags")]

    def stand_ins(self) -> list[str]:
        replaced = [
            self.stems == "bands" or self.spleeter_model,
            self.mood == "emomusic",
            self.tags == "panns" and self.panns_checkpoint,
        ]
        return list(compress(self.components(), replaced))


class TransformerOptions(Options):
    kind: Name = "transformer"
    weights: Literal["imagenet", "ssast-base", "ssast-tiny"] = "imagenet"
    vit: UserPath = "google/vit-base-patch16-224"
    checkpoint: UserPath | None = None

    def paths(self) -> list[str]:
        return [self.checkpoint] if self.checkpoint and self.weights != "imagenet" else []

    def assets(self) -> list[str]:
        if self.checkpoint or self.weights == "imagenet":
            return []
        return [f"ssast/{self._official_name()}.pth"]

    def hub_models(self) -> list[str]:
        return [pinned(self.vit)] if self.weights == "imagenet" else []

    def components(self) -> list[str]:
        if self.weights == "imagenet":
            return [f"transformer: ImageNet ViT, {self.vit} (stand-in for the paper's weights)"]
        return [f"transformer: {self._official_name()}{_own(self.checkpoint)}"]

    def stand_ins(self) -> list[str]:
        return self.components() if self.weights == "imagenet" or self.checkpoint else []

    def _official_name(self) -> str:
        return f"SSAST-{self.weights.removeprefix('ssast-').title()}-Patch-400"


class ConvnetOptions(Options):
    kind: Name = "convnet"

    def assets(self) -> list[str]:
        return ["convnet/weights_layer4_theano.hdf5"]


class MusicnnOptions(Options):
    kind: Name = "musicnn"

    def assets(self) -> list[str]:
        return ["musicnn/msd_musicnn.data"]


class FiltersOptions(Options):
    kind: Name = "filters"
    seed: int = Field(0, ge=0, lt=2**32)


class EncoderOptions(Options):
    kind: Name = "encoder"
    encoder: UserPath
    layers: PositiveInt | None = None
    trust_remote_code: bool = False
    bfloat16: bool = False

    def modules(self) -> list[str]:
        others = ["features.networks.stock", "audio.full_band"]
        return super().modules() + others * (not self.encoder.startswith("openai/whisper-"))

    def hub_models(self) -> list[str]:
        return [pinned(self.encoder)]

    def components(self) -> list[str]:
        return [f"encoder: {self.encoder}"]


class WhisperOptions(EncoderOptions):
    kind: Name = "whisper"
    encoder: UserPath = "openai/whisper-small"


class HearOptions(Options):
    kind: Name = "hear"
    module: UserPath
    checkpoint: UserPath | None = None

    def modules(self) -> list[str]:
        return [*super().modules(), "audio.full_band"]

    def paths(self) -> list[str]:
        return [*source_files(self.module), *filter(None, [self.checkpoint])]

    def components(self) -> list[str]:
        return [f"HEAR module: {self.module}" + f" ({self.checkpoint})" * bool(self.checkpoint)]


class TableOptions(Options):
    kind: Name = "table"
    file: UserPath
    max_shift: int = Field(0, ge=0, le=0)

    def paths(self) -> list[str]:
        return [self.file]

    def components(self) -> list[str]:
        return [f"ready-made table: {self.file}"]


SCHEMAS: dict[str, type[Options]] = {
    "handcrafted": HandcraftedOptions,
    "handcrafted_windows": HandcraftedOptions,
    "chroma": Options,
    "mfcc": Options,
    "convnet": ConvnetOptions,
    "musicnn": MusicnnOptions,
    "filters": FiltersOptions,
    "transformer": TransformerOptions,
    "whisper": WhisperOptions,
    "encoder": EncoderOptions,
    "hear": HearOptions,
    "table": TableOptions,
}


def _own(path: str | None) -> str:
    return f" (unverified weights: {path.rstrip('/').rpartition('/')[2]})" if path else ""
