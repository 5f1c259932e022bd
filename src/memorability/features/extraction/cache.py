"""Each clip's rows in a file of their own, so that finished work is never done twice."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from memorability.core.files import digest, replacing
from memorability.errors import AssetError, AudioError
from memorability.features.extraction.table import to_arrow


@dataclass(frozen=True)
class RowCache:
    """`recipe` is a digest of all that decides the rows but the audio, and `audio` one of that."""

    folder: Path
    recipe: str

    def has(self, clip_id: str, audio: str) -> bool:
        return self._file(clip_id, audio).is_file()

    def store(self, clip_id: str, audio: str, rows: pd.DataFrame) -> None:
        finite = np.isfinite(rows.to_numpy(float)).all(axis=0)
        if not finite.all():
            feature = f"{self.folder.name} feature {rows.columns[~finite][0]}"
            raise AudioError(f"clip {clip_id}: its {feature} is NaN")
        with replacing(self._file(clip_id, audio)) as scratch:
            pq.write_table(to_arrow(clip_id, rows), scratch)

    def merge(self, audio: Mapping[str, str], path: Path) -> None:
        """Write the rows of some clips, which `audio` maps to their digests, as one table."""
        tables = [pq.ParquetFile(self._file(*clip)).read() for clip in audio.items()]
        # A model on the hub can change under its name.
        if any(table.schema.metadata != tables[0].schema.metadata for table in tables):
            raise AssetError(
                f"The weights behind the {self.folder.name} features changed after some clips "
                f"were extracted. Delete {self.folder} and run again."
            )
        merged = pa.concat_tables(tables).combine_chunks()
        with replacing(path) as scratch:
            pq.write_table(merged, scratch, compression="zstd", use_dictionary=False)

    def _file(self, clip_id: str, audio: str) -> Path:
        return self.folder / f"{digest(self.recipe, clip_id, audio)}.parquet"
