"""The Python call behind `memorability evaluate`."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import nullcontext, redirect_stdout
from pathlib import Path

from memorability.audio.format import Origin
from memorability.core.downloads.assets import fetch
from memorability.core.guard import new_folder
from memorability.errors import InputError
from memorability.scoring.evaluating.output import Result, save
from memorability.scoring.evaluating.sources import parse_source
from memorability.scoring.evaluating.study import YTMM, Study

Source = str | os.PathLike[str]
_SAVED_RATE = 48_000


def evaluate(
    sources: Source | Iterable[Source],
    *,
    study: Source = YTMM,
    target: str | Iterable[str] | None = None,
    out: Source | None = None,
    trust_remote_code: bool = False,
) -> list[Result]:
    """Cross-validate each source on some targets of a study, by default all.

    A source is a hub model or its folder, a HEAR module, or ready-made features. The study is
    `ytmm`, `musifeast` or a project's folder. `out` is a new folder for the tables, the
    predictions and the plot of score by layer.
    """
    names = [sources] if isinstance(sources, str | os.PathLike) else sources
    kinds = {str(one): parse_source(str(one), trust_code=trust_remote_code) for one in names}
    if not kinds:
        raise InputError("there is no source to evaluate")
    # What a user's module prints must not land in the JSON.
    with new_folder(Path(out)) if out else nullcontext() as folder, redirect_stdout(sys.stderr):
        opened = Study(study)
        targets = opened.chosen([target] if isinstance(target, str) else list(target or []))
        results = [
            opened.yardstick.result(name, one, *opened.predict(name, [table], one), table.origin)
            for name, table in opened.tables.make(kinds).items()
            for one in targets
        ]
        if folder:
            save(results, folder)
    return results


def save_clips(out: Source, study: Source = YTMM) -> None:
    """Write each clip under its id, for features computed elsewhere: at 48 kHz, or a whole file."""
    import soundfile

    from memorability.audio.full_band import full_band

    with new_folder(Path(out)) as folder:
        tables = Study(study).tables
        for sound in tables.sounds:
            file = sound.file if isinstance(sound.file, Path) else fetch(sound.file)
            saved = folder / (sound.id.replace("/", "%2F") + file.suffix)
            if tables.params.audio.unit == "track":
                shutil.copyfile(file, saved)
            else:
                soundfile.write(saved, full_band(Origin(file), _SAVED_RATE), _SAVED_RATE, "FLOAT")
