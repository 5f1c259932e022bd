"""The whole protocol: repeated halvings, every label and feature set, and the tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array
from scipy.stats import rankdata

from memorability.core.progress import progress
from memorability.errors import InputError
from memorability.hits import classifiers, scores
from memorability.hits.catalogue import Catalogue
from memorability.hits.classifiers import TrainingHalf, balanced_subsets
from memorability.hits.feature_sets import CLAIM_ONLY, Sets, fixed_sets, with_topics
from memorability.hits.groups import Groups, Halving
from memorability.hits.halvings import draw_halvings, rarer
from memorability.hits.names import EXTRACTED, HIT, POPULARITY, SMALLEST_SUBSET
from memorability.models.evaluation.evidence import estimate, shuffles
from memorability.study.params.hits import Protocol

CORRECTED = ("specific", "supplied")
# The variance that the luck of training adds to each score, as a share. Found by simulation.
_LUCK = {"min_f": 1.0, "auc": 1.5}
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
    sizes = np.bincount(groups.codes)
    label_scores, claim_scores = _Pool("min_f", sizes), _Pool("auc", sizes)
    for index, split in progress(list(enumerate(halvings)), "halvings"):
        rng = np.random.default_rng([protocol.seed, index, 1])
        truth = labels[split.train].to_numpy()
        training = TrainingHalf(truth, groups.codes[split.train], balanced_subsets(truth, rng))
        orders = shuffles(groups.codes[split.test], protocol.permutations, rng)
        members = eye_array(len(sizes), format="csr")[:, groups.codes[split.test]]
        halves = {
            name: (features[split.train], features[split.test])
            for name, features in with_topics(sets, catalogue, split.train).items()
        }
        decisions = _decide_labels(training, list(labels), halves, rng)
        label_scores.add(*_score_labels(decisions, labels, split, orders, members))
        if HIT in labels:
            decisions = _decide_hits(training.of([list(labels).index(HIT)]), halves, decisions)
            is_hit = labels[HIT].to_numpy()[split.test]
            claim_scores.add(*_score_claim(decisions, is_hit, orders, members))
    named = catalogue.related.get("artist", [[]] * len(labels))
    summary: dict[str, Any] = {
        "titles": len(labels),
        "songs": int(groups.songs.max()) + 1,
        "artists": len({name for own in catalogue.credits for name in own}) if any(named) else None,
        "titles_with_no_artist": named.count([]),
        "kept_together": sorted({kind.split()[-1] for kind in catalogue.related}),
        "groups": int(groups.codes.max()) + 1,
        "duets_set_aside": max(int((~one.train & ~one.test).sum()) for one in halvings),
        "artists_on_both_sides": max(map(groups.on_both_sides, halvings)),
        "features": {name: known.shape[1] for name, (known, _) in halves.items()},
        "too_rare": [name for name in catalogue.labels if name not in labels],
        "columns": catalogue.columns,
        "unused_columns": catalogue.unused,
        "notes": catalogue.notes,
    }
    if catalogue.popularity and HIT in labels:
        summary["hits"] = catalogue.popularity.sentence()
        summary |= _signs_of_sampling(catalogue, groups, labels[HIT].to_numpy())
    table = label_scores.table(interval_after="n_train").round({"n_train": 0})
    claim = pd.DataFrame(columns=["features", "classifier", "auc"])
    claim = claim_scores.table(interval_after="auc") if HIT in labels else claim
    return Findings(table.astype({"n_train": int}), claim, summary)


def _signs_of_sampling(catalogue: Catalogue, groups: Groups, is_hit: np.ndarray) -> dict[str, Any]:
    """What shows that hits were gathered from one source, and the other titles from another."""
    leads = [own[0] if own else None for own in catalogue.credits]
    songs = pd.DataFrame({"lead": leads, "hit": is_hit}).groupby(groups.songs).first()
    artists, share = songs.groupby("lead")["hit"], is_hit.mean()
    by_chance = 1 - share ** artists.size() - (1 - share) ** artists.size()
    signs: dict[str, Any] = {
        "artists_with_both": int((artists.nunique() == 2).sum()),
        "artists_with_both_by_chance": round(by_chance.sum()),
    }
    dates = np.full(len(is_hit), np.nan) if catalogue.dates is None else catalogue.dates
    if rarer(is_hit[dated := np.isfinite(dates)]) >= SMALLEST_SUBSET:
        return signs | {"date_auc": scores.area_under_roc(is_hit[dated], dates[dated]).round(4)}
    return signs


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
    decisions: Decisions,
    labels: pd.DataFrame,
    split: Halving,
    orders: np.ndarray,
    members: csr_array,
) -> tuple[pd.DataFrame, np.ndarray]:
    columns = labels[[label for label, _ in decisions]].to_numpy()
    known, truth = columns[split.train], columns[split.test]
    values = np.column_stack(list(decisions.values()))
    said, share = values > 0, truth.mean(axis=0)
    alone, corrected = scores.p_values(truth, said, orders)
    table = pd.DataFrame(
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
    return table, scores.min_f_pulls(truth, said, members)


def _score_claim(
    decisions: Decisions, is_hit: np.ndarray, orders: np.ndarray, members: csr_array
) -> tuple[pd.DataFrame, np.ndarray]:
    values = np.column_stack(list(decisions.values()))
    truth = np.broadcast_to(is_hit[:, None], values.shape)
    alone, corrected = scores.p_values(truth, rankdata(values, axis=0), orders)
    table = pd.DataFrame(
        {"auc": scores.area_under_roc(truth, values), "p_value": corrected, "p_uncorrected": alone},
        index=pd.MultiIndex.from_tuples(decisions, names=["features", "classifier"]),
    )
    return table, scores.area_pulls(is_hit, values, members)


class _Pool:
    """Means over the halvings, combined p-values, and the interval of one score."""

    def __init__(self, score: str, sizes: np.ndarray) -> None:
        self._score, self._sizes, self._pulls = score, sizes, np.zeros(())
        self._tables: list[pd.DataFrame] = []

    def add(self, table: pd.DataFrame, pulls: np.ndarray) -> None:
        self._tables.append(table)
        self._pulls = self._pulls + pulls

    def table(self, *, interval_after: str) -> pd.DataFrame:
        pooled = pd.DataFrame(index=self._tables[0].index)
        luck, mean_pulls = _LUCK[self._score], self._pulls / len(self._tables)
        for name in self._tables[0]:
            stack = np.stack([one[name] for one in self._tables])
            pooled[name] = scores.combine(stack) if name.startswith("p_") else stack.mean(axis=0)
            if name == interval_after:
                pooled[["ci_low", "ci_high"]] = [
                    estimate(value, pulls, sizes=self._sizes, bounds=(0, 1), luck=luck)[1:3]
                    for value, pulls in zip(pooled[self._score], mean_pulls.T, strict=True)
                ]
        return pooled.round(4).reset_index()
