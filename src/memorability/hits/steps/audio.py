"""Describe every title's audio, one file a title under work/, and merge them into one table."""

from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.audio.copies import copy_groups, fingerprint
from memorability.core.checksums import checksum
from memorability.core.code_digest import code_digest
from memorability.core.downloads.assets import Asset
from memorability.core.files import digest, replacing
from memorability.errors import AudioError, InputError
from memorability.features import table as ready_made
from memorability.features.extraction.cache import RowCache, Sound, extracted
from memorability.hits.catalogue import Catalogue
from memorability.hits.names import AUDIO_FEATURES
from memorability.hits.sound.generic import RATE
from memorability.hits.sound.title import describe, read_title
from memorability.study.params.features import Options, TableOptions

CACHE = Path("work/hits")
# The longest title takes 3 GB.
_TITLES_AT_ONCE = 8
# Music has 30 peaks a second. Comparing this many takes about 4 GB, so a large catalogue is
# compared by its titles' openings.
_PEAKS_A_TITLE, _PEAKS_IN_ALL = 2**13, 2**24


def write_audio_features(catalogue: Catalogue, folder: Path) -> None:
    """The generic and specific sets, and `recording`: a number that copies share."""
    count = len(catalogue.recordings or ())
    most_peaks = min(_PEAKS_A_TITLE, _PEAKS_IN_ALL >> count.bit_length())

    def peaks_of(_: Sound, file: Path) -> pd.DataFrame:
        found = fingerprint(read_title(file), rate=RATE)[:most_peaks]
        return pd.DataFrame(found, columns=["time", "pitch"])

    features = RowCache(
        CACHE / "audio",
        code_digest(["hits.sound.title", "features.extraction.table.to_arrow"]),
        lambda _, file: describe(read_title(file)),
        _TITLES_AT_ONCE,
    )
    recipe = digest(code_digest(["audio.copies.fingerprint", "audio.decode"]), most_peaks)
    peaks, sounds = RowCache(CACHE / "peaks", recipe, peaks_of, _TITLES_AT_ONCE), _sounds(catalogue)
    with threadpool_limits(1):
        table, found = (one.table(sounds).stored.to_pandas() for one in (features, peaks))
    values, rows = found[["time", "pitch"]].to_numpy(np.int32), found.groupby("clip_id").indices
    table["recording"] = copy_groups([values[rows.get(one.id, slice(0))] for one in sounds])
    with replacing(folder / AUDIO_FEATURES) as scratch:
        table.to_parquet(scratch, index=False, compression="zstd", use_dictionary=False)


def write_extracted(catalogue: Catalogue, options: Options, path: Path) -> None:
    """The table of one of the main study's extractors, with each title's mean over its windows."""
    sounds = _sounds(catalogue)
    if isinstance(options, TableOptions):
        ready_made.read(options, [one.id for one in sounds]).write(path)
    else:
        extracted(options, CACHE / options.kind, tracks="stretch").table(sounds).write(path)


def _sounds(catalogue: Catalogue) -> list[Sound]:
    if not catalogue.recordings:
        raise InputError(f"{catalogue.name}: it has no audio; name its column with --file")
    sounds: dict[str, Sound] = {}
    for one in catalogue.recordings:
        content = one.source.sha256 if isinstance(one.source, Asset) else checksum(one.source)
        sounds[one.id] = Sound(one.id, one.source, content or "", one.place)
    if absent := [one for one in sounds.values() if not one.content]:
        lines = [f"{one.place}: there is no file {one.file}" for one in absent]
        raise AudioError("\n".join([*lines, "Fix or remove these rows, then run again."]))
    return list(sounds.values())
