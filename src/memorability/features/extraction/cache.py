"""The one way from audio files to a feature table. Finished work is never done twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from memorability.audio.format import CLIP_SECONDS, RATE, Audio, Fit, Origin
from memorability.audio.rubberband import Engine
from memorability.core.code_digest import code_digest
from memorability.core.downloads.assets import Asset, fetch
from memorability.core.downloads.hub import revision
from memorability.core.files import digest
from memorability.core.progress import progress
from memorability.core.workers import in_threads
from memorability.errors import AssetError, AudioError
from memorability.features.extraction.base import Extractor
from memorability.features.extraction.clips import TrackMean, with_shifts
from memorability.features.extraction.recipes import TRACK_CODE, rows_recipe
from memorability.features.extraction.table import FeatureTable
from memorability.study.params.features import Options


@dataclass(frozen=True)
class Sound:
    """`content` is a digest of the audio, and `place` says where the user named it."""

    id: str
    file: Path | Asset
    content: str
    place: str = ""


@dataclass(frozen=True)
class RowCache:
    """Keeps what `describe` gives for each id and file, under a digest of all that decides it."""

    folder: Path
    recipe: str
    describe: Callable[[Sound, Path], pd.DataFrame]
    threads: int = 1

    def table(self, sounds: Sequence[Sound]) -> FeatureTable:
        self.fill(sounds)
        parts = [FeatureTable.read(self._file(sound)).stored for sound in sounds]
        if any(part.schema.metadata != parts[0].schema.metadata for part in parts):
            raise AssetError(
                f"The weights behind the {self.folder.name} features changed after some clips "
                f"were extracted. Delete {self.folder} and run again."
            )
        return FeatureTable(pa.concat_tables(parts).combine_chunks())

    def fill(self, sounds: Sequence[Sound]) -> int:
        """Describe the sounds that are new, and count them. All bad ones are reported at once."""
        waiting = [sound for sound in sounds if not self._file(sound).is_file()]
        files = {
            one: fetch(one.file) if isinstance(one.file, Asset) else one.file
            for one in progress(waiting, "finding audio")
        }

        def store(sound: Sound) -> str | None:
            try:
                rows = self.describe(sound, files[sound])
                if not (finite := np.isfinite(rows.to_numpy(float)).all(axis=0)).all():
                    name = rows.columns[~finite][0]
                    raise AudioError(f"its {self.folder.name} feature {name} is NaN")
            except AudioError as error:
                return f"{sound.place or f'clip {sound.id}'}: {error}"
            FeatureTable.of([sound.id] * len(rows), rows).write(self._file(sound))
            return None

        outcomes = in_threads(store, waiting, self.folder.name, at_most=self.threads)
        if problems := list(filter(None, outcomes)):
            raise AudioError("\n".join(problems) + "\nFix or remove these rows, then run again.")
        return len(waiting)

    def _file(self, sound: Sound) -> Path:
        return self.folder / f"{digest(self.recipe, sound.id, sound.content)}.parquet"


def extracted(
    options: Options,
    folder: Path,
    *,
    engine: Engine = "pedalboard",
    tracks: Fit | None = None,
    loaded: Extractor | None = None,
) -> RowCache:
    """An extractor's rows for prepared clips, or with `tracks` for the whole of any audio files.

    Those are cut into 5 s windows, fitted in that way, and pooled. An extractor is loaded only if
    there is work for it. One that is `loaded` already is also known by the weights that it holds.
    """
    load = cache(lambda: loaded or options.load())
    # A model on the hub can change under its name.
    weights = [*map(revision, options.hub_models()), getattr(loaded, "about", None)]
    pooling = tracks and [tracks, engine, code_digest(TRACK_CODE)]

    def describe(sound: Sound, file: Path) -> pd.DataFrame:
        from memorability.audio.full_band import full_band
        from memorability.audio.windows import pieces
        from memorability.study.prepare import read_samples

        extractor = load()
        rate = max(RATE, getattr(extractor, "rate", RATE))

        def rows(samples: Audio, origin: Origin, kept: Path | None = None) -> pd.DataFrame:
            if rate > RATE:
                samples, kept = full_band(origin, rate), None
            found = extractor(with_shifts(sound.id, samples, rate, options.shifts, engine, kept))
            found.attrs |= {"rate": str(rate)} if rate > RATE else {}
            return found

        if not tracks:
            name = digest(sound.content, engine, code_digest(["audio.rubberband"]))
            return rows(read_samples(file), Origin(file), folder.parent / "pitch-shifted" / name)
        mean = TrackMean()
        for piece in pieces(file, hop_s=CLIP_SECONDS, engine=engine, fit=tracks):
            mean.add(rows(piece.clip, Origin(file, piece.start_s, piece.end_s, tracks, engine)))
        if not mean.count:
            raise AudioError(f"{file}: it is silent")
        return mean.rows()

    return RowCache(
        folder, digest(rows_recipe(options, engine).state(), weights, pooling), describe
    )
