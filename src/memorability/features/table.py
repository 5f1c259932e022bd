"""Features that the user computed elsewhere. They need no audio, so all clips go at once."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from memorability.core.checksums import checksum
from memorability.features.extraction.base import KEYS
from memorability.features.extraction.ready_made import read_ready_made
from memorability.features.extraction.table import FeatureTable
from memorability.study.params.features import TableOptions


def read(options: TableOptions, clip_ids: Sequence[str]) -> FeatureTable:
    source = Path(options.file)
    ready = read_ready_made(source, clip_ids)
    # A stored table gives these names a meaning of its own.
    names = [f"{name}_" if name in (*KEYS, "embedding") else name for name in ready.names]
    rows = pd.DataFrame(ready.values.astype(np.float32), columns=names)
    rows.insert(0, "shift", 0)
    rows.attrs = {"blocks": json.dumps(ready.blocks), "source": checksum(source)}
    return FeatureTable.of(clip_ids, rows)
