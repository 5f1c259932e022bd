"""Each source's feature table for a study's clips, made once and kept in the user's cache."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from memorability.audio.format import CLIP_SECONDS, RATE
from memorability.core.downloads.assets import cache_folder
from memorability.core.files import digest, read_json
from memorability.core.receipts import CLIP_LIST
from memorability.errors import AudioError, InputError
from memorability.features import table
from memorability.features.extraction.base import Clip
from memorability.features.extraction.cache import RowCache, Sound, extracted
from memorability.features.extraction.recipes import as_sourced, clips_recipe
from memorability.features.extraction.table import FeatureTable
from memorability.study.inputs import Listed
from memorability.study.manifest import Entry
from memorability.study.params.features import Options, TableOptions
from memorability.study.params.study import Params

if TYPE_CHECKING:  # it loads FFmpeg, which ready-made features do not need
    from memorability.study.prepare import Prepared


class Tables:
    def __init__(
        self, params: Params, entries: list[Entry], root: Path, given: list[Sound] | None = None
    ) -> None:
        """`root` is the project's folder. Sounds that are `given` need no preparing."""
        self.params, self.root, self.given = params, root, given
        self.entries = [as_sourced(entry, params.audio) for entry in entries]
        self.folder = cache_folder() / "evaluate"

    def make(self, sources: Mapping[str, Options]) -> dict[str, FeatureTable]:
        """Every source is tried before any audio is prepared."""
        ids = [entry.clip_id for entry in self.entries]
        ready = {
            name: table.read(options, ids)
            for name, options in sources.items()
            if isinstance(options, TableOptions)
        }
        # An encoder may take gigabytes, so each is loaded again in its turn, and none is kept.
        for name in [name for name in sources if name not in ready][1:]:
            self._tried(name, sources[name])
        return {
            name: ready.get(name) or self._tried(name, options).table(self.sounds)
            for name, options in sources.items()
        }

    def _tried(self, name: str, options: Options) -> RowCache:
        loaded, audio = options.load(), self.params.audio
        noise = np.random.default_rng(0).standard_normal(CLIP_SECONDS * RATE, np.float32)
        if not np.isfinite(loaded(Clip("", {0: noise / np.float32(10)})).to_numpy(float)).all():
            raise InputError(f"{name}: it gives NaN or infinite values for 5 s of noise")
        folder = self.folder / "features" / options.kind
        fit = audio.fit if audio.unit == "track" else None
        return extracted(options, folder, engine=audio.rubberband, tracks=fit, loaded=loaded)

    def listed(self) -> Listed:
        """The copies and tags that tie clips to one fold: from the last run, or the audio."""
        if self.given:
            return {}
        with suppress(FileNotFoundError):
            listed = read_json(self.root / CLIP_LIST)
            if all(entry.clip_id in listed for entry in self.entries):
                return listed

        from memorability.study.prepare import first_copies
        from memorability.study.tags import audio_tags

        clips = [one.entry for one in self.prepared]
        firsts = first_copies([one.file for one in self.prepared])
        return {
            clip.clip_id: {
                "copy_of": clips[first].clip_id,
                "tags": audio_tags(Path(str(clip.file))),
            }
            for clip, first in zip(clips, firsts, strict=True)
        }

    @cached_property
    def sounds(self) -> list[Sound]:
        from memorability.study.prepare import samples_digest

        return self.given or [
            Sound(one.entry.clip_id, one.file, samples_digest(one.file)) for one in self.prepared
        ]

    @cached_property
    def prepared(self) -> list["Prepared"]:
        """The clips as the workflow cuts them. The first use downloads the audio."""
        from memorability.study.prepare import ClipStore
        from memorability.study.sources import locate

        audio, remove_vocals = self.params.audio, None
        cookies = self.root / audio.cookies if audio.cookies else None
        found, missing = locate(self.entries, self.root / "downloads", cookies=cookies)
        if any(entry.accompaniment_only for entry in found):
            from memorability.features.parts.stems.spleeter import load_vocal_remover

            remove_vocals = load_vocal_remover(self.params.handcrafted)
        recipe = clips_recipe(self.params, self.entries).state()["recipe"]
        store = ClipStore(
            self.folder / "clips",
            engine=audio.rubberband,
            recipe=(digest(recipe["code"], recipe["settings"]),),
            remove_vocals=remove_vocals,
            fit=audio.fit,
            whole=audio.unit == "track",
        )
        prepared, problems = store.prepare_all(found)
        if (missing or problems) and not (audio.allow_missing and prepared):
            raise AudioError("\n".join(missing + problems))
        return prepared
