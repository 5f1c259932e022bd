"""The audit: our protocol, with the choices in the authors' public code switched on.

Four of these let test clips in. They exist here and nowhere else in the package.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import scale

from memorability.core.progress import progress
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.dataset import Dataset
from memorability.models.evaluation.metrics import judge, mean_scores

CHOICES = {
    "windows": "nine windows, maximum",
    "contiguous": "contiguous folds",
    "select_on_all": "selection on all clips",
    "test_scaling": "test-fold scaling",
    "test_mean": "test-fold label mean",
    "best_k": "best of the k values",
}
LEAKS = frozenset({"select_on_all", "test_scaling", "test_mean", "best_k"})
OURS, TOGETHER = "our protocol", "all of the authors' choices"


def contiguous_folds(clip_ids: Sequence[str], folds: int) -> pd.DataFrame:
    """Equal blocks in id order. The clips left over always train."""
    size = len(clip_ids) // folds
    tested = sorted(clip_ids)[: size * folds]
    return pd.DataFrame({"clip_id": tested, "repeat": 0, "fold": np.arange(len(tested)) // size})


@dataclass
class Audit:
    by_clip: Dataset
    by_window: Dataset
    folds: pd.DataFrame
    model: Any
    k: int | None
    sweep: Sequence[int]
    seed: int
    _done: dict[Any, pd.DataFrame] = field(default_factory=dict)

    def table(self, *, authors_add_test_mean: bool, more_folds: pd.DataFrame) -> pd.DataFrame:
        """One row a protocol. `more_folds` are further random splits, to show their spread."""
        theirs = set(CHOICES) - (set() if authors_add_test_mean else {"test_mean"})
        protocols = {OURS: set(), **{CHOICES[one]: {one} for one in CHOICES}, TOGETHER: theirs}
        rows, groups = [], self.by_clip.clips.set_index("clip_id")["group"]
        ours, changes = self.predictions(frozenset()), []
        for name, choices in progress(list(protocols.items()), "audit"):
            predictions = self.predictions(frozenset(choices))
            spearman, mse = mean_scores(predictions)
            changes.append(judge(predictions, groups, less=ours)[1:3])
            leaks = "yes" if choices & LEAKS else "no"
            rows.append({"protocol": name, "leaks": leaks, "spearman": spearman, "mse": mse})
        extra = cross_validate(self.by_clip, more_folds, self.model, seed=self.seed, k=self.k)
        splits = pd.concat([ours, extra]).groupby("repeat")
        spread = pd.Series([mean_scores(split)[0] for _, split in splits])
        rows[0] |= {"split_sd": spread.std(), "split_min": spread.min(), "split_max": spread.max()}
        table = pd.DataFrame(rows)
        table.insert(3, "spearman_change", table["spearman"] - table["spearman"][0])
        table.insert(5, "mse_change", table["mse"] - table["mse"][0])
        table[["spearman_change_low", "spearman_change_high"]] = changes
        return table

    def predictions(self, choices: frozenset[str]) -> pd.DataFrame:
        if "best_k" not in choices:
            return self._with_k(choices, self.k)
        # The authors had one split, so each of ours picks its own k.
        runs = [dict(list(self._with_k(choices, k).groupby("repeat"))) for k in self.sweep]
        return pd.concat(
            max((run[repeat] for run in runs), key=lambda split: mean_scores(split)[0])
            for repeat in runs[0]
        )

    def _with_k(self, choices: frozenset[str], k: int | None) -> pd.DataFrame:
        key = (choices - {"best_k", "test_mean"}, k)
        if key not in self._done:
            self._done[key] = self._fit(*key)
        predictions = self._done[key]
        if "test_mean" not in choices:
            return predictions
        truth = predictions.groupby(["repeat", "fold"])["y_true"]
        n_train = len(self.by_clip.y) - truth.transform("size")
        training_mean = (self.by_clip.y.sum() - truth.transform("sum")) / n_train
        return predictions.assign(
            y_pred=predictions["y_pred"] - training_mean + truth.transform("mean")
        )

    def _fit(self, choices: frozenset[str], k: int | None) -> pd.DataFrame:
        data = self.by_window if "windows" in choices else self.by_clip
        folds = self.folds
        if "contiguous" in choices:
            folds = contiguous_folds(list(data.clips["clip_id"]), folds["fold"].nunique())
        if "select_on_all" in choices and k and k < data.x.shape[1]:
            selection = SelectKBest(f_regression, k=k)
            with np.errstate(invalid="ignore"):  # a constant column scores 0
                x = selection.fit_transform(data.x.astype(float), data.y[data.clip])
            data = replace(data, x=x, blocks=())
        predict = _scaled_by_themselves if "test_scaling" in choices else Pipeline.predict
        return cross_validate(
            data, folds, self.model, seed=self.seed, k=k, pool="max", predict=predict
        )


def _scaled_by_themselves(fitted: Pipeline, x: NDArray) -> NDArray:
    if "scale" not in fitted.named_steps:
        return fitted.predict(x)
    return fitted[-1].predict(scale(fitted[:-2].transform(x)))
