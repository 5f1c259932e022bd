"""Run a model's extractors on prepared clips."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memorability.audio.format import RATE, Origin
from memorability.audio.full_band import full_band
from memorability.audio.samples import Audio
from memorability.errors import AssetError, InputError
from memorability.features.extraction.base import KEYS, Clip
from memorability.features.extraction.table import is_clean
from memorability.scoring.model import Model, Table
from memorability.study.params.features import SCHEMAS, OpenOptions

# Each table's rows for one clip. There is one row, unless its extractor has windows of its own.
Rows = dict[str, NDArray]


class Extractors:
    """`encoder` names a copy of the first encoder among the tables."""

    def __init__(self, model: Model, encoder: str | None = None) -> None:
        self.tables, depths = model.tables, model.depths()
        self.options = {
            name: _to_run(table, depths[name])
            for name, table in model.tables.items()
            if name in depths
        }
        if encoder is not None:
            first = next((one for one in self.options.values() if "encoder" in one), None)
            if first is None:
                raise InputError("this model uses no encoder, so --encoder does not apply")
            first["encoder"] = encoder

    @cached_property
    def loaded(self) -> dict[str, Any]:
        """Loaded late, so that a bad file is refused without the wait."""
        for folder in (Path(options.get("encoder", "")) for options in self.options.values()):
            if folder.is_absolute() and not folder.is_dir():
                raise AssetError(f"The encoder {folder} is not there. Name a copy with --encoder")
        return {
            name: SCHEMAS.get(options["kind"], OpenOptions)(**options).load()
            for name, options in self.options.items()
        }

    def rows(self, clip: Audio, origin: Origin | None) -> Rows:
        found = {}
        for name, extractor in self.loaded.items():
            rows = extractor(self._as_trained(name, clip, origin))
            if self.tables[name].weights not in (None, rows.attrs.get("weights")):
                raise self._other_weights(name)
            plain = rows[is_clean(rows)]
            found[name] = plain.drop(columns=[key for key in KEYS if key in rows]).to_numpy()
        return found

    def without_parts(self, clip: Audio, origin: Origin | None, parts: int, turn: float) -> Rows:
        """For the tables that pool over time: a row without each equal stretch of the clip."""
        return {
            name: extractor.without_parts(self._as_trained(name, clip, origin, turn), parts)
            for name, extractor in self.loaded.items()
            if hasattr(extractor, "without_parts")
        }

    def joined(self, rows: Rows, names: Collection[str]) -> NDArray:
        """Side by side, as in training. Layers that were not run are zeros, which nothing reads."""
        widths = [self.tables[name].width for name in names]
        x = np.zeros((max(len(rows[name]) for name in names), sum(widths)), np.float32)
        for name, start, width in zip(names, np.cumsum([0, *widths]), widths, strict=False):
            values = rows[name][:, :width]
            x[:, start : start + values.shape[1]] = values
        return x

    def _as_trained(self, name: str, clip: Audio, origin: Origin | None, turn: float = 0) -> Clip:
        """At the table's rate, and rotated by the share `turn` of its length."""
        rate = self.tables[name].rate if origin else RATE
        samples = full_band(origin, rate) if origin and rate > RATE else clip
        return Clip("", {0: np.roll(samples, -round(turn * len(samples)))}, rate)

    def _other_weights(self, name: str) -> AssetError:
        used, trained = self.options[name].get("encoder"), self.tables[name].options.get("encoder")
        advice = f"Name a copy of {trained}, as it was then, with --encoder"
        return AssetError(
            f"The weights of {used or name} are not those that the model was trained on. "
            + (advice if trained else "Restore them, or train the model again")
        )


def _to_run(table: Table, depth: int) -> dict[str, Any]:
    options: dict[str, Any] = {**table.options, "max_shift": 0}
    if depth and "layers" in options:
        options["layers"] = depth
    if options["kind"] in ("whisper", "encoder"):
        name = options["encoder"]
        options["bfloat16"] = True  # where the processor has it
        if table.revision and "@" not in name and not Path(name).is_dir():
            options["encoder"] += f"@{table.revision}"
    return options
