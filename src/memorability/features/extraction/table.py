"""How an extractor's rows are stored.

Named features are one parquet column each. An embedding, whose thousands of columns would make
parquet slow and large, is one list column, `embedding`.
The rows' `attrs` become the file's metadata.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from memorability.features.extraction.base import KEYS

WIDEST_NAMED = 256


def to_arrow(clip_id: str, rows: pd.DataFrame) -> pa.Table:
    keys = [name for name in KEYS if name in rows]
    values = rows.drop(columns=keys)
    columns = {"clip_id": pa.array([clip_id] * len(rows))}
    columns |= {name: pa.array(rows[name].to_numpy()) for name in keys}
    if values.shape[1] > WIDEST_NAMED:
        flat = pa.array(values.to_numpy().ravel())
        columns["embedding"] = pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
    else:
        columns |= {name: pa.array(values[name].to_numpy(np.float32)) for name in values}
    return pa.table(columns, metadata=rows.attrs or None)
