import numpy as np
import pandas as pd
import pytest

from memorability.study.measures.labels import (
    MEASURES,
    best_in_both,
    measures_summary,
    rank_changes,
    scores,
    with_recognition,
)
from memorability.study.trials import read_first_hearings, read_trials


@pytest.fixture(scope="module")
def ytmm(root):
    labels = scores(pd.DataFrame(read_trials(root / "data/ytmm/trials.csv")))
    known = set(labels["clip_id"])
    firsts = pd.DataFrame(read_first_hearings(root / "data/ytmm/first_hearings.csv", known=known))
    return with_recognition(labels, firsts), firsts


def test_the_studys_measures_agree_with_those_from_halves_of_its_participants(ytmm):
    table = measures_summary(*ytmm, seed=0).set_index("measure")
    assert list(table["mean"]) == pytest.approx([0.651, 0.171, 0.480], abs=0.001)
    assert list(table["sd"]) == pytest.approx([0.168, 0.121, 0.158], abs=0.001)
    assert list(table["split_half"]) == pytest.approx([0.82, 0.86, 0.75], abs=0.03)
    alarms = table.loc["false_alarm_rate"]
    assert alarms["with_score"] == pytest.approx(0.40, abs=0.01)
    assert alarms["with_score_across_halves"] == pytest.approx(0.37, abs=0.02)
    assert best_in_both(ytmm[0]) == (7, 20)


def test_the_noise_ceiling_is_what_the_true_rates_reach():
    rng, count = np.random.default_rng(0), 2000
    hit_rate, alarm_rate = rng.uniform(0.4, 0.9, count), rng.uniform(0.1, 0.4, count)
    labels = pd.DataFrame({"clip_id": range(count), "score": rng.binomial(30, hit_rate) / 30})
    repeats = rng.binomial(40, alarm_rate)
    firsts = labels[["clip_id"]].assign(n_repeat=repeats, n_new=40 - repeats)
    labels = with_recognition(labels.assign(n_trials=30), firsts)
    table = measures_summary(labels, firsts, seed=0).set_index("measure")
    truths = [hit_rate, alarm_rate, hit_rate - alarm_rate]
    for measure, truth in zip(MEASURES, truths, strict=True):
        reached = labels[measure].corr(pd.Series(truth), "spearman")
        assert table["noise_ceiling"][measure] == pytest.approx(reached, abs=0.02)
    assert table["with_score_across_halves"]["false_alarm_rate"] == pytest.approx(0, abs=0.05)


def test_a_clip_that_nobody_heard_as_new_or_repeat_has_no_rate_and_no_rank():
    labels = pd.DataFrame({"clip_id": list("abcde"), "score": [0.9, 0.8, 0.7, 0.6, 0.5]})
    firsts = labels[["clip_id"]].assign(n_repeat=[8, 1, 1, 1, 0], n_new=[2, 9, 9, 9, 0])
    labels = with_recognition(labels.assign(n_trials=10), firsts)
    changes = rank_changes(labels)
    assert list(changes["clip_id"]) == ["a", "b", "c", "d"]
    assert list(changes["change"]) == [-3, 1, 1, 1]
    assert measures_summary(labels, firsts, seed=0)["mean"].notna().all()
