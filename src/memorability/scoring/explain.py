"""What moves a file's score: reasons in words, and the moments of its best piece."""

import numpy as np
from numpy.typing import NDArray

from memorability.audio.clip import abridged, is_long, looped
from memorability.audio.format import CLIP_SECONDS, RATE, Fit
from memorability.features.extraction.base import Clip
from memorability.melody.descriptors import describe
from memorability.scoring.model import Predictor
from memorability.scoring.results import Explanation, Moment, Score, best_apart, counted
from memorability.scoring.scorer import Heard, Scorer

MOMENTS = 10


class Explainer:
    """For one file. Give `listen` to the scorer, and then its result to `explain`."""

    def __init__(self, scorer: Scorer, predictor: Predictor) -> None:
        self.scorer, self.predictor = scorer, predictor
        tables = scorer.model.tables
        self.melody = next((one for one in tables if tables[one].options["kind"] == "melody"), "")
        self.described: dict[float, NDArray] = {}
        self.best: Heard | None = None

    def listen(self, heard: Heard) -> None:
        if self.melody in heard.rows:
            self.described[heard.window.start_s] = heard.rows[self.melody][0]
        elif self.predictor.surrogate:
            self.described[heard.window.start_s] = np.array([*describe(heard.piece.clip).values()])
        pair = [(self.best or heard).window, heard.window]
        if best_apart(pair, self.predictor.target.name)[0] is heard.window:
            self.best = heard

    def explain(self, result: Score, *, moments: bool = True) -> Explanation:
        assert self.best is not None
        features, reasons, traits = [], [], []  # type: ignore[var-annotated]
        if surrogate := self.predictor.surrogate:
            rows = [self.described[one.start_s] for one in counted(result.windows)]
            mean = np.mean(rows, axis=0, dtype=float)
            features, reasons, traits = surrogate.explain(mean, self.best.piece.sound_s)
        baseline = float(self.predictor.reference.mean())
        return Explanation(
            target=self.predictor.target.name,
            start_s=self.best.piece.start_s,
            end_s=self.best.piece.end_s,
            moments_model=f"the scoring model ({' + '.join(self.predictor.tables)})",
            moments=self._moments(self.best) if moments and not result.unusual else [],
            reasons=[] if result.unusual else reasons,
            traits=traits,
            accounts_for=round(surrogate.share, 2) if surrogate else None,
            features_model="a linear model of the scoring model, on melody descriptors",
            features_baseline=round(baseline, 4),
            features_score=round(baseline + sum(one.shap for one in features), 4),
            features=features,
        )

    def _moments(self, heard: Heard) -> list[Moment]:
        """Leave each tenth out of the pooling. Muting it would add a gap that no music has."""
        piece, turned = heard.piece, []
        used = {name: self.scorer.extractors[name] for name in self.predictor.tables}
        pooling = {name: one for name, one in used.items() if hasattr(one, "without_parts")}
        if not pooling:
            return []
        # An encoder treats each place its own way, the first above all, so each moment takes all.
        for turn in range(MOMENTS):
            rows = dict(heard.rows)
            for name, extractor in pooling.items():
                samples, rate = heard.clips[name].samples, heard.clips[name].rate
                rotated = np.roll(samples, -round(turn / MOMENTS * len(samples)))
                rows[name] = extractor.without_parts(Clip("", {0: rotated}, rate), MOMENTS)
            without = self.scorer.predict(self.predictor, rows)
            # Any shorter pool looks more distinctive and scores higher, so compare like with like.
            turned.append(np.roll(without.mean() - without, turn))
        effects = np.median(turned, axis=0)
        times = _times(round(piece.sound_s * RATE), self.scorer.model.about.fit)
        return _in_the_file(effects, times, piece.start_s, piece.sound_s)


def _times(samples: int, fit: Fit) -> NDArray:
    """For each sample of a clip, its second in the sound that was fitted. Added silence is NaN."""
    length, ones = CLIP_SECONDS * RATE, np.ones(samples, np.float32)
    if fit != "natural":
        return np.arange(length) * samples / length / RATE
    change = abridged if is_long(ones) else looped
    # Dividing by the fitted ones undoes the fades.
    with np.errstate(invalid="ignore"):
        return change(ones.cumsum() - 1, length) / change(ones, length) / RATE


def _in_the_file(effects: NDArray, times: NDArray, start_s: float, sound_s: float) -> list[Moment]:
    """Half seconds of the sound. A loop plays each several times, and an abridgement skips some."""
    count = max(1, round(sound_s / CLIP_SECONDS * MOMENTS))
    edges = np.linspace(0, sound_s, count + 1)
    each = np.repeat(effects, len(times) // MOMENTS)
    moment = np.digitize(times, edges) - 1
    played = [index for index in range(count) if (moment == index).any()]
    means = np.array([each[moment == index].mean() for index in played])
    marks = (start_s + edges).round(2).tolist()
    return [
        Moment(marks[index], marks[index + 1], round(float(effect), 4))
        for index, effect in zip(played, means - means.mean(), strict=True)
    ]
