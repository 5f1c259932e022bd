"""Cut, fit and level clips. Each is kept under a name that all its makings decide."""

import hashlib
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from memorability.audio import clip, copies
from memorability.audio.decode import decode
from memorability.audio.excerpt import read_excerpt
from memorability.audio.format import LONGEST_S, RATE, Audio, Fit, Origin
from memorability.audio.full_band import record_origin
from memorability.audio.rubberband import Engine
from memorability.core.checksums import checksum
from memorability.core.files import digest, read_json, replacing, write_json
from memorability.core.progress import progress
from memorability.errors import AudioError
from memorability.study.excerpts import Times
from memorability.study.manifest import Entry


@dataclass(frozen=True)
class Prepared:
    """`checksum` is that of the source as it was read. `times` is None for a whole file."""

    entry: Entry
    file: Path
    checksum: str
    times: Times | None

    @property
    def proposal(self) -> Times | None:
        return self.times if self.entry.start_s is None else None


@dataclass(frozen=True)
class ClipStore:
    """A folder of prepared clips. `recipe` holds whatever else a clip's name must change with.

    A `whole` store keeps each track as it was decoded, to be cut into windows when it is described.
    """

    folder: Path
    rate: int = RATE
    engine: Engine = "pedalboard"
    recipe: tuple[object, ...] = ()
    remove_vocals: Callable[[Audio], Audio] | None = None
    fit: Fit = "stretch"
    whole: bool = False

    def prepare_all(self, entries: Sequence[Entry]) -> tuple[list[Prepared], list[str]]:
        """The good clips of entries that have a `file`, and a line for each bad one."""
        prepared, problems = [], []
        for entry in progress(entries, "preparing clips"):
            try:
                prepared.append(self._prepare(entry, Path(str(entry.file))))
            except AudioError as error:
                place = "" if str(error).startswith(entry.place) else f"{entry.place}: "
                problems.append(f"{place}{error}")
        return prepared, problems

    def _prepare(self, entry: Entry, source: Path) -> Prepared:
        content = checksum(source)
        remove_vocals = self.remove_vocals if entry.accompaniment_only else None
        makings = [content, entry.start_s, entry.end_s, *self.recipe]
        makings += ["no vocals"] * bool(remove_vocals) + [self.fit] * (self.fit != "stretch")
        file = self.folder / f"{digest(*makings, *['whole'] * self.whole)}.wav"
        record = file.with_suffix(".json")
        if not (file.is_file() and record.is_file() and _peaks_file(file).is_file()):
            excerpt, times = self._read(source, entry.start_s, entry.end_s)
            if checksum(source) != content:
                raise AudioError(f"{source}: it changed while it was read; run again")
            # A game's clip that was heard stays as it is, though it has no fingerprint yet.
            if not (file.is_file() and record.is_file()):
                samples = self._fit(remove_vocals(excerpt) if remove_vocals else excerpt, source)
                with replacing(file) as scratch:
                    scratch.write_bytes(_wav_bytes(samples, self.rate))
                write_json(record, times)
            # Of the excerpt as it was read, since stretching moves the peaks of two copies apart.
            with replacing(_peaks_file(file)) as scratch:
                np.save(scratch, copies.fingerprint(excerpt, rate=self.rate))
        stored = read_json(record)
        # Spleeter's stems end at 11 kHz, so a clip without its vocals has no more to give.
        if self.rate == RATE and not remove_vocals:
            start_s, end_s = stored or (0, None)
            record_origin(file, Origin(source, start_s, end_s, self.fit, self.engine))
        return Prepared(entry, file, str(content), stored and tuple(stored))

    def _read(
        self, source: Path, start_s: float | None, end_s: float | None
    ) -> tuple[Audio, Times | None]:
        if self.whole and start_s is None:
            return decode(source, rate=self.rate), None
        return read_excerpt(source, start_s, end_s, rate=self.rate, fit=self.fit)

    def _fit(self, excerpt: Audio, source: Path) -> Audio:
        name, rate = str(source), self.rate
        if not self.whole:
            return clip.prepare(excerpt, name=name, rate=rate, engine=self.engine, fit=self.fit)
        # Enough of it to show a track that is silent or too short, while its row can be named.
        half = round(LONGEST_S * rate / 2)
        start = max(0, int(np.abs(clip.centred(excerpt)).argmax()) - half)
        sound = excerpt[start : start + 2 * half]
        sound = sound[slice(*clip.kept_span(sound, self.fit, rate=rate))]
        clip.check(sound, len(excerpt), name=name, rate=rate, fit=self.fit)
        return excerpt


def first_copies(files: Sequence[Path]) -> list[int]:
    """For each prepared clip, the index of the first that holds the same recording."""
    return copies.copy_groups([np.load(_peaks_file(file)) for file in files])


def read_samples(file: Path) -> Audio:
    return soundfile.read(file, dtype="float32")[0]


def samples_digest(file: Path) -> str:
    """Unlike the file's checksum, it leaves out the time in a WAV's header."""
    return hashlib.sha256(read_samples(file).tobytes()).hexdigest()[:24]


def _peaks_file(file: Path) -> Path:
    return file.with_suffix(f".peaks{copies.VERSION}.npy")


def _wav_bytes(samples: Audio, rate: int) -> bytes:
    """Through memory, since libsndfile reports a full disk as a nameless system error."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, subtype="FLOAT", format="WAV")
    return buffer.getvalue()
