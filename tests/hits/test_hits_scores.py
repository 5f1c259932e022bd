import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import fisher_exact, mannwhitneyu, rankdata
from sklearn.metrics import f1_score, roc_auc_score

from memorability.hits import scores
from memorability.models.evaluation.evidence import shuffles

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.floats(0, 1), st.floats(0, 1))
def test_min_f_and_auc_agree_with_scikit_learn(seed, rate, said_rate):
    rng = np.random.default_rng(seed)
    truth = np.append(rng.random(30) < rate, [True, False])
    said, decisions = rng.random(32) < said_rate, rng.integers(4, size=32)
    assert scores.min_f(truth, said) == pytest.approx(f1_score(truth, said, average=None).min())
    assert scores.area_under_roc(truth, decisions) == pytest.approx(roc_auc_score(truth, decisions))


@pytest.mark.parametrize(
    ("rate", "said_rate"), [(0.03, 0.03), (1 / 3, 1 / 3), (0.8, 0.8), (0.5, 0.5), (0.1, 0.5)]
)
def test_the_oracles_formula_agrees_with_simulation(rate, said_rate):
    truth = np.arange(16_000) < rate * 16_000
    said = np.random.default_rng(0).random((16_000, 200)) < said_rate
    simulated = scores.min_f(truth[:, None], said).mean()
    assert scores.guessing_min_f(np.array(rate), said_rate) == pytest.approx(simulated, abs=0.003)


def test_guessing_half_the_time_beats_the_oracle_with_no_signal():
    third = np.array(1 / 3)
    assert scores.guessing_min_f(third, third) == pytest.approx(1 / 3)
    assert scores.guessing_min_f(third, np.array(0.5)) == pytest.approx(0.4)


def test_a_groups_pull_is_what_the_score_loses_without_it():
    rng = np.random.default_rng(0)
    groups, truth = rng.integers(80, size=400), rng.random(400) < 0.4
    decisions, members = rng.normal(size=400) + truth, np.eye(80)[groups].T

    def min_f_at_the_same_share(rows):
        weights = np.where(
            truth, truth.sum() / truth[rows].sum(), (~truth).sum() / (~truth)[rows].sum()
        )
        return f1_score(truth, decisions > 0, average=None, sample_weight=weights * rows).min()

    for pulls, score in (
        (
            scores.min_f_pulls(truth[:, None], decisions[:, None] > 0, csr_array(members)),
            min_f_at_the_same_share,
        ),
        (
            scores.area_pulls(truth, decisions[:, None], csr_array(members)),
            lambda rows: roc_auc_score(truth[rows], decisions[rows]),
        ),
    ):
        lost = [score(groups >= 0) - score(groups != group) for group in range(10)]
        assert pulls[:10, 0] == pytest.approx(lost, abs=3e-4)


def test_p_values_agree_with_the_exact_tests():
    rng = np.random.default_rng(1)
    truth = rng.random(80) < 0.4
    decisions = rng.normal(size=80) + 0.3 * truth
    said = decisions > 0
    orders = shuffles(np.arange(80), 9999, rng)
    outputs = np.column_stack([said, rankdata(decisions)])
    alone, corrected = scores.p_values(np.column_stack([truth, truth]), outputs, orders)
    counts = np.bincount(2 * truth + said).reshape(2, 2)
    assert alone == pytest.approx(
        [
            fisher_exact(counts, alternative="greater").pvalue,
            mannwhitneyu(decisions[truth], decisions[~truth], alternative="greater").pvalue,
        ],
        abs=0.015,
    )
    assert (corrected >= alone).all()


def test_the_correction_holds_false_findings_to_five_percent():
    rng = np.random.default_rng(0)
    orders = shuffles(np.arange(60), 99, rng)
    runs = np.array([scores.p_values(*rng.random((2, 60, 40)) < 0.3, orders) for _ in range(300)])
    alone, corrected = (runs <= 0.05).any(axis=2).mean(axis=0)
    assert alone > 0.5
    assert corrected < 0.08


def test_titles_that_are_alike_within_artists_give_no_false_findings():
    rng = np.random.default_rng(0)
    artists = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 25, 30)))
    truth, said = (rng.random((2, 30, 600)) < 0.5)[:, artists]
    by_title, by_artist = (
        scores.p_values(truth, said, shuffles(units, 199, rng))[0]
        for units in (np.arange(len(artists)), artists)
    )
    assert np.mean(by_title <= 0.05) > 0.25
    assert np.mean(by_artist <= 0.05) < 0.08


def test_one_lucky_halving_is_not_a_finding():
    by_split = np.array([[0.001, 0.01], [0.4, 0.02], [0.7, 0.03], [0.9, 0.9]])
    assert scores.combine(by_split) == pytest.approx([0.8, 0.04])
