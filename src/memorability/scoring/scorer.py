"""Score files with a loaded model."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from memorability.audio.format import CLIP_SECONDS, Origin
from memorability.audio.windows import Piece, pieces
from memorability.errors import AudioError, InputError
from memorability.features.extraction.clips import TrackMean
from memorability.scoring.extractors import Extractors, Rows
from memorability.scoring.model import Model, Predictor
from memorability.scoring.results import (
    Estimate,
    Score,
    Window,
    best_apart,
    counted_windows,
    mostly_unusual,
)
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION

MOST_MEMORABLE = 3
# After each small product numpy's idle threads would spin, and take the cores from the encoder.
_one_blas_thread = partial(ThreadpoolController().wrap, limits=1, user_api="blas")


class Heard(NamedTuple):
    """One piece of a file, and all that the model made of it."""

    piece: Piece
    origin: Origin | None
    rows: Rows
    window: Window


class Scorer:
    def __init__(self, model: Model, encoder: str | None = None) -> None:
        if model.surroundings is None:
            raise InputError(f"This model cannot score new audio: {model.obstacle}")
        self.model, self.surroundings = model, model.surroundings
        self.extractors = Extractors(model, encoder)

    @_one_blas_thread()
    def hear(self, piece: Piece, origin: Origin | None = None) -> Heard:
        """With the piece's `origin`, an encoder of a higher rate hears all of its band."""
        rows = self.extractors.rows(piece.clip, origin)
        values = self._values(rows, piece.sound_s)
        # A window lies further out than the mean of many, so a model of tracks judges only that.
        unusual = self.model.about.unit == "clip" and self._is_beyond(rows)
        window = Window(piece.start_s, piece.end_s, next(iter(values.values())), unusual, values)
        return Heard(piece, origin, rows, window)

    @_one_blas_thread()
    def score(
        self,
        path: Path,
        *,
        hop_s: float = CLIP_SECONDS,
        listener: Callable[[Heard], None] | None = None,
    ) -> Score:
        """Each piece goes to `listener`, and is then dropped: a long file needs little memory."""
        windows, rows = [], []
        pools = self.model.about.unit == "track"
        for heard in self._hear_all(path, hop_s):
            if listener:
                listener(heard)
            windows.append(heard.window)
            rows += [heard.rows] if pools and hop_s == CLIP_SECONDS else []
        if not windows:
            raise AudioError(f"{path}: it is silent")
        counted = counted_windows(windows)
        sound_s = float(np.mean([one.end_s - one.start_s for one in counted]))
        values = _mean_values(counted)
        if pools:
            track = _pooled(rows or [one.rows for one in self._hear_all(path, CLIP_SECONDS)])
            values = self._values(track, sound_s)
            windows = self._centred(windows, values, unusual=self._is_beyond(track))
        unusual = mostly_unusual(windows)
        targets = {
            one.target.name: estimate(one, values[one.target.name], sound_s, ranked=not unusual)
            for one in self.model.predictors
        }
        name, first = next(iter(targets.items()))
        return Score(
            file=str(path),
            target=name,
            score=first.value,
            low=first.low,
            high=first.high,
            percentile=first.percentile,
            recognition=targets[RECOGNITION].value if RECOGNITION in targets else None,
            false_alarm_rate=targets[FALSE_ALARMS].value if FALSE_ALARMS in targets else None,
            targets=targets,
            unusual=unusual,
            extrapolated=unusual,
            windows=windows,
            most_memorable=best_apart(windows, name, MOST_MEMORABLE),
        )

    def _hear_all(self, path: Path, hop_s: float) -> Iterator[Heard]:
        about = self.model.about
        # One at a time: a CPU gains nothing from a batch, and loses its cache.
        for piece in pieces(path, hop_s=hop_s, engine=about.rubberband, fit=about.fit):
            yield self.hear(piece, Origin(path, *piece[:2], about.fit, about.rubberband))

    def _values(self, rows: Rows, sound_s: float) -> dict[str, float]:
        values = {}
        for one in self.model.predictors:
            predicted = one.predict(self.extractors.joined(rows, one.tables))
            pooled = predicted.max() if one.pool == "max" else predicted.mean()
            values[one.target.name] = one.bounded(pooled - one.at_length(sound_s)[0])
        return values

    def _is_beyond(self, rows: Rows) -> bool:
        return self.surroundings.excludes(rows[self.surroundings.table])

    def _centred(
        self, windows: list[Window], track: dict[str, float], *, unusual: bool
    ) -> list[Window]:
        """A model of whole tracks is biased on their parts, so these are moved to its value."""
        means, moved = _mean_values(windows), []
        for window in windows:
            values = {
                name: self.model.predictor(name).bounded(value + track[name] - means[name])
                for name, value in window.values.items()
            }
            score = next(iter(values.values()))
            moved.append(replace(window, score=score, unusual=unusual, values=values))
        return moved


def estimate(predictor: Predictor, value: float, sound_s: float, *, ranked: bool) -> Estimate:
    widening = predictor.at_length(sound_s)[1]
    reach = widening * predictor.accuracy.half_width
    low, high = predictor.bounded(value - reach), predictor.bounded(value + reach)
    percentile = round(100 * float(np.mean(predictor.reference < value)), 1) if ranked else None
    return Estimate(round(value, 4), low, high, percentile, round(widening, 2))


def _mean_values(windows: list[Window]) -> dict[str, float]:
    names = windows[0].values
    return {name: float(np.mean([one.values[name] for one in windows])) for name in names}


def _pooled(heard: list[Rows]) -> Rows:
    """The mean of a track's rows, as its study took it."""
    means = {name: TrackMean() for name in heard[0]}
    for rows in heard:
        for name, mean in means.items():
            mean.add(pd.DataFrame(rows[name]))
    return {name: mean.rows().to_numpy() for name, mean in means.items()}
