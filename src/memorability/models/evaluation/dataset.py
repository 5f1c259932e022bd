"""Feature tables joined with their clips' labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from memorability.errors import InputError
from memorability.features.extraction.table import FeatureTable, is_clean
from memorability.models.base import TrainingRows

# The SD of the paper's scores, for which the models' settings were chosen.
_USUAL_SD = 0.17


@dataclass(frozen=True)
class Dataset:
    """`clips` has `clip_id, n_trials, group` and the labels. The arrays have one entry a row.

    `clip` is a row's position in `clips`. `clean` rows, neither shifted nor augmented, are the
    only ones that are ever tested. `blocks` has each table's block widths, in column order.
    """

    clips: pd.DataFrame
    x: NDArray
    clip: NDArray
    clean: NDArray
    names: list[str]
    blocks: Sequence[Sequence[int]] = ()
    target: str = "score"
    is_rate: bool = True

    @property
    def y(self) -> NDArray:
        return self.clips[self.target].to_numpy(float)

    def training(self, train_clips: NDArray, seed: int) -> TrainingRows:
        """All rows of the clips that a mask marks."""
        rows = train_clips[self.clip]
        clip = self.clip[rows]
        # Binomial noise is known for a hit rate alone.
        counted = self.is_rate and self.target == "score"
        counts = self.clips["n_trials"].to_numpy(float) if counted else np.full(len(self.y), np.nan)
        return TrainingRows(
            x=self.x[rows],
            y=self.y[clip],
            groups=self.clips["group"].to_numpy()[clip],
            clean=self.clean[rows],
            n_trials=counts[clip],
            seed=seed,
            blocks=self.blocks,
        )

    def unit(self, train_clips: NDArray) -> float:
        """Ratings are divided by this while a model is fitted, so their scale does not matter."""
        return 1.0 if self.is_rate else float(self.y[train_clips].std() / _USUAL_SD) or 1.0


def load_dataset(
    tables: Path | FeatureTable | Sequence[Path | FeatureTable],
    clips: pd.DataFrame,
    *,
    target: str = "score",
    is_rate: bool = True,
    pitch_shift: bool = False,
) -> Dataset:
    """The clips that have a label and a row in each table. Shifted rows need `pitch_shift`."""
    given = tables if isinstance(tables, Sequence) else [tables]
    first, *others = (FeatureTable.read(one) if isinstance(one, Path) else one for one in given)
    keys, x, names, widths = first.keys, first.values, first.names, [[*first.blocks.values()]]
    for path, other in zip(given[1:], others, strict=True):
        other_keys = other.keys
        shared = [key for key in keys if key in other_keys]
        plain = ~other_keys.get("augmented", pd.Series(False, other_keys.index))
        beside = other_keys[plain | ("augmented" in shared)]
        if beside.duplicated(shared).any():
            raise InputError(f"{path} has several rows a clip, so it must come first in its list")
        pairs = keys.reset_index().merge(beside[shared].reset_index(), on=shared)
        keys, x = (
            pairs[list(keys)],
            np.hstack([x[pairs["index_x"]], other.values[pairs["index_y"]]]),
        )
        names, widths = names + other.names, [*widths, [*other.blocks.values()]]
    clips = clips[clips["clip_id"].isin(keys["clip_id"]) & clips[target].notna()]
    clips = clips.reset_index(drop=True)
    clip = pd.Index(clips["clip_id"]).get_indexer(keys["clip_id"])
    rows = (clip >= 0) & ((keys["shift"].to_numpy() == 0) | pitch_shift)
    x = x[rows].astype(np.float32)
    return Dataset(clips, x, clip[rows], is_clean(keys)[rows], names, widths, target, is_rate)
