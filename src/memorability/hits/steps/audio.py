"""Describe every title's audio, one file a title under work/, and merge them into one table."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.audio.copies import copy_groups, fingerprint
from memorability.core.code_digest import code_digest
from memorability.core.files import digest, replacing
from memorability.features.extraction.cache import RowCache
from memorability.hits.catalogue import Catalogue
from memorability.hits.names import AUDIO_FEATURES
from memorability.hits.sound.generic import RATE
from memorability.hits.sound.title import describe, read_title
from memorability.hits.steps.rows import CACHE, fill

# The longest title takes 3 GB.
_TITLES_AT_ONCE = 8
# Music has 30 peaks a second. Comparing this many takes about 4 GB, so a large catalogue is
# compared by its titles' openings.
_PEAKS_A_TITLE, _PEAKS_IN_ALL = 2**13, 2**24


def write_audio_features(catalogue: Catalogue, folder: Path) -> None:
    """The generic and specific sets, and `recording`: a number that copies share."""
    count = len(catalogue.recordings or ())
    most_peaks = min(_PEAKS_A_TITLE, _PEAKS_IN_ALL >> count.bit_length())
    features = RowCache(
        CACHE / "audio", code_digest(["hits.sound.title", "features.extraction.table"])
    )
    peaks = RowCache(
        CACHE / "peaks", digest(code_digest(["audio.copies", "audio.decode"]), most_peaks)
    )

    def store(title: str, checksum: str, file: Path) -> None:
        samples = read_title(file)
        if not features.has(title, checksum):
            features.store(title, checksum, describe(samples))
        found = fingerprint(samples, rate=RATE)[:most_peaks]
        peaks.store(title, checksum, pd.DataFrame(found, columns=["time", "pitch"]))

    with threadpool_limits(1):
        content = fill(catalogue, [features, peaks], store, at_once=_TITLES_AT_ONCE)
    table, found = _merged(features, content), _merged(peaks, content)
    values, rows = found[["time", "pitch"]].to_numpy(np.int32), found.groupby("clip_id").indices
    table["recording"] = copy_groups([values[rows.get(title, slice(0))] for title in content])
    with replacing(folder / AUDIO_FEATURES) as scratch:
        table.to_parquet(scratch, index=False, compression="zstd", use_dictionary=False)


def _merged(rows: RowCache, content: dict[str, str]) -> pd.DataFrame:
    with TemporaryDirectory() as scratch:
        rows.merge(content, path := Path(scratch) / "rows.parquet")
        return pd.read_parquet(path)
