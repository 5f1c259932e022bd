"""The whole protocol: repeated halvings, every label and feature set, the tests, the forecast."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from memorability.core.progress import progress
from memorability.hits import scores
from memorability.hits.catalogue import Catalogue
from memorability.hits.classifiers import Fold, Svms, balanced, boosting, inner_folds
from memorability.hits.copies import song_codes
from memorability.hits.feature_sets import Sets, Tables, fixed_sets, musical_sets, topic_shares
from memorability.hits.forecast import hold_out
from memorability.hits.future import try_the_future
from memorability.hits.groups import Groups, Halving, check_size, draw_halvings, rarer
from memorability.hits.names import EXTRACTED, HIT, POPULARITY, SMALLEST_SUBSET
from memorability.hits.results import HitScores
from memorability.models.evaluation.evidence import estimate, shuffles
from memorability.study.params.hits import Protocol

CORRECTED = ("specific", "supplied")
CLAIM_ONLY = ("mfcc", "mfcc_lyrics")
# The human set holds every other label, so it can fairly predict only popularity.
_TARGETS = {"human": POPULARITY} | dict.fromkeys(CLAIM_ONLY, (HIT,))
# The variance that the luck of training adds to each score, as a share. Found by simulation.
_LUCK = {"min_f": 1.0, "auc": 1.5}
# Decision values on the test half, by label and feature set, or by feature set and classifier.
Decisions = dict[tuple[str, str], np.ndarray]


def fit(catalogue: Catalogue, tables: Tables, protocol: Protocol) -> HitScores:
    # One BLAS thread sums in one order, so the core count cannot change a byte.
    with threadpool_limits(1):
        sets, groups = sets_and_groups(catalogue, tables)
        results, forecast = run_experiment(catalogue, sets, groups, protocol), None
        if has_hits := HIT in set(results.labels["label"]):
            results.summary |= _about_hits(catalogue, groups.songs)
        if has_hits and sets:
            is_hit = catalogue.is_hit
            titles, results.importance, forecast = hold_out(sets, is_hit, groups, protocol.seed)
            results.held_out = catalogue.shown.join(titles).assign(verdict=results.evidence(sets))
            forecast["future"] = try_the_future(catalogue, sets, groups, protocol)
    results.summary["forecast"] = forecast
    return results


def sets_and_groups(catalogue: Catalogue, tables: Tables) -> tuple[Sets, Groups]:
    """This refuses a catalogue that no halving could serve. With no `tables` yet, it is quick."""
    sets = musical_sets(catalogue, tables)
    groups = Groups(catalogue, song_codes(catalogue, sets, tables))
    check_size(catalogue, groups)
    return sets, groups


def run_experiment(
    catalogue: Catalogue, musical: Sets, groups: Groups, protocol: Protocol
) -> HitScores:
    halvings, labels = draw_halvings(catalogue, groups, protocol)
    sets = fixed_sets(catalogue, musical, human=any(name in labels for name in POPULARITY))
    sizes = np.bincount(groups.codes)
    by_label, by_classifier = _Pool("min_f", sizes), _Pool("auc", sizes)
    for index, (train, test) in enumerate(progress(halvings, "halvings")):
        rng, truth = np.random.default_rng([protocol.seed, index, 1]), labels[train].to_numpy()
        signs = pd.DataFrame(balanced(truth, rng), columns=labels.columns)
        orders = shuffles(groups.codes[test], protocol.permutations, rng)
        members = eye_array(len(sizes), format="csr")[:, groups.codes[test]]
        if catalogue.lyrics:
            sets["lyrics"] = topic_shares(catalogue, train)
            if "mfcc" in sets:
                sets["mfcc_lyrics"] = np.hstack([sets["mfcc"], sets["lyrics"]])
        decisions, claims = Decisions(), Decisions()
        for name, features in sets.items():
            # The correction uses the relations between labels, and one label has none.
            corrects = name in CORRECTED and labels.shape[1] > 1
            folds = inner_folds(truth, groups.codes[train], rng) if corrects else []
            known, new = features[train], features[test]
            decisions |= _decide(name, known, signs, new, folds)
            if HIT in labels:
                claims[name, "svm"] = decisions[HIT, name]
                # Stumps would search an encoder's thousands of columns for minutes.
                if not name.startswith(EXTRACTED):
                    claims[name, "boosting"] = boosting(known, signs[HIT].to_numpy(), new)
        by_label.add(*_score_labels(decisions, labels, (train, test), orders, members))
        if claims:
            by_classifier.add(*_score_claim(claims, catalogue.is_hit[test], orders, members))
    summary = groups.counts(halvings) | {
        "features": {name: features.shape[1] for name, features in sets.items()},
        "too_rare": [name for name in catalogue.labels if name not in labels],
        "columns": catalogue.columns,
        "unused_columns": catalogue.unused,
        "notes": catalogue.notes,
    }
    table = by_label.table(interval_after="n_train").round({"n_train": 0}).astype({"n_train": int})
    claim = pd.DataFrame(columns=["features", "classifier", "auc"])
    claim = by_classifier.table(interval_after="auc") if HIT in labels else claim
    return HitScores(table, claim, summary)


def _decide(
    name: str, known: np.ndarray, signs: pd.DataFrame, new: np.ndarray, folds: list[Fold]
) -> Decisions:
    """With `folds`, also the correction: a second SVM a label, on the decisions for all labels."""
    targets = signs.filter(_TARGETS.get(name, signs.columns))
    if targets.empty:
        return {}
    first = Svms(known, targets.to_numpy(), folds)
    outputs = {name: first.decide(new)}
    if folds:
        outputs[f"corrected_{name}"] = Svms(first.held_out, signs.to_numpy()).decide(outputs[name])
    labels = list(enumerate(targets.columns))
    return {(label, kind): outputs[kind][:, at] for kind in outputs for at, label in labels}


def _score_labels(
    decisions: Decisions,
    labels: pd.DataFrame,
    split: Halving,
    orders: np.ndarray,
    members: csr_array,
) -> tuple[pd.DataFrame, np.ndarray]:
    keys = [key for key in decisions if key[1] not in CLAIM_ONLY]
    keys.sort(key=lambda key: labels.columns.get_loc(key[0]))
    columns = labels[[label for label, _ in keys]].to_numpy()
    known, truth = (columns[side] for side in split)
    values = np.column_stack([decisions[key] for key in keys])
    said, share = values > 0, truth.mean(axis=0)
    alone, corrected = scores.p_values(truth, said, orders)
    table = {
        "min_f": scores.min_f(truth, said),
        "oracle": scores.guessing_min_f(share, known.mean(axis=0)),
        "p_value": corrected,
        "n_train": 2 * rarer(known),
        "chance": scores.guessing_min_f(share, said.mean(axis=0)),
        "auc": scores.area_under_roc(truth, values),
        "p_uncorrected": alone,
        "base_rate": columns.mean(axis=0),
    }
    index = pd.MultiIndex.from_tuples(keys, names=["label", "features"])
    return pd.DataFrame(table, index), scores.min_f_pulls(truth, said, members)


def _score_claim(
    decisions: Decisions, is_hit: np.ndarray, orders: np.ndarray, members: csr_array
) -> tuple[pd.DataFrame, np.ndarray]:
    values = np.column_stack(list(decisions.values()))
    truth = np.broadcast_to(is_hit[:, None], values.shape)
    table = {"auc": scores.area_under_roc(truth, values)}
    alone, corrected = scores.p_values(truth, rankdata(values, axis=0), orders)
    table |= {"p_value": corrected, "p_uncorrected": alone}
    index = pd.MultiIndex.from_tuples(decisions, names=["features", "classifier"])
    return pd.DataFrame(table, index), scores.area_pulls(is_hit, values, members)


def _about_hits(catalogue: Catalogue, songs: np.ndarray) -> dict[str, Any]:
    """Which titles are hits, and what would show that they were gathered from another source."""
    assert catalogue.popularity, "the label of hits comes from popularity"
    is_hit, span, dates = catalogue.is_hit, catalogue.popularity.span, catalogue.dates
    leads = [own[0] if own else None for own in catalogue.credits]
    titles = pd.DataFrame({"lead": leads, "hit": is_hit})
    artists, share = titles.groupby(songs).first().groupby("lead")["hit"], is_hit.mean()
    by_chance = 1 - share ** artists.size() - (1 - share) ** artists.size()
    about = {
        "hits": f"Hits are the {span(is_hit)}, against the {span(~is_hit)}.",
        "artists_with_both": int((artists.nunique() == 2).sum()),
        "artists_with_both_by_chance": round(by_chance.sum()),
    }
    if dates is not None and rarer(is_hit[dated := np.isfinite(dates)]) >= SMALLEST_SUBSET:
        about["date_auc"] = scores.area_under_roc(is_hit[dated], dates[dated]).round(4)
    return about


@dataclass
class _Pool:
    """Means over the halvings, combined p-values, and the interval of one score."""

    score: str
    sizes: np.ndarray
    tables: list[pd.DataFrame] = field(default_factory=list)
    pulls: Any = 0

    def add(self, table: pd.DataFrame, pulls: np.ndarray) -> None:
        self.tables.append(table)
        self.pulls += pulls

    def table(self, *, interval_after: str) -> pd.DataFrame:
        pooled = pd.DataFrame(index=self.tables[0].index)
        luck, mean_pulls = _LUCK[self.score], self.pulls / len(self.tables)
        for name in self.tables[0]:
            stack = np.stack([one[name] for one in self.tables])
            pooled[name] = scores.combine(stack) if name.startswith("p_") else stack.mean(axis=0)
            if name == interval_after:
                pooled[["ci_low", "ci_high"]] = [
                    estimate(value, pulls, sizes=self.sizes, bounds=(0, 1), luck=luck)[1:3]
                    for value, pulls in zip(pooled[self.score], mean_pulls.T, strict=True)
                ]
        return pooled.round(4).reset_index()
