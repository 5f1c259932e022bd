import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.svm import SVR

from benchmarks.plain_models import plain_mlp
from memorability.models import gp, svr
from memorability.models.base import Training
from memorability.models.mlp import Mlp, hold_out
from memorability.models.selection import top_columns

RNG = np.random.default_rng(0)
X = RNG.normal(size=(140, 12))
Y = 0.6 + 0.1 * X[:, 4] + 0.03 * RNG.normal(size=140)


def training(seed, rows=120):
    return Training(X[:rows], Y[:rows], np.arange(rows), np.ones(rows, bool), np.ones(rows), seed)


@pytest.mark.parametrize("limit", [10, 7000])
def test_the_svr_is_scikit_learns(limit, monkeypatch):
    monkeypatch.setattr(svr, "MOST_PRECOMPUTED_ROWS", limit)
    ours = svr.RbfSvr().fit(X[:120], Y[:120]).predict(X)
    np.testing.assert_allclose(ours, SVR().fit(X[:120], Y[:120]).predict(X), atol=1e-6)


def test_labels_inside_the_svrs_tube_give_a_constant():
    assert svr.RbfSvr().fit(X, 0.5 + Y / 100).predict(X[:2]) == pytest.approx(0.506, abs=0.002)


def test_selection_is_scikit_learns():
    expected = SelectKBest(f_regression, k=5).fit(X, Y).get_support(indices=True)
    assert list(top_columns(X, Y, 5)) == list(expected)


@pytest.mark.parametrize(
    "options",
    [{"batch_norm": True, "dropout": [0.5, 0]}, {"layer_norm": True, "dropout": [0.5, 0.5]}, {}],
)
def test_folds_trained_together_equal_plain_torch_networks(options):
    model = Mlp((16, 8), learning_rate=3e-3, patience=2, max_epochs=12, **options)
    trainings = [training(seed) for seed in range(4)]
    for one, fitted in zip(trainings, model.fit_many(trainings), strict=True):
        np.testing.assert_allclose(fitted.predict(X), plain_mlp(model, one)(X), atol=3e-3)


def test_the_mlp_learns_a_planted_signal():
    predicted = Mlp(learning_rate=3e-3).fit(X[:120], Y[:120]).predict(X[120:])
    assert np.corrcoef(predicted, Y[120:])[0, 1] > 0.6


def test_validation_never_splits_a_clips_copies():
    groups = np.repeat(np.arange(45), 11)
    held = hold_out(groups, np.random.default_rng(0))
    assert held.sum() == 5 * 11
    assert not set(groups[held]) & set(groups[~held])


def textbook_candidates(x, y, test):
    """Each candidate's log evidence and prediction, by the usual formulas."""
    mean, sd = x.mean(0), x.std(0) * np.sqrt(2 * x.shape[1])
    within = cdist((x - mean) / sd, (x - mean) / sd)
    across = cdist((test - mean) / sd, (x - mean) / sd)
    own = np.log(np.sort(within)[:, 1:11].mean(1))
    new = (np.log(np.sort(across)[:, :10].mean(1)) - own.mean()) / own.std()
    own = (own - own.mean()) / own.std()
    for slope in gp.SLOPE_VARIANCES:
        for noise in gp.NOISE_LEVELS:
            kernel = np.exp(-(within**2)) + 1 + slope * np.outer(own, own) + noise * np.eye(len(y))
            duals = np.linalg.solve(kernel, y - y.mean())
            misfit = len(y) * np.log((y - y.mean()) @ duals)
            predicted = (np.exp(-(across**2)) + 1 + slope * np.outer(new, own)) @ duals
            yield -(misfit + np.linalg.slogdet(kernel)[1]) / 2, y.mean() + predicted


def test_the_gp_equals_the_textbook_formulas(monkeypatch):
    monkeypatch.setattr(gp, "NEGLIGIBLE_WEIGHT", 0)
    y = 0.5 + 0.1 * np.random.default_rng(1).normal(size=60)
    blocks = [slice(0, 6), slice(6, 12)]
    found = [one for b in blocks for one in textbook_candidates(X[:60, b], y, X[60:, b])]
    evidence, predictions = zip(*found, strict=True)
    ours = gp.LayerGp(2).fit(X[:60], y).predict(X[60:])
    np.testing.assert_allclose(ours, softmax(evidence) @ predictions, atol=1e-7)


def test_the_gp_finds_the_layer_with_the_signal_and_drops_the_deeper_ones():
    model = gp.LayerGp(4).fit(X[:120], Y[:120])
    assert list(model.layer_weights_.round()) == [0, 1]
    assert np.corrcoef(model.predict(X[120:]), Y[120:])[0, 1] > 0.85


def test_many_targets_at_once_equal_one_at_a_time():
    targets = np.column_stack([Y, Y[::-1]])[:120]
    together = gp.LayerGp(4).fit(X[:120], targets).predict(X[120:])
    for column in range(2):
        alone = gp.LayerGp(4).fit(X[:120], targets[:, column]).predict(X[120:])
        np.testing.assert_allclose(together[:, column], alone, atol=1e-9)


def test_intervals_cover_nine_tenths_of_new_groups():
    rng = np.random.default_rng(2)
    groups = np.repeat(np.arange(1400), 3)
    x = rng.normal(size=(1400, 20))[groups] + 0.05 * rng.normal(size=(4200, 20))
    y = 0.5 + 0.1 * rng.normal(size=1400)[groups]
    model = gp.LayerGp(1).fit(x[:1200], y[:1200], groups=groups[:1200])
    assert 0.85 <= np.mean(np.abs(model.predict(x[1200:]) - y[1200:]) <= model.half_width_) <= 0.95
