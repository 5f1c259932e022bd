"""Each source's feature table for the study's clips, made once and kept in the user's cache."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from memorability.core.files import digest
from memorability.errors import AudioError
from memorability.features import table
from memorability.features.extraction.cache import Sound, extracted
from memorability.features.extraction.recipes import as_sourced, clips_recipe
from memorability.features.extraction.table import FeatureTable
from memorability.study.manifest import Entry
from memorability.study.params.features import Options, TableOptions
from memorability.study.params.study import Params


class Tables:
    def __init__(self, params: Params, entries: list[Entry], folder: Path) -> None:
        self.entries = [as_sourced(entry, params.audio) for entry in entries]
        self.engine, self.folder = params.audio.rubberband, folder
        self.clips_recipe = digest(clips_recipe(params, self.entries).state())

    def make(self, sources: Mapping[str, Options]) -> dict[str, FeatureTable]:
        """Every source is opened before any audio is prepared."""
        ids = [entry.clip_id for entry in self.entries]
        given = {
            name: table.read(options, ids)
            for name, options in sources.items()
            if isinstance(options, TableOptions)
        }
        for name in sources.keys() - given:
            sources[name].load()
        return {name: given.get(name) or self._extract(one) for name, one in sources.items()}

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

    def _extract(self, options: Options) -> FeatureTable:
        from memorability.study.prepare import samples_digest

        sounds = [Sound(name, file, samples_digest(file)) for name, file in self.clips.items()]
        folder = self.folder / "features" / options.kind
        return extracted(options, folder, engine=self.engine, loaded=options.load()).table(sounds)
