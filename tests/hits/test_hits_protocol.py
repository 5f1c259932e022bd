from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from memorability.errors import InputError
from memorability.hits import scores
from memorability.hits.catalogue import Catalogue, Popularity, thirds
from memorability.hits.classifiers import Svms, balanced, boosting, inner_folds
from memorability.hits.experiment import run_experiment
from memorability.hits.feature_sets import letter_counts, musical_sets, topic_shares
from memorability.hits.groups import Groups, balanced_halves
from memorability.study.params.hits import Protocol

QUICK = Protocol(splits=2, permutations=199)
seeds = st.integers(0, 2**32 - 1)


def svm(known, signs, new):
    return Svms(known, signs[:, None]).decide(new)[:, 0]


def experiment(catalogue, protocol=QUICK, **sets):
    """With no search for copies among the features."""
    groups = Groups(catalogue, np.arange(len(catalogue.labels)))
    return run_experiment(catalogue, sets | musical_sets(catalogue, {}), groups, protocol)


def scored(catalogue, protocol=QUICK):
    return experiment(catalogue, protocol).labels.set_index(["features", "label"])


def test_the_shared_kernel_gives_scikit_learns_decisions():
    rng = np.random.default_rng(0)
    known, new = rng.normal(size=(2, 600, 5)) * [1, 10, 100, 1e-3, 1]
    truth = known[:, :1] + rng.normal(size=(600, 5)) > [0, 0.1, 0.2, 1, 2.5]
    signs = balanced(truth, rng)
    ours = Svms(known, signs).decide(new)
    scale = StandardScaler().fit(known).transform
    for label, subset in enumerate(signs.T != 0):
        plain = SVC(gamma=1 / 5).fit(scale(known[subset]), truth[subset, label])
        assert ours[:, label] == pytest.approx(plain.decision_function(scale(new)), abs=0.005)


@pytest.mark.parametrize("decimals", [0, 3])
def test_boosting_gives_scikit_learns_decisions(decimals):
    rng = np.random.default_rng(0)
    known, new = (3 * rng.normal(size=(2, 500, 6))).round(decimals)
    (signs,) = balanced(known[:, :1] + known[:, 1:2] ** 2 > rng.normal(9, 5, (500, 1)), rng).T
    scale = StandardScaler().fit(known).transform
    plain = AdaBoostClassifier(n_estimators=100, random_state=0)
    plain.fit(scale(known[signs != 0]), signs[signs != 0])
    assert boosting(known, signs, new) == pytest.approx(
        plain.decision_function(scale(new)) * plain.estimator_weights_.sum() / 2
    )


@pytest.mark.parametrize("classifier", [svm, boosting])
def test_a_decision_does_not_depend_on_the_other_test_titles(classifier):
    rng = np.random.default_rng(0)
    known, new = rng.normal(size=(2, 100, 4))
    (signs,) = balanced(known[:, :1] > 0, rng).T
    with_outliers = classifier(known, signs, np.vstack([new, 1e90 * new]))
    assert with_outliers[:100] == pytest.approx(classifier(known, signs, new))
    assert scores.area_under_roc(new[:, 0] > 0, with_outliers[:100]) > 0.9


@pytest.mark.parametrize("classifier", [svm, boosting])
def test_constant_features_decide_nothing(classifier):
    (signs,) = balanced(np.arange(40)[:, None] < 15, np.random.default_rng(0)).T
    assert np.ptp(classifier(np.ones((40, 3)), signs, np.ones((9, 3)))) == 0


def test_the_corrections_inputs_are_out_of_sample_even_for_an_artist():
    rng = np.random.default_rng(0)
    artists = np.repeat(np.arange(100), 3)
    known, truth = rng.normal(size=(100, 30))[artists], (rng.random((100, 8)) < 0.5)[artists]
    svms = Svms(known, balanced(truth, rng), inner_folds(truth, artists, rng))
    assert scores.area_under_roc(truth, svms.decide(known)).mean() > 0.95
    assert scores.area_under_roc(truth, svms.held_out).mean() == pytest.approx(0.5, abs=0.08)


def test_the_correction_helps_a_rare_label_that_a_common_one_implies():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1600, 40))
    common = features[:, :10].sum(axis=1) > 0
    labels = pd.DataFrame({"common": common, "rare": common & (rng.random(1600) < 0.08)})
    auc = scored(Catalogue("made", labels, supplied=pd.DataFrame(features)))["auc"]
    assert auc["corrected_supplied", "rare"] > auc["supplied", "rare"] + 0.04


def test_a_planted_label_is_found_and_shuffled_labels_are_not():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 8))
    planted = features[:, 0] + features[:, 1] ** 2 + 0.5 * rng.normal(size=400) > 1.3
    labels = {"planted": planted} | {f"shuffled {n}": rng.permutation(planted) for n in range(20)}
    table = scored(Catalogue("made", pd.DataFrame(labels), supplied=pd.DataFrame(features)))
    assert set(table.index[table["p_value"] <= 0.05]) == {
        ("supplied", "planted"),
        ("corrected_supplied", "planted"),
    }
    assert table.loc[("supplied", "planted"), "min_f"] > 0.7
    shuffled = table.drop(index="planted", level="label").mean()
    assert shuffled["min_f"] > shuffled["oracle"] + 0.03
    assert shuffled["min_f"] == pytest.approx(shuffled["chance"], abs=0.02)


