"""Features that the user computed elsewhere. They need no audio, so all clips go at once."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from memorability.core.checksums import checksum
from memorability.core.files import replacing
from memorability.features.extraction.base import KEYS
from memorability.features.extraction.ready_made import read_ready_made
from memorability.features.extraction.table import to_arrow
from memorability.study.params.features import TableOptions


def write(options: TableOptions, clip_ids: Sequence[str], path: Path) -> None:
    """Store the clips' rows as an extractor's table is stored."""
    source = Path(options.file)
    ready = read_ready_made(source, clip_ids)
    # A stored table gives these names a meaning of its own.
    names = [f"{name}_" if name in (*KEYS, "embedding") else name for name in ready.names]
    rows = pd.DataFrame(ready.values.astype(np.float32), columns=names)
    rows.insert(0, "shift", 0)
    rows.attrs = {"blocks": json.dumps(ready.blocks), "source": checksum(source)}
    table = to_arrow("", rows).set_column(0, "clip_id", pa.array(clip_ids))
    with replacing(path) as scratch:
        pq.write_table(table, scratch)
