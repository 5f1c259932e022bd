import numpy as np
import pandas as pd
import pytest
import shap
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.svm import SVR

from memorability.models.evaluation import metrics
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


def test_the_interval_is_scipys_and_repeats_do_not_narrow_it():
    once, groups = predictions(), pd.Series(range(200))
    thrice = pd.concat([once.assign(repeat=repeat) for repeat in range(3)])
    errors = ((once["y_true"] - once["y_pred"]) ** 2).to_numpy()
    expected = stats.bootstrap([errors], np.mean, method="percentile", rng=0).confidence_interval
    for rows in (once, thrice):
        ours = metrics.interval(metrics.bootstrap(rows, groups, draws=4000, seed=0)[1])
        assert ours == pytest.approx(tuple(expected), abs=0.02)


def grouped_study(rng, artists=30, folds=10):
    """Four clips an artist, who sets most of both their labels and their predictions."""
    groups = np.repeat(np.arange(artists), 4)
    truth, predicted = rng.normal(size=artists)[groups] + 0.6 * rng.normal(size=(2, len(groups)))
    columns = {"clip_id": range(len(groups)), "repeat": 0, "fold": groups % folds}
    return pd.DataFrame(columns | {"y_true": truth, "y_pred": predicted}), pd.Series(groups)


def test_intervals_cover_the_long_run_spearman_with_three_groups_a_fold():
    rng = np.random.default_rng(0)
    studies = [grouped_study(rng) for _ in range(100)]
    long_run = np.mean([metrics.mean_scores(rows)[0] for rows, _ in studies])
    bounds = [metrics.interval(metrics.bootstrap(*one, draws=200, seed=0)[0]) for one in studies]
    assert np.mean([low < long_run < high for low, high in bounds]) >= 0.88


@pytest.mark.parametrize("width", [1, 3, 10])
def test_shap_values_equal_full_enumeration(width):
    x = np.random.default_rng(0).normal(size=(80, width))
    x[0, 0] = 200  # its kernel factors underflow
    svr = SVR(gamma=1 / width).fit(x[1:], np.sin(x[1:, 0]) * x[1:, -1])
    ours = rbf_shapley(x[:3], x[10:16], svr.support_vectors_, svr.dual_coef_[0], 1 / width)
    explainer = shap.KernelExplainer(svr.predict, x[10:16])
    enumerated = explainer.shap_values(x[:3], nsamples=2**width, l1_reg=False, silent=True)
    np.testing.assert_allclose(ours, enumerated, atol=1e-10)
