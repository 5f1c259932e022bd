"""Score files with a loaded model."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from memorability.audio.format import CLIP_SECONDS
from memorability.audio.windows import Piece, pieces
from memorability.errors import AudioError, InputError
from memorability.features.extraction.clips import TrackMean
from memorability.melody.descriptors import describe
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
from memorability.scoring.unlike import is_tuneless
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION

MOST_MEMORABLE = 3
# After each small product numpy's idle threads would spin, and take the cores from the encoder.
_one_blas_thread = partial(ThreadpoolController().wrap, limits=1, user_api="blas")


class Heard(NamedTuple):
    """One piece of a file, and all that the model made of it."""

    piece: Piece
    rows: Rows
    window: Window
    distance: float


class Scorer:
    def __init__(self, model: Model, encoder: str | None = None) -> None:
        if model.surroundings is None:
            raise InputError(f"This model cannot score new audio: {model.obstacle}")
        self.model, self.surroundings = model, model.surroundings
        self.extractors = Extractors(model, encoder)

    @_one_blas_thread()
    def hear(self, piece: Piece) -> Heard:
        rows = self.extractors.rows(piece.clip)
        values, distance = self._values(rows, piece.sound_s), self._distance(rows)
        unusual = distance > self.surroundings.far and is_tuneless(describe(piece.clip))
        window = Window(piece.start_s, piece.end_s, next(iter(values.values())), unusual, values)
        return Heard(piece, rows, window, distance)

    @_one_blas_thread()
    def score(
        self,
        path: Path,
        *,
        hop_s: float = CLIP_SECONDS,
        listener: Callable[[Heard], None] | None = None,
    ) -> Score:
        """Each piece goes to `listener`, and is then dropped: a long file needs little memory."""
        windows, distances, totals = [], [], defaultdict[str, TrackMean](TrackMean)
        for heard in self._hear_all(path, hop_s):
            if listener:
                listener(heard)
            self._pool(totals, heard)
            windows.append(heard.window)
            distances.append(heard.distance)
        if not windows:
            raise AudioError(f"{path}: it is silent")
        counted, unusual = counted_windows(windows), mostly_unusual(windows)
        sound_s = float(np.mean([one.end_s - one.start_s for one in counted]))
        if self.model.about.unit == "track":
            if hop_s != CLIP_SECONDS:
                totals.clear()
                for heard in self._hear_all(path, CLIP_SECONDS):
                    self._pool(totals, heard)
            mean = {name: one.rows().to_numpy() for name, one in totals.items()}
            values, distance = self._values(mean, sound_s), self._distance(mean)
            unusual &= distance > self.surroundings.far
        else:
            names, distance = windows[0].values, float(np.median(distances))
            values = {name: float(np.mean([one.values[name] for one in counted])) for name in names}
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
            extrapolated=distance > self.surroundings.furthest,
            windows=windows,
            most_memorable=best_apart(windows, name, MOST_MEMORABLE),
        )

    def _pool(self, totals: dict[str, TrackMean], heard: Heard) -> None:
        if self.model.about.unit == "track":
            for name, values in heard.rows.items():
                totals[name].add(pd.DataFrame(values))

    def _hear_all(self, path: Path, hop_s: float) -> Iterator[Heard]:
        about = self.model.about
        # One at a time: a CPU gains nothing from a batch, and loses its cache.
        for piece in pieces(path, hop_s=hop_s, engine=about.rubberband, fit=about.fit):
            yield self.hear(piece)

    def _values(self, rows: Rows, sound_s: float) -> dict[str, float]:
        values = {}
        for one in self.model.predictors:
            predicted = one.predict(self.extractors.joined(rows, one.tables))
            pooled = predicted.max() if one.pool == "max" else predicted.mean()
            values[one.target.name] = one.bounded(pooled - one.at_length(sound_s)[0])
        return values

    def _distance(self, rows: Rows) -> float:
        return self.surroundings.distance(rows[self.surroundings.table])


def estimate(predictor: Predictor, value: float, sound_s: float, *, ranked: bool) -> Estimate:
    widening = predictor.at_length(sound_s)[1]
    reach = widening * predictor.accuracy.half_width
    low, high = predictor.bounded(value - reach), predictor.bounded(value + reach)
    percentile = round(100 * float(np.mean(predictor.reference < value)), 1) if ranked else None
    return Estimate(round(value, 4), low, high, percentile, round(widening, 2))
