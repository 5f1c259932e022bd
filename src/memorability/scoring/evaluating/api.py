"""The Python call behind `memorability evaluate`."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path

from memorability.errors import InputError
from memorability.scoring.evaluating.output import save
from memorability.scoring.evaluating.results import Result
from memorability.scoring.evaluating.sources import parse_source
from memorability.scoring.evaluating.study import Study

Source = str | os.PathLike[str]


def evaluate(
    sources: Source | Iterable[Source],
    *,
    target: str | Iterable[str] | None = None,
    out: Source | None = None,
    trust_remote_code: bool = False,
) -> list[Result]:
    """Cross-validate each source on each target of the YTMM study, by default all three.

    A source is a hub model or its folder, a HEAR module, or ready-made features. `out` is a new
    folder for the tables, the predictions and the plot of score by layer.
    """
    names = [sources] if isinstance(sources, str | os.PathLike) else sources
    kinds = {str(one): parse_source(str(one), trust_code=trust_remote_code) for one in names}
    if not kinds:
        raise InputError("there is no source to evaluate")
    study = Study()
    targets = study.chosen([target] if isinstance(target, str) else list(target or []))
    folder = _new_folder(out) if out else None
    # What a user's module prints must not land in the JSON.
    with redirect_stdout(sys.stderr):
        tables = study.tables.make(kinds)
        results = [study.score(name, tables[name], one) for name in tables for one in targets]
    if folder:
        save(results, folder)
    return results


def save_clips(out: Source) -> None:
    """Write each clip as an encoder gets it, as CLIP_ID.wav, for features computed elsewhere."""
    folder, clips = _new_folder(out), Study().tables.clips
    folder.mkdir(parents=True, exist_ok=True)
    for clip_id, file in clips.items():
        shutil.copyfile(file, folder / f"{clip_id}.wav")


def _new_folder(name: Source) -> Path:
    folder = Path(name).expanduser()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty, and nothing in it is replaced; name a new folder")
    return folder
