"""A comparison as one HTML file, with its audio inside."""

import base64
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from memorability.core.guard import write_page
from memorability.core.names import writable
from memorability.core.workers import in_threads
from memorability.scoring.comparing import output, verdict
from memorability.scoring.comparing.recording import Recording
from memorability.scoring.comparing.verdict import Candidate, Comparison
from memorability.scoring.output import UNUSUAL, clock

_BINS, _CLIP_BARS, _TRACK_BARS = 28, 56, 140
_MARK_STEPS_S, _MOST_MARKS, _SHORTEST_SILENCE_S = (5, 10, 15, 30, 60, 120, 300), 7, 0.5


def write(comparison: Comparison, path: Path, **cover: str) -> None:
    """`cover` holds the designer's title, client and notes."""
    environment = Environment(
        loader=PackageLoader("memorability.scoring.comparing", "template"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": verdict.percent, "clock": clock, "share": _share}
    predictor = comparison.model.predictor()
    shown = [*predictor.reference, *(one.value for one in comparison if one.rank)]
    scale = min(shown), max(shown) + 1e-9
    counts = np.histogram(predictor.reference, _BINS, scale)[0]
    sounds = in_threads(lambda one: (one.file, _sounds(one, comparison)), comparison, "page")
    html = environment.get_template("page.html").render(
        **{name: writable(text) for name, text in cover.items()},
        comparison=comparison,
        sounds=dict(sounds),
        target=predictor.target,
        scale=scale,
        crowd=(100 * counts / counts.max()).round().astype(int),
        output=output,
        verdict=verdict,
        unusual=UNUSUAL,
    )
    write_page(path, html)


def _sounds(candidate: Candidate, comparison: Comparison) -> dict[str, Any]:
    recording = Recording.read(Path(candidate.file))
    excerpt = comparison.test.excerpts.get(candidate.file) if comparison.test else None
    cut = [recording.faded(one.start_s, one.end_s) for one in candidate.teasers]
    return {
        "whole": _player(recording, _TRACK_BARS if candidate.is_track else _CLIP_BARS),
        "heard": excerpt and _player(recording.faded(*excerpt), _CLIP_BARS),
        "teasers": [_player(one, _CLIP_BARS) for one in cut],
        "timeline": candidate.is_track and _timeline(candidate, recording.seconds),
    }


def _player(recording: Recording, bars: int) -> dict[str, Any]:
    """`bars` is an SVG path, one unit a bar and 100 high."""
    heights = np.maximum(1, 48 * recording.levels(bars) ** 0.7).round()
    path = [f"M{index}.5 {50 - half:g}v{2 * half:g}" for index, half in enumerate(heights)]
    return {
        "audio": base64.b64encode(recording.mp3()).decode(),
        "seconds": round(recording.seconds, 2),
        "width": bars,
        "bars": "".join(path),
    }


def steps(candidate: Candidate) -> list[tuple[float, float, float]]:
    """A track's values as start, end and value. Teasers lie on top, and silence has no step."""
    spans = [(one.start_s, one.end_s, one.value) for one in candidate.teasers]
    spans += [(one.start_s, one.end_s, one.score) for one in candidate.windows if not one.unusual]
    edges = sorted({time for span in spans for time in span[:2]})
    return [
        (start, end, values[0])
        for start, end in pairwise(edges)
        if (values := [value for first, last, value in spans if first <= start < last])
    ]


def _timeline(candidate: Candidate, seconds: float) -> dict[str, Any]:
    """`line` is an SVG path in a square of 100, whose height spans at least the interval."""
    found = [] if candidate.unusual else steps(candidate)
    values = [candidate.low, candidate.high, *(value for *_, value in found)]
    scale, across = (min(values), max(values) + 1e-9), (0, seconds)
    line, reached = "", -1.0
    for start, end, value in found:
        pen = "L" if start - reached < _SHORTEST_SILENCE_S else "M"
        line += f"{pen}{_share(start, across)} {100 - _share(value, scale):.2f}"
        line, reached = f"{line}H{_share(end, across)}", end
    every = next(step for step in _MARK_STEPS_S if seconds / step <= _MOST_MARKS)
    marks = {time: f"{time // 60}:{time % 60:02}" for time in range(0, int(seconds * 0.95), every)}
    return {"line": line, "scale": scale, "marks": marks}


def _share(value: float, scale: tuple[float, float]) -> float:
    return round(100 * (value - scale[0]) / (scale[1] - scale[0]), 2)
