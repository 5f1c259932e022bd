"""A comparison as one HTML file, with its audio inside."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from memorability.core.guard import write_page
from memorability.scoring import wording
from memorability.scoring.comparing import output, verdict
from memorability.scoring.comparing.recording import Recording
from memorability.scoring.comparing.results import Candidate, Comparison
from memorability.scoring.model import Model

_BINS, _CLIP_BARS, _TRACK_BARS = 28, 56, 140


def write(comparison: Comparison, model: Model, path: Path) -> None:
    environment = Environment(
        loader=PackageLoader("memorability.scoring.comparing", "template"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": verdict.percent, "clock": wording.clock}
    predictor = model.predictor()
    shown = [*predictor.reference, *(one.value for one in comparison.ranked)]
    scale = min(shown), max(shown) + 1e-9
    counts = np.histogram(predictor.reference, _BINS, scale)[0]
    html = environment.get_template("page.html").render(
        comparison=comparison,
        cards=[_card(one, scale) for one in comparison],
        names=verdict.short_names(one.file for one in comparison),
        paired=comparison.ranked[: output.MOST_PAIRED],
        model=model,
        target=predictor.target,
        crowd=(100 * counts / counts.max()).round().astype(int),
        output=output,
        verdict=verdict,
        wording=wording,
    )
    write_page(path, html)


def _card(candidate: Candidate, scale: tuple[float, float]) -> dict[str, Any]:
    recording, is_track = Recording.read(Path(candidate.file)), len(candidate.windows) > 1
    cut = [recording.faded(one.start_s, one.end_s) for one in candidate.teasers]
    return {
        "one": candidate,
        "place": _share(candidate.value, scale),
        "player": _player(recording, _TRACK_BARS if is_track else _CLIP_BARS),
        "teasers": [_player(one, _CLIP_BARS) for one in cut],
        "curve": _curve(candidate, recording.seconds) if is_track else "",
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


def _curve(candidate: Candidate, seconds: float) -> str:
    """The windows' values as an SVG line in a square of 100. Its height spans the interval."""
    windows = [one for one in candidate.windows if not one.unusual]
    values = [one.score for one in windows]
    scale = min([candidate.low, *values]), max([candidate.high, *values]) + 1e-9
    return " ".join(
        f"{50 * (one.start_s + one.end_s) / seconds:.2f},{100 - _share(one.score, scale):.1f}"
        for one in windows
    )


def _share(value: float, scale: tuple[float, float]) -> float:
    return round(100 * (value - scale[0]) / (scale[1] - scale[0]), 1)
