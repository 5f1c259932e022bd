"""The whole protocol: repeated halvings, every label and feature set, and the tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from memorability.core.progress import progress
from memorability.errors import InputError
from memorability.hits import classifiers, permutation, scores
from memorability.hits.catalogue import Catalogue
from memorability.hits.classifiers import TrainingHalf, balanced_subsets
from memorability.hits.feature_sets import CLAIM_ONLY, Sets, fixed_sets, with_topics
from memorability.hits.groups import Groups, Halving
from memorability.hits.halvings import draw_halvings
from memorability.hits.names import EXTRACTED, HIT, POPULARITY
from memorability.study.params.hits import Protocol

CORRECTED = ("specific", "supplied")
# Decision values on the test half, by label and feature set, or by feature set and classifier.
Decisions = dict[tuple[str, str], np.ndarray]


@dataclass(frozen=True)
class Findings:
    """`labels` has a row a label and feature set; `claim`, a row a feature set and classifier."""

    labels: pd.DataFrame
    claim: pd.DataFrame
    summary: dict[str, Any]


def run_experiment(
    catalogue: Catalogue, musical: Sets, groups: Groups, protocol: Protocol
) -> Findings:
    halvings, labels = draw_halvings(catalogue, groups, protocol)
    sets = fixed_sets(catalogue, musical, human=any(name in labels for name in POPULARITY))
    if not sets and not catalogue.lyrics:
        raise InputError(
            f"{catalogue.name}: it has nothing to learn from. Name its columns of numbers with "
            f"--features, or add a column file, title or lyrics.{catalogue.columns_hint}"
        )
    label_scores, claim_scores = [], []
    for index, split in progress(list(enumerate(halvings)), "halvings"):
        rng = np.random.default_rng([protocol.seed, index, 1])
        truth = labels[split.train].to_numpy()
        training = TrainingHalf(truth, groups.codes[split.train], balanced_subsets(truth, rng))
        orders = permutation.shuffles(groups.codes[split.test], protocol.permutations, rng)
        halves = {
            name: (features[split.train], features[split.test])
            for name, features in with_topics(sets, catalogue, split.train).items()
        }
        decisions = _decide_labels(training, list(labels), halves, rng)
        label_scores.append(_score_labels(decisions, labels, split, orders))
        if HIT in labels:
            decisions = _decide_hits(training.of([list(labels).index(HIT)]), halves, decisions)
            claim_scores.append(_score_claim(decisions, labels[HIT].to_numpy()[split.test], orders))
    summary = {
        "titles": len(labels),
        "songs": int(groups.songs.max()) + 1,
        "artists": len(np.unique(groups.artists)) if catalogue.artists else None,
        "groups": int(groups.codes.max()) + 1,
        "duets_set_aside": max(int((~one.train & ~one.test).sum()) for one in halvings),
        "artists_on_both_sides": max(map(groups.on_both_sides, halvings)),
        "features": {name: known.shape[1] for name, (known, _) in halves.items()},
        "too_rare": [name for name in catalogue.labels if name not in labels],
        "columns": catalogue.columns,
        "unused_columns": catalogue.unused,
    }
    return Findings(_label_table(label_scores), _claim_table(claim_scores), summary)


def _decide_labels(
    training: TrainingHalf,
    names: list[str],
    halves: dict[str, tuple[np.ndarray, np.ndarray]],
    rng: np.random.Generator,
) -> Decisions:
    decisions: Decisions = {}
    for features, (known, new) in halves.items():
        if features in CLAIM_ONLY:
            continue
        # The human set holds every other label, so it can fairly predict only popularity.
        targets = [name for name in names if features != "human" or name in POPULARITY]
        first = classifiers.svm(training.of([names.index(name) for name in targets]), known, new)
        outputs = {features: first}
        # The correction uses the relations between labels, and one label has none.
        if features in CORRECTED and len(names) > 1:
            second = classifiers.corrected_svm(training, known, first, rng)
            outputs[f"corrected_{features}"] = second
        for kind, values in outputs.items():
            decisions |= {(name, kind): values[:, at] for at, name in enumerate(targets)}
    return {key: decisions[key] for key in sorted(decisions, key=lambda key: names.index(key[0]))}


def _decide_hits(
    training: TrainingHalf, halves: dict[str, tuple[np.ndarray, np.ndarray]], made: Decisions
) -> Decisions:
    decisions = {}
    for features, half in halves.items():
        decisions[features, "svm"] = (
            made[HIT, features]
            if (HIT, features) in made
            else classifiers.svm(training, *half)[:, 0]
        )
        # Stumps would search an encoder's thousands of columns for minutes.
        if not features.startswith(EXTRACTED):
            decisions[features, "boosting"] = classifiers.boosting(training, *half)[:, 0]
    return decisions


def _score_labels(
    decisions: Decisions, labels: pd.DataFrame, split: Halving, orders: np.ndarray
) -> pd.DataFrame:
    columns = labels[[label for label, _ in decisions]].to_numpy()
    known, truth = columns[split.train], columns[split.test]
    values = np.column_stack(list(decisions.values()))
    said, share = values > 0, truth.mean(axis=0)
    alone, corrected = permutation.p_values(truth, said, orders)
    return pd.DataFrame(
        {
            "min_f": scores.min_f(truth, said),
            "oracle": scores.guessing_min_f(share, known.mean(axis=0)),
            "p_value": corrected,
            "n_train": 2 * np.minimum(known.sum(axis=0), (~known).sum(axis=0)),
            "chance": scores.guessing_min_f(share, said.mean(axis=0)),
            "auc": scores.area_under_roc(truth, values),
            "p_uncorrected": alone,
            "base_rate": columns.mean(axis=0),
        },
        index=pd.MultiIndex.from_tuples(decisions, names=["label", "features"]),
    )


def _score_claim(decisions: Decisions, is_hit: np.ndarray, orders: np.ndarray) -> pd.DataFrame:
    values = np.column_stack(list(decisions.values()))
    truth = np.broadcast_to(is_hit[:, None], values.shape)
    alone, corrected = permutation.p_values(truth, rankdata(values, axis=0), orders)
    return pd.DataFrame(
        {"auc": scores.area_under_roc(truth, values), "p_value": corrected, "p_uncorrected": alone},
        index=pd.MultiIndex.from_tuples(decisions, names=["features", "classifier"]),
    )


def _label_table(by_split: list[pd.DataFrame]) -> pd.DataFrame:
    table = _pool(by_split, "min_f", interval_after="n_train")
    return table.assign(n_train=table["n_train"].round().astype(int))


def _claim_table(by_split: list[pd.DataFrame]) -> pd.DataFrame:
    if not by_split:
        return pd.DataFrame(columns=["features", "classifier", "auc"])
    return _pool(by_split, "auc", interval_after="auc")


def _pool(by_split: list[pd.DataFrame], score: str, *, interval_after: str) -> pd.DataFrame:
    """Means over the halvings, combined p-values, and the interval of one score."""
    pooled = pd.DataFrame(index=by_split[0].index)
    stacks = {name: np.stack([one[name] for one in by_split]) for name in by_split[0]}
    for name, stack in stacks.items():
        pooled[name] = permutation.combine(stack) if name.startswith("p_") else stack.mean(axis=0)
        if name == interval_after:
            pooled["ci_low"], pooled["ci_high"] = scores.interval(stacks[score])
    return pooled.round(4).reset_index()
