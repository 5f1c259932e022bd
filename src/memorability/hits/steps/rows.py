"""Work through a catalogue's audio, doing only the titles that a cache lacks."""

from collections.abc import Callable, Sequence
from pathlib import Path

from memorability.core.checksums import checksums
from memorability.core.downloads.assets import Asset, fetch
from memorability.core.progress import progress
from memorability.core.workers import in_threads
from memorability.errors import AudioError, InputError
from memorability.features.extraction.cache import RowCache
from memorability.hits.catalogue import Catalogue, Recording

CACHE = Path("work/hits")


def fill(
    catalogue: Catalogue,
    caches: Sequence[RowCache],
    store: Callable[[str, str, Path], None],
    *,
    at_once: int,
) -> dict[str, str]:
    """Store what the caches lack, and give the checksum of each title's audio by its id."""
    content = _content(recordings_of(catalogue))
    once = {one.id: one for one in content}.values()
    waiting = [one for one in once if not all(rows.has(one.id, content[one]) for rows in caches)]
    audio = {
        one: fetch(one.source) if isinstance(one.source, Asset) else one.source
        for one in progress(waiting, "finding audio")
    }

    def attempt(recording: Recording) -> str | None:
        try:
            store(recording.id, content[recording], audio[recording])
        except AudioError as error:
            return f"{recording.place}: {error}"
        return None

    _refuse(
        [problem for problem in in_threads(attempt, waiting, "titles", at_most=at_once) if problem]
    )
    return {one.id: content[one] for one in once}


def recordings_of(catalogue: Catalogue) -> Sequence[Recording]:
    if not catalogue.recordings:
        raise InputError(f"{catalogue.name}: it has no audio; name its column with --file")
    return catalogue.recordings


def _content(recordings: Sequence[Recording]) -> dict[Recording, str]:
    own = checksums(str(one.source) for one in recordings if isinstance(one.source, Path))
    content = {
        one: (one.source.sha256 if isinstance(one.source, Asset) else own[str(one.source)]) or ""
        for one in recordings
    }
    _refuse([f"{one.place}: there is no file {one.source}" for one in content if not content[one]])
    return content


def _refuse(problems: list[str]) -> None:
    if problems:
        raise AudioError("\n".join(problems) + "\nFix or remove these rows, then run again.")
