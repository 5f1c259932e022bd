import numpy as np
import pandas as pd
import pytest
import shap
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.svm import SVR

from memorability.models.evaluation import metrics
from memorability.models.evaluation.evidence import shuffles
from memorability.models.evaluation.shapley import rbf_shapley

small = st.integers(0, 4)


@given(st.lists(st.tuples(small, small, small), min_size=2, max_size=25))
def test_weighted_spearman_is_scipys_on_the_repeated_pairs(triples):
    a, b, counts = np.array(triples).T
    [ours] = metrics.weighted_spearman(a, b, counts[None].astype(float))
    a, b = np.repeat(a, counts), np.repeat(b, counts)
    if len(set(a)) < 2 or len(set(b)) < 2:
        assert np.isnan(ours)
    else:
        assert ours == pytest.approx(stats.spearmanr(a, b).statistic, abs=1e-9)


def predictions(n=200):
    truth, noise = np.random.default_rng(0).normal(size=(2, n))
    columns = {"clip_id": range(n), "repeat": 0, "fold": np.arange(n) % 4}
    return pd.DataFrame(columns | {"y_true": truth, "y_pred": truth + noise})


def test_scores_are_means_over_folds():
    folds = [rows for _, rows in predictions().groupby("fold")]
    spearman = np.mean([stats.spearmanr(one["y_true"], one["y_pred"]).statistic for one in folds])
    mse = [((one["y_true"] - one["y_pred"]) ** 2).mean() for one in folds]
    assert metrics.mean_scores(predictions()) == pytest.approx((spearman, np.mean(mse)))
    assert metrics.mse_std(predictions()) == pytest.approx(np.std(mse, ddof=1))


def test_a_constant_prediction_has_no_spearman():
    assert np.isnan(metrics.mean_scores(predictions().assign(y_pred=0.5))[0])


def test_the_interval_of_two_plain_measures_is_scipys():
    a, b = predictions()[["y_true", "y_pred"]].to_numpy().T
    spearman = lambda a, b, axis: stats.spearmanrho(a, b, axis=axis).statistic  # noqa: E731
    expected = stats.bootstrap([a, b], spearman, paired=True, rng=0).confidence_interval
    assert metrics.correlation(a, b)[1:3] == pytest.approx(tuple(expected), abs=0.01)


@pytest.mark.parametrize("measure", ["spearman", "mse"])
def test_repeats_do_not_narrow_an_interval(measure):
    once, groups = predictions(), pd.Series(range(200))
    thrice = pd.concat([once.assign(repeat=repeat) for repeat in range(3)])
    expected = metrics.judge(once, groups, measure)
    assert expected.low < expected.value < expected.high
    assert metrics.judge(thrice, groups, measure) == pytest.approx(expected, nan_ok=True)
    assert metrics.judge(once, groups, measure, less=thrice)[:3] == pytest.approx(
        (0,) * 3, abs=1e-9
    )


def grouped_study(rng, artists=30, folds=10, skill=1):
    """Four clips an artist, who sets most of both their labels and their predictions."""
    groups = np.repeat(np.arange(artists), 4)
    shared, own = rng.normal(size=(2, artists))[:, groups]
    truth, predicted = [shared, shared if skill else own] + 0.6 * rng.normal(size=(2, len(groups)))
    columns = {"clip_id": range(len(groups)), "repeat": 0, "fold": groups % folds}
    return pd.DataFrame(columns | {"y_true": truth, "y_pred": predicted}), pd.Series(groups)


@pytest.mark.parametrize("skill", [0, 1])
def test_intervals_cover_the_long_run_spearman_with_three_groups_a_fold(skill):
    rng = np.random.default_rng(0)
    found = [metrics.judge(*grouped_study(rng, skill=skill)) for _ in range(100)]
    long_run = np.mean([one.value for one in found])
    assert np.mean([one.low < long_run < one.high for one in found]) >= 0.92
    assert all((one.p_value < 0.05) == (one.low > 0) for one in found)


@pytest.mark.parametrize("artists", [4, 5, 7])
def test_few_artists_support_no_figure(artists):
    found = metrics.judge(*grouped_study(np.random.default_rng(0), artists, folds=3))
    assert np.isfinite(found.value)
    assert not found.is_told
    assert np.isnan(found.p_value)


def test_perfect_and_constant_predictions_are_judged_without_a_warning():
    rows, groups = predictions(), pd.Series(range(200))
    assert metrics.judge(rows.assign(y_pred=rows["y_true"]), groups) == pytest.approx(
        (1, 1, 1, 0), abs=0.01
    )
    assert np.isnan(metrics.judge(rows.assign(y_pred=0.5), groups)).all()


@given(st.lists(st.integers(0, 30), min_size=2, max_size=80), st.integers(0, 99))
def test_shuffles_move_groups_whole(groups, seed):
    groups = np.array(groups)
    true, order = shuffles(groups, 1, np.random.default_rng(seed))
    assert list(true) == list(range(len(groups)))
    givers = pd.Series(groups[order]).groupby(groups)
    assert givers.nunique().max() == 1
    assert sorted(givers.first()) == sorted(set(groups))


def test_shuffles_of_equal_groups_are_permutations_and_all_as_likely():
    orders = shuffles(np.tile(np.arange(3), 2), 6000, np.random.default_rng(0))
    assert (np.sort(orders) == np.arange(6)).all()
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("width", [1, 3, 10])
def test_shap_values_equal_full_enumeration(width):
    x = np.random.default_rng(0).normal(size=(80, width))
    x[0, 0] = 200  # its kernel factors underflow
    svr = SVR(gamma=1 / width).fit(x[1:], np.sin(x[1:, 0]) * x[1:, -1])
    ours = rbf_shapley(x[:3], x[10:16], svr.support_vectors_, svr.dual_coef_[0], 1 / width)
    explainer = shap.KernelExplainer(svr.predict, x[10:16])
    enumerated = explainer.shap_values(x[:3], nsamples=2**width, l1_reg=False, silent=True)
    np.testing.assert_allclose(ours, enumerated, atol=1e-10)
