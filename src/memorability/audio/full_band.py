"""Make a clip again from its source, for an encoder whose rate is above that of the clips."""

import json
import math
from functools import lru_cache
from pathlib import Path

from memorability.audio import clip
from memorability.audio.decode import decode
from memorability.audio.excerpt import INTRO_S
from memorability.audio.format import Audio, Origin
from memorability.core.files import read_json, write_text

# A track's windows are decoded this many seconds at a time, which bounds the memory.
_STRETCH_S = 120


def record_origin(prepared: Path, origin: Origin) -> None:
    write_text(_record(prepared), json.dumps([str(origin.file), *origin[1:]]))


def full_band(origin: Origin, rate: int) -> Audio:
    """`origin.file` is a source, or a prepared file whose own origin was recorded."""
    if _record(origin.file).is_file():
        file, start_s, *rest = read_json(_record(origin.file))
        if origin.end_s is None:
            origin = Origin(Path(file), start_s, *rest)
        else:
            origin = Origin(
                Path(file), start_s + origin.start_s, start_s + origin.end_s, *origin[3:]
            )
    start_s, end_s = origin.start_s, origin.end_s or INTRO_S
    first, last = start_s // _STRETCH_S * _STRETCH_S, math.ceil(end_s / _STRETCH_S) * _STRETCH_S
    changed = origin.file.is_file() and origin.file.stat().st_ctime_ns
    audio = _decoded(origin.file.absolute(), changed, rate, first, last)
    excerpt = audio[round((start_s - first) * rate) : round((end_s - first) * rate)]
    sound = excerpt[slice(*clip.kept_span(excerpt, origin.fit, rate=rate))]
    return clip.fitted(sound, rate=rate, engine=origin.engine, fit=origin.fit)


@lru_cache(maxsize=1)
def _decoded(file: Path, changed: int, rate: int, from_s: float, until_s: float) -> Audio:
    return decode(file, rate=rate, from_s=from_s, until_s=until_s)


def _record(prepared: Path) -> Path:
    return prepared.with_suffix(".origin.json")
