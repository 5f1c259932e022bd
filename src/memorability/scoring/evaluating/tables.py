"""Each source's feature table for the study's clips, made once and kept in the user's cache."""

import hashlib
import shutil
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from memorability.audio.format import CLIP_SECONDS, LEVEL_DBFS, RATE
from memorability.core.files import digest, replacing
from memorability.core.progress import progress
from memorability.errors import AudioError, InputError
from memorability.features import table
from memorability.features.extraction.base import Clip
from memorability.features.extraction.cache import RowCache
from memorability.features.extraction.recipes import as_sourced, clips_recipe, rows_recipe
from memorability.study.manifest import Entry
from memorability.study.params.features import Options, TableOptions
from memorability.study.params.study import Params


class Tables:
    def __init__(self, params: Params, entries: list[Entry], folder: Path) -> None:
        self.entries = [as_sourced(entry, params.audio) for entry in entries]
        self.engine, self.folder = params.audio.rubberband, folder
        self.clips_recipe = digest(clips_recipe(params, self.entries).state())

    def make(self, sources: Mapping[str, Options], scratch: Path) -> dict[str, Path]:
        """Every source is tried before any audio is prepared. Ready-made tables go to `scratch`."""
        paths: dict[str, Path] = {}
        caches = {}
        for name, options in sources.items():
            if isinstance(options, TableOptions):
                paths[name] = scratch / f"{len(paths)}.parquet"
                table.write(options, [entry.clip_id for entry in self.entries], paths[name])
        for name in [name for name in sources if name not in paths]:
            caches[name] = self._try(name, sources[name])
            paths[name] = caches[name].folder / f"table-{self.clips_recipe}.parquet"
        for name, cache in caches.items():
            if not paths[name].is_file():
                self._extract(name, sources[name], cache, paths[name])
        return {name: paths[name] for name in sources}

    @cached_property
    def clips(self) -> dict[str, Path]:
        """Each prepared clip's file. The first use downloads the audio."""
        from memorability.study.prepare import ClipStore
        from memorability.study.sources import locate

        found, missing = locate(self.entries, self.folder / "downloads")
        store = ClipStore(self.folder / "clips", engine=self.engine, recipe=(self.clips_recipe,))
        prepared, problems = store.prepare_all(found)
        if missing or problems:
            raise AudioError("\n".join(missing + problems))
        return {one.entry.clip_id: one.file for one in prepared}

    def _try(self, name: str, options: Options) -> RowCache:
        """Run the source on noise. Its cached rows count only while it answers as it did then.

        No checksum could tell that: a module may read code and weights from anywhere.
        """
        noise = np.random.default_rng(0).standard_normal(CLIP_SECONDS * RATE, np.float32)
        rows = options.load()(Clip("noise", {0: noise * np.float32(10 ** (LEVEL_DBFS / 20))}))
        answer = rows.to_numpy(float)
        if not np.isfinite(answer).all():
            raise InputError(f"{name}: it gives NaN or infinite values for 5 s of noise")
        recipe = digest(rows_recipe(options, self.engine).state(), rows.attrs)
        cache = RowCache(self.folder / "features" / recipe, recipe)
        before = cache.folder / "noise.npy"
        if not (before.is_file() and _alike(np.load(before), answer)):
            shutil.rmtree(cache.folder, ignore_errors=True)
            with replacing(before) as file:
                np.save(file, answer)
        return cache

    def _extract(self, name: str, options: Options, cache: RowCache, path: Path) -> None:
        from memorability.study.prepare import read_samples

        extractor, audio = options.load(), {}
        for clip_id, file in progress(list(self.clips.items()), name):
            samples = read_samples(file)
            audio[clip_id] = hashlib.sha256(samples.tobytes()).hexdigest()
            if not cache.has(clip_id, audio[clip_id]):
                cache.store(clip_id, audio[clip_id], extractor(Clip(clip_id, {0: samples})))
        cache.merge(audio, path)


def _alike(before: np.ndarray, now: np.ndarray) -> bool:
    """Another number of threads moves the last bits."""
    floor = 1e-4 * np.abs(now).mean()
    return before.shape == now.shape and np.allclose(before, now, rtol=2e-3, atol=floor)
