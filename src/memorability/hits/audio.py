"""The feature tables of a catalogue's audio. Each title's row is kept under work/."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from memorability.audio.clip import is_silent
from memorability.audio.copies import copy_groups, fingerprint
from memorability.audio.decode import decode
from memorability.audio.format import Audio
from memorability.core.code_digest import code_digest
from memorability.core.files import digest
from memorability.errors import AudioError
from memorability.features import table as ready_made
from memorability.features.extraction.cache import RowCache, Sound, extracted
from memorability.features.extraction.table import FeatureTable
from memorability.hits.catalogue import Catalogue
from memorability.hits.sound.generic import RATE, generic_features
from memorability.hits.sound.specific import specific_features
from memorability.study.params.features import Options, TableOptions

CACHE = Path("work/hits")
SHORTEST_S, LONGEST_MINUTES = 3, 30
# Float audio may peak above 1, but not so far that variances of power overflow.
_HIGHEST_PEAK = 1e5
# The longest title takes 3 GB.
_TITLES_AT_ONCE = 8
# Music has 30 peaks a second. Comparing this many takes about 4 GB, so a large catalogue is
# compared by its titles' openings.
_PEAKS_A_TITLE, _PEAKS_IN_ALL = 2**13, 2**24


def audio_table(catalogue: Catalogue, options: Options | None = None) -> FeatureTable:
    """An extractor's mean over each title's windows.

    With no `options`, the generic and specific sets, and `recording`: a number that copies share.
    """
    if not (sounds := list({one.id: one for one in catalogue.sounds}.values())):
        raise catalogue.lacking("it has no audio; name its column with --file.")
    if absent := [f"{one.place}: there is no file {one.file}" for one in sounds if not one.content]:
        raise AudioError("\n".join([*absent, "Fix or remove these rows, then run again."]))
    if isinstance(options, TableOptions):
        return ready_made.read(options, [one.id for one in sounds])
    if options:
        return extracted(options, CACHE / options.kind, tracks="stretch").table(sounds)
    recipe = code_digest(["hits.audio.describe", "features.extraction.table.to_arrow"])
    rows = RowCache(CACHE / "audio", recipe, lambda _, file: describe(file), _TITLES_AT_ONCE)
    with threadpool_limits(1):
        table = rows.table(sounds).stored
        return FeatureTable(table.append_column("recording", [_recordings(sounds)]))


def describe(file: Path) -> pd.DataFrame:
    """One float32 row, whose columns start with `generic_` or `specific_`."""
    samples = read_title(file)
    sets = {"generic": generic_features(samples), "specific": specific_features(samples, RATE)}
    values = {f"{kind}_{name}": value for kind in sets for name, value in sets[kind].items()}
    return pd.DataFrame([values], dtype=np.float32)


def read_title(path: Path) -> Audio:
    samples = decode(path, rate=RATE, until_s=60 * LONGEST_MINUTES + 1)
    seconds = len(samples) / RATE
    if seconds > 60 * LONGEST_MINUTES:
        raise AudioError(f"{path}: it is longer than the limit of {LONGEST_MINUTES} minutes")
    if seconds < SHORTEST_S:
        raise AudioError(f"{path}: it is {seconds:.2f} s long; a title needs {SHORTEST_S} s")
    if np.abs(samples).max() > _HIGHEST_PEAK:
        raise AudioError(f"{path}: its samples are too large to be audio")
    if is_silent(samples):
        raise AudioError(f"{path}: it is silent")
    return samples


def _recordings(sounds: Sequence[Sound]) -> list[int]:
    most = min(_PEAKS_A_TITLE, _PEAKS_IN_ALL >> len(sounds).bit_length())

    def peaks_of(_: Sound, file: Path) -> pd.DataFrame:
        peaks = fingerprint(read_title(file), rate=RATE)
        return pd.DataFrame(peaks[:most], columns=["time", "pitch"])

    recipe = digest(code_digest(["audio.copies.fingerprint", "audio.decode"]), most)
    found = RowCache(CACHE / "peaks", recipe, peaks_of, _TITLES_AT_ONCE).table(sounds)
    peaks, rows = found.values.astype(np.int32), found.keys.groupby("clip_id").indices
    return copy_groups([peaks[rows.get(one.id, slice(0))] for one in sounds])
