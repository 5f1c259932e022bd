"""Score files with a loaded model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from memorability.audio.format import CLIP_SECONDS, RATE, Origin
from memorability.audio.full_band import full_band
from memorability.audio.windows import Piece, pieces
from memorability.errors import AssetError, AudioError, InputError
from memorability.features.extraction.base import KEYS, Clip
from memorability.features.extraction.table import is_clean
from memorability.scoring.model import Model, Predictor, Table
from memorability.scoring.results import Estimate, Score, Window, best_apart, counted, is_unusual
from memorability.study.params.features import SCHEMAS, OpenOptions
from memorability.study.params.targets import FALSE_ALARMS, RECOGNITION

# Each table's rows for one clip. There is one row, unless its extractor has windows of its own.
Rows = dict[str, NDArray]
# After each small product numpy's idle threads would spin, and take the cores from the encoder.
_one_blas_thread = partial(ThreadpoolController().wrap, limits=1, user_api="blas")
_HELD_AT_ONCE = 32
# Others' code may keep state between calls. These go by name, since importing them loads torch.
_SAFE_IN_THREADS = {"WhisperEncoder", "Musicnn"}


class Heard(NamedTuple):
    """One piece of a file as each extractor got it, and all that the model made of it."""

    piece: Piece
    clips: dict[str, Clip]
    rows: Rows
    window: Window


Listen = Callable[[Heard], None]


class Scorer:
    def __init__(self, model: Model, encoder: str | None = None) -> None:
        """`encoder` names a copy of the first encoder among the tables."""
        if model.surroundings is None:
            raise InputError(f"This model cannot score new audio: {model.obstacle}")
        self.model, self.surroundings, depths = model, model.surroundings, model.depths()
        used = [name for name in model.tables if name in depths]
        self.options = {name: _to_run(model.tables[name], depths[name]) for name in used}
        if encoder is not None:
            first = next((one for one in self.options.values() if "encoder" in one), None)
            if first is None:
                raise InputError("this model uses no encoder, so --encoder does not apply")
            first["encoder"] = encoder

    @cached_property
    def extractors(self) -> dict[str, Any]:
        """Loaded late, so that a bad file is refused without the wait."""
        for folder in (Path(options.get("encoder", "")) for options in self.options.values()):
            if folder.is_absolute() and not folder.is_dir():
                raise AssetError(f"The encoder {folder} is not there. Name a copy with --encoder")
        return {
            name: SCHEMAS.get(options["kind"], OpenOptions)(**options).load()
            for name, options in self.options.items()
        }

    def hear(self, pieces: Iterable[tuple[Piece, Origin | None]]) -> Iterator[Heard]:
        """With a piece's origin, an encoder of a higher rate hears all of its band."""
        waiting = iter(pieces)
        while some := list(islice(waiting, _HELD_AT_ONCE)):
            yield from self._hear_some(some)

    @_one_blas_thread()
    def _hear_some(self, some: list[tuple[Piece, Origin | None]]) -> list[Heard]:
        networks = {
            type(getattr(one, "encoder", None)).__name__
            for name, one in self.extractors.items()
            if self.options[name]["kind"] != "melody"
        }
        spread: Callable = map
        if len(some) > 1 and networks and networks <= _SAFE_IN_THREADS:
            from memorability.features.networks.device import side_by_side as spread
        return [self._judged(*one) for one in spread(lambda one: self._extracted(*one), some)]

    def _extracted(self, piece: Piece, origin: Origin | None) -> tuple[Piece, dict, Rows]:
        clips, rows = {}, {}
        for name, extractor in self.extractors.items():
            rate = self.model.tables[name].rate if origin else RATE
            samples = full_band(origin, rate) if origin and rate > RATE else piece.clip
            clips[name] = Clip("", {0: samples}, rate)
            found = extractor(clips[name])
            self._check_weights(name, found.attrs.get("weights"))
            keys = found.columns.isin(KEYS)  # far quicker than by name, among thousands
            rows[name] = found.loc[:, ~keys].to_numpy()[is_clean(found.loc[:, keys])]
        return piece, clips, rows

    def _judged(self, piece: Piece, clips: dict[str, Clip], rows: Rows) -> Heard:
        values = self._values(rows, piece.sound_s)
        # A window lies further out than the mean of many, so a model of tracks judges only that.
        unusual = self.model.about.unit == "clip" and self._is_beyond(rows)
        window = Window(piece.start_s, piece.end_s, next(iter(values.values())), unusual, values)
        return Heard(piece, clips, rows, window)

    @_one_blas_thread()
    def score(self, path: Path, hop_s: float = CLIP_SECONDS, listen: Listen | None = None) -> Score:
        """Each piece goes to `listen`, and is then dropped: a long file needs little memory."""
        windows, rows, pools = [], [], self.model.about.unit == "track"
        for heard in self._hear_all(path, hop_s):
            if listen:
                listen(heard)
            windows.append(heard.window)
            rows += [heard.rows] if pools and hop_s == CLIP_SECONDS else []
        if not windows:
            raise AudioError(f"{path}: it is silent")
        kept = counted(windows)
        sound_s = float(np.mean([one.end_s - one.start_s for one in kept]))
        values = {x: float(np.mean([one.values[x] for one in kept])) for x in kept[0].values}
        if pools:
            rows = rows or [one.rows for one in self._hear_all(path, CLIP_SECONDS)]
            track = {name: _mean([one[name] for one in rows]) for name in self.options}
            means, values = values, self._values(track, sound_s)
            shifts, beyond = {x: values[x] - means[x] for x in values}, self._is_beyond(track)
            windows = [self._moved(one, shifts, unusual=beyond) for one in windows]
        unusual = is_unusual(windows)
        targets = {
            one.target.name: _estimate(one, values[one.target.name], sound_s, ranked=not unusual)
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
            most_memorable=best_apart(windows, name),
        )

    def predict(self, predictor: Predictor, rows: Rows) -> NDArray:
        """From tables side by side. Layers that were not run are zeros, which nothing reads."""
        widths = {name: self.model.tables[name].width for name in predictor.tables}
        x = np.zeros((max(len(rows[name]) for name in widths), sum(widths.values())), np.float32)
        for name, start in zip(widths, np.cumsum([0, *widths.values()]), strict=False):
            values = rows[name][:, : widths[name]]
            x[:, start : start + values.shape[1]] = values
        return predictor.predict(x)

    def _hear_all(self, path: Path, hop_s: float) -> Iterator[Heard]:
        fit, engine = self.model.about.fit, self.model.about.rubberband
        found = pieces(path, hop_s=hop_s, engine=engine, fit=fit)
        return self.hear((piece, Origin(path, *piece[:2], fit, engine)) for piece in found)

    def _check_weights(self, name: str, weights: str | None) -> None:
        table = self.model.tables[name]
        if table.weights not in (None, weights):
            used, trained = self.options[name].get("encoder"), table.options.get("encoder")
            advice = f"Name a copy of {trained}, as it was then, with --encoder"
            raise AssetError(
                f"The weights of {used or name} are not those that the model was trained on. "
                + (advice if trained else "Restore them, or train the model again")
            )

    def _values(self, rows: Rows, sound_s: float) -> dict[str, float]:
        values = {}
        for one in self.model.predictors:
            predicted = self.predict(one, rows)
            pooled = predicted.max() if one.pool == "max" else predicted.mean()
            values[one.target.name] = one.bounded(pooled - one.at_length(sound_s)[0])
        return values

    def _is_beyond(self, rows: Rows) -> bool:
        distance = self.surroundings.distances(rows[self.surroundings.table]).mean()
        return bool(distance > self.surroundings.limit)

    def _moved(self, window: Window, shifts: dict[str, float], *, unusual: bool) -> Window:
        """A model of whole tracks is biased on their parts, so these are centred on its value."""
        values = {x: self.model.predictor(x).bounded(window.values[x] + shifts[x]) for x in shifts}
        return replace(window, score=next(iter(values.values())), unusual=unusual, values=values)


def _to_run(table: Table, depth: int) -> dict[str, Any]:
    options: dict[str, Any] = {**table.options, "max_shift": 0}
    if depth and "layers" in options:
        options["layers"] = depth
    if options["kind"] in ("whisper", "encoder"):
        name = options["encoder"]
        options["bfloat16"] = True  # where the processor has it
        if table.revision and "@" not in name and not Path(name).is_dir():
            options["encoder"] += f"@{table.revision}"
    return options


def _mean(rows: list[NDArray]) -> NDArray:
    """Rounded as a study's table of whole tracks is."""
    return np.mean(rows, axis=0, dtype=float).astype(rows[0].dtype)


def _estimate(predictor: Predictor, value: float, sound_s: float, *, ranked: bool) -> Estimate:
    widening = predictor.at_length(sound_s)[1]
    reach = widening * predictor.accuracy.half_width
    low, high = predictor.bounded(value - reach), predictor.bounded(value + reach)
    percentile = round(100 * float(np.mean(predictor.reference < value)), 1) if ranked else None
    return Estimate(round(value, 4), low, high, percentile, round(widening, 2))
