"""What the product says of a study's models, held against simulated truth.

A simulated study has ten features and one rating a clip. Half the variance of each lies between
groups. The true value of a score is its mean over all runs, or 0 for a Spearman on noise.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from threadpoolctl import threadpool_limits

from measurements.claim_rows import Row, write_rows
from memorability.core.progress import progress
from memorability.models.evaluation.chances import chance_above, chances_of_best, fit_chances
from memorability.models.evaluation.checks import fit_to_many, permutation_and_coverage
from memorability.models.evaluation.crossval import cross_validate, splits
from memorability.models.evaluation.dataset import Dataset
from memorability.models.evaluation.evidence import Estimate
from memorability.models.evaluation.folds import assign_folds
from memorability.models.evaluation.metrics import FEWEST_GROUPS_FOR_MSE, judge
from memorability.models.gp import COVERAGE, LayerGp
from memorability.models.mlp import Mlp
from memorability.models.svr import RbfSvr

SEED, RUNS = 2, 400
WIDTH, BETWEEN_GROUPS, NEW_CLIPS = 10, 0.5, 40
# The correlation of the rating with the best function of the features.
NOISE, EFFECT, STRONG = "noise", "an effect", "a strong effect"
STRENGTHS = {NOISE: 0.0, EFFECT: 0.6, STRONG: 0.9}


@dataclass(frozen=True)
class Design:
    """`tables` counts draws of the features. Each serves an equal share of the runs."""

    n: int
    groups: int
    effects: Sequence[str] = (NOISE, EFFECT)
    unequal: bool = False
    tied: bool = False
    repeats: int = 3
    tables: int = 20

    def case(self, effect: str) -> str:
        return effect + ", unequal groups" * self.unequal + ", a five-point scale" * self.tied


class Study:
    """One draw of a design's groups, folds and features, and of new clips to predict."""

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        self.design, self.rng, n = design, rng, design.n
        groups = np.arange(n) % design.groups
        if design.unequal:
            shares = rng.lognormal(0, 0.7, design.groups)
            groups[design.groups :] = rng.choice(
                design.groups, n - design.groups, p=shares / shares.sum()
            )
        self.members = np.append(groups, design.groups + np.arange(NEW_CLIPS))
        self.x = self._draw(WIDTH)
        self.groups = pd.Series(groups)
        # As `init` chooses the number of folds.
        count, seed = min(10, max(3, n // 8), design.groups), int(rng.integers(2**31))
        self.folds = assign_folds(
            list(self.groups.index), list(groups), folds=count, repeats=design.repeats, seed=seed
        )

    def _draw(self, columns: int) -> NDArray:
        shared = self.rng.normal(size=(self.members.max() + 1, columns))[self.members]
        own = self.rng.normal(size=shared.shape)
        return BETWEEN_GROUPS**0.5 * shared + (1 - BETWEEN_GROUPS) ** 0.5 * own

    def ratings(self, strengths: NDArray) -> NDArray:
        """One column for each strength, along its own direction. The new clips come last."""
        directions = self.rng.normal(size=(WIDTH, len(strengths)))
        signal = self.x @ directions / np.linalg.norm(directions, axis=0)
        ratings = strengths * signal + np.sqrt(1 - strengths**2) * self._draw(len(strengths))
        return ratings.round().clip(-2, 2) if self.design.tied else ratings

    def data(self, ratings: NDArray) -> Dataset:
        n, rows = self.design.n, self.groups.index.to_numpy()
        clips = pd.DataFrame({"clip_id": rows, "rating": ratings[:n], "group": self.groups})
        return Dataset(clips, self.x[:n], rows, np.ones(n, bool), [], (), "rating", is_rate=False)

    def held_out(self, ratings: NDArray, *, blur: float = 0) -> list[pd.DataFrame]:
        """The Gaussian process's predictions of each column, from features with added noise."""
        data, keys, predicted = self.data(ratings[:, 0]), [], []
        data = replace(data, x=data.x + blur * self.rng.normal(size=data.x.shape))
        for fold in splits(data, self.folds, seed=0):
            fitted = fit_to_many(data, ratings, LayerGp(), fold.train)
            predicted.append(fitted.predict(data.x[fold.test]))
            keys += [(clip, fold.repeat, fold.fold) for clip in np.flatnonzero(fold.test)]
        rows = pd.DataFrame(keys, columns=["clip_id", "repeat", "fold"])
        columns = zip(ratings[rows["clip_id"]].T, np.concatenate(predicted).T, strict=True)
        return [rows.assign(y_true=truth, y_pred=own) for truth, own in columns]


def interval_row(
    claim: str, design: Design, effect: str, found: Sequence[Estimate], truth: float | None = None
) -> Row:
    table = pd.DataFrame(found)
    told = table.dropna(subset="low")
    row = Row(claim, design.case(effect), design.n, design.groups, len(table))
    row = replace(row, withheld=1 - len(told) / len(table))
    if told.empty:
        return row
    truth = told["value"].mean() if truth is None else truth
    needed = np.ptp(told["value"].quantile([0.025, 0.975]))
    covered = (told["low"] <= truth) & (truth <= told["high"])
    row = replace(row, coverage=covered.mean(), width=(told["high"] - told["low"]).mean() / needed)
    return _with_test(row, effect, told["p_value"]) if told["p_value"].notna().all() else row


def _with_test(row: Row, effect: str, p_values: Any) -> Row:
    share = float(np.mean(np.asarray(p_values) <= 0.05))
    return replace(row, false_positives=share) if effect == NOISE else replace(row, power=share)


def process_rows(design: Design, runs: int, rng: np.random.Generator) -> Iterator[Row]:
    """The recommended model, alone and against itself on blurred features."""
    found: dict[tuple[str, str], list[Estimate]] = {}
    effects = np.repeat(design.effects, runs // design.tables)
    for _ in range(design.tables):
        study = Study(design, rng)
        ratings = study.ratings(np.array([STRENGTHS[effect] for effect in effects]))
        pairs = zip(study.held_out(ratings), study.held_out(ratings, blur=0.7), strict=True)
        for effect, (own, rival) in zip(effects, pairs, strict=True):
            claims: dict[str, dict[str, Any]] = {
                "Spearman of the Gaussian process": {},
                "paired difference in Spearman": {"less": rival},
            }
            if design.groups >= FEWEST_GROUPS_FOR_MSE:
                claims["MSE"] = {"measure": "mse"}
                claims["paired difference in MSE"] = {"measure": "mse", "less": rival}
                claims["MSE less the training mean's"] = {"measure": "mse", "less": _mean(own)}
            for claim, options in claims.items():
                found.setdefault((claim, effect), []).append(judge(own, study.groups, **options))
    for (claim, effect), estimates in found.items():
        truth = 0 if effect == NOISE and "Spearman" in claim else None
        yield interval_row(f"95% interval: {claim}", design, effect, estimates, truth)


def _mean(predictions: pd.DataFrame) -> pd.DataFrame:
    """The training mean's predictions."""
    truth, (repeat, fold) = predictions["y_true"], predictions[["repeat", "fold"]].to_numpy().T
    keys, first = repeat * (fold.max() + 1) + fold, truth[repeat == 0]
    sums, sizes = np.bincount(keys, truth)[keys], np.bincount(keys)[keys]
    return predictions.assign(y_pred=(first.sum() - sums) / (len(first) - sizes))


def regressor_rows(
    name: str, model: Any, design: Design, runs: int, rng: np.random.Generator
) -> Iterator[Row]:
    """A model of the paper's, on the better half of the features."""
    for effect in design.effects:
        found = []
        for _ in range(runs):
            study = Study(design, rng)
            data = study.data(study.ratings(np.array([STRENGTHS[effect]]))[:, 0])
            predictions = cross_validate(data, study.folds, model, seed=0, k=WIDTH // 2)
            found.append(judge(predictions, study.groups))
        claim = f"95% interval: Spearman of {name}"
        yield interval_row(claim, design, effect, found, 0 if effect == NOISE else None)


def permutation_rows(design: Design, runs: int, rng: np.random.Generator) -> Iterator[Row]:
    for effect in design.effects:
        count, found = runs if effect == NOISE else runs // 5, []
        for _ in range(count):
            study = Study(design, rng)
            data = study.data(study.ratings(np.array([STRENGTHS[effect]]))[:, 0])
            seed = int(rng.integers(2**31))
            checks = permutation_and_coverage(
                data, study.folds, LayerGp(), permutations=39, seed=seed
            )
            found.append(checks["permutation_p"])
        row = Row("permutation p-value", design.case(effect), design.n, design.groups, count)
        yield _with_test(row, effect, found)


def range_rows(design: Design, runs: int, rng: np.random.Generator) -> Iterator[Row]:
    covered, n = [], design.n
    for _ in range(runs):
        study = Study(design, rng)
        ratings = study.ratings(np.array([STRENGTHS[EFFECT]]))
        fitted = fit_to_many(study.data(ratings[:, 0]), ratings, LayerGp(), np.ones(n, bool))
        covered.append(np.abs(fitted.predict(study.x[n:]) - ratings[n:]) <= fitted.half_width_)
    row = Row("90% range of a new clip", design.case(EFFECT), n, design.groups, runs)
    yield replace(row, stated=COVERAGE, came_true=float(np.mean(covered)))


def chance_rows(design: Design, runs: int, rng: np.random.Generator) -> Iterator[Row]:
    """A chance can be true only on average over what a study might hold, so the effect varies."""
    pairs, fives, n = [], [], design.n
    for _ in range(design.tables):
        study = Study(design, rng)
        ratings = study.ratings(rng.uniform(0, STRENGTHS[STRONG], runs // design.tables))
        fitted = fit_to_many(study.data(ratings[:, 0]), ratings, LayerGp(), np.ones(n, bool))
        new = zip(fitted.predict(study.x[n:]).T, ratings[n:].T, strict=True)
        for held_out, (predicted, real) in zip(study.held_out(ratings), new, strict=True):
            sharpness, doubt = fit_chances(held_out, study.groups)
            gaps = predicted[:, None] - predicted
            chances = chance_above(gaps[gaps > 0], sharpness, doubt=doubt)
            pairs.append(np.column_stack([chances, (real[:, None] > real)[gaps > 0]]))
            best = chances_of_best(predicted[:5], sharpness, doubt).max()
            fives.append([best, real[:5].argmax() == predicted[:5].argmax()])
    given = np.concatenate(pairs)
    bands = {
        "the favourite of two": given,
        "the favourite of two, where 85% or more": given[given[:, 0] >= 0.85],
        "the favourite of five": np.array(fives),
    }
    for band, chosen in bands.items():
        row = Row(f"chance of {band}", design.case("any effect"), n, design.groups, runs)
        yield replace(row, stated=chosen[:, 0].mean(), came_true=chosen[:, 1].mean())


_SMALL = Design(24, 12, repeats=1)
PARTS: list[tuple[Callable[..., Iterator[Row]], Design]] = [
    (process_rows, Design(16, 4, [NOISE], repeats=1, tables=2)),
    (process_rows, Design(40, 5, [NOISE], repeats=1, tables=2)),
    (process_rows, Design(16, 16, list(STRENGTHS))),
    (process_rows, Design(40, 10, list(STRENGTHS), tied=True)),
    (process_rows, Design(60, 16, unequal=True)),
    (process_rows, Design(120, 30, list(STRENGTHS), tables=10)),
    (process_rows, Design(235, 200, tied=True, tables=4)),
    (process_rows, Design(1000, 50, unequal=True, repeats=1, tables=2)),
    (partial(regressor_rows, "an SVR", RbfSvr()), _SMALL),
    (partial(regressor_rows, "an MLP", Mlp([16], learning_rate=0.01, patience=3)), _SMALL),
    (permutation_rows, Design(32, 16, [STRONG], repeats=1)),
    (permutation_rows, Design(40, 16, [NOISE, STRONG], unequal=True, repeats=1)),
    *((range_rows, Design(*size)) for size in [(16, 4), (16, 16), (40, 5), (40, 10), (120, 100)]),
    (chance_rows, Design(40, 10, repeats=1)),
    (chance_rows, Design(235, 200, repeats=1, tables=10)),
]


def measure(*, out: Path, runs: int = RUNS, seed: int = SEED) -> None:
    found: list[Row] = []
    # On such small studies, scikit-learn's checks would take longer than the fits.
    with threadpool_limits(1), config_context(skip_parameter_validation=True, assume_finite=True):
        for index, (rows, design) in enumerate(progress(PARTS, "claims")):
            found += rows(design, runs, np.random.default_rng([seed, index]))
    write_rows(out, sorted(found, key=lambda row: row.claim))