def test_knowing_the_artist_passes_for_learning_until_artists_are_kept_apart():
    rng = np.random.default_rng(0)
    artists = np.repeat(np.arange(60), rng.integers(4, 12, 60))
    features = rng.normal(size=(60, 12))[artists] + 0.1 * rng.normal(size=(len(artists), 12))
    labels = pd.DataFrame({"luck": artists % 2 == 0, "real": features[:, :6].sum(axis=1) > 0})
    mixed = Catalogue("made", labels, supplied=pd.DataFrame(features))
    apart = scored(replace(mixed, related={"artist": artists[:, None].tolist()}))["p_value"]
    assert scored(mixed)["p_value"]["supplied", "luck"] <= 0.05
    assert apart["supplied", "luck"] > 0.05 >= apart["supplied", "real"]


def test_human_labels_predict_only_popularity_and_never_see_it():
    rng = np.random.default_rng(0)
    labels = Popularity("plays", rng.random(300)).labels.assign(other=rng.random(300) < 0.5)
    table = scored(Catalogue("made", labels))
    assert list(table.loc["human"].index) == list(labels.columns[:3])
    assert (table["p_value"] > 0.05).all()


def test_a_label_with_under_twenty_training_titles_is_left_out_and_listed():
    rows = np.arange(200)
    labels = pd.DataFrame({"even": rows % 2 == 0, "rare": rows < 18, "all": rows >= 0})
    found = experiment(Catalogue("made", labels, supplied=pd.DataFrame(rows)))
    assert set(found.labels["label"]) == {"even"}
    assert found.summary["too_rare"] == ["rare", "all"]


def test_halves_balance_hundreds_of_labels():
    rng = np.random.default_rng(0)
    truth = rng.random((3001, 200)) < np.geomspace(0.01, 0.9, 200)
    train = balanced_halves(truth, np.arange(3001), rng)
    rates = truth.mean(axis=0)
    gaps = truth[train].mean(axis=0) - truth[~train].mean(axis=0)
    assert train.sum() in (1500, 1501)
    # A plain random split has a largest gap of about 3 standard errors.
    assert np.abs(gaps / np.sqrt(4 * rates * (1 - rates) / 3001)).max() < 1.2


@given(seeds, st.integers(1, 12))
def test_an_artist_stays_on_one_side_and_subsets_are_the_largest_balanced(seed, most):
    rng = np.random.default_rng(seed)
    artists = rng.permutation(np.repeat(np.arange(30), rng.integers(1, most + 1, 30)))
    truth = rng.random((len(artists), 4)) < rng.random(4)
    train = balanced_halves(truth, artists, rng)
    assert set(artists[train]).isdisjoint(artists[~train])
    assert 0.38 < train.mean() < 0.62
    for column, subset in zip(truth.T, balanced(truth, rng, among=train).T != 0, strict=True):
        rarer = min(column[train].sum(), (~column[train]).sum())
        assert train[subset].all()
        assert subset.sum() == 2 * column[subset].sum() == 2 * rarer


@given(st.lists(st.integers(0, 30), min_size=1, max_size=60))
def test_thirds_keep_order_and_ties(counts):
    levels = pd.Series(thirds(counts)).groupby(np.array(counts))
    assert (levels.nunique() == 1).all()
    assert levels.first().is_monotonic_increasing
    assert np.bincount(thirds(range(3 * len(counts)))).tolist() == [len(counts)] * 3


def test_swapping_a_part_gives_the_decisions_of_the_swapped_features():
    rng = np.random.default_rng(0)
    known, new, donors = rng.normal(size=(3, 300, 5)) * [1, 10, 100, 1e-3, 1]
    svms, parts = Svms(known, balanced(known[:, :1] > 0.2, rng)), [[0], [1, 2, 3]]
    for part, ours in zip(parts, svms.decide_swapped(new, donors, parts).T, strict=True):
        swapped = new.copy()
        swapped[:, part] = donors[:, part]
        assert ours == pytest.approx(svms.decide(swapped)[:, 0], abs=1e-5)


def test_letters_are_counted_whatever_their_case_or_accent():
    accented, other_script = letter_counts(["Ébène 2!", "東京"])
    assert {chr(97 + at): n for at, n in enumerate(accented) if n} == {"b": 1, "e": 3, "n": 1}
    assert not other_script.any()


def lyrics_on(themes, rng):
    return [" ".join(f"t{theme}w{word}" for word in rng.integers(9, size=25)) for theme in themes]


def test_topics_are_the_planted_ones_and_come_from_training_lyrics_alone():
    themes, train = np.arange(160) % 8, np.arange(160) < 80
    lyrics = lyrics_on(themes, np.random.default_rng(0))
    lyrics[-3:] = ["unseen unseen", "unseen", ""]
    shares = topic_shares(Catalogue("made", None, lyrics=lyrics), train)
    assert shares.shape == (160, 8)
    assert len(set(zip(themes[:-3], shares[:-3].argmax(axis=1), strict=True))) == 8
    assert len(set(shares[:-3].argmax(axis=1))) == 8
    assert not shares[-3:].any()
    with pytest.raises(InputError, match=r"made: .*too few words"):
        topic_shares(Catalogue("made", None, lyrics=["the and"] * 160), train)


def test_the_earlier_claim_is_confirmed_where_lyrics_do_make_hits():
    rng = np.random.default_rng(0)
    themes = np.arange(180) % 9
    catalogue = Catalogue(
        "made", Popularity("plays", themes // 3).labels, lyrics=lyrics_on(themes, rng)
    )
    audio = pd.DataFrame(rng.normal(size=(180, 2)), columns=["mfcc0_mean", "a"])
    claim = experiment(
        catalogue, generic=audio[["mfcc0_mean"]], specific=audio[["a"]]
    ).claim.set_index(["features", "classifier"])
    assert list(claim.loc["lyrics"].index) == ["svm", "boosting"]
    assert (claim.loc[["lyrics", "mfcc_lyrics"], "auc"] > 0.9).all()
    assert (claim.loc["lyrics", "p_value"] <= 0.05).all()
    assert (claim.loc["mfcc", "p_value"] > 0.05).all()
