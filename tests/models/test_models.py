import numpy as np
import pytest
from sklearn.svm import SVR

from benchmarks.plain_models import plain_mlp
from memorability.models import svr
from memorability.models.base import TrainingRows, fit_pipeline
from memorability.models.mlp import Mlp, hold_out

RNG = np.random.default_rng(0)
X = RNG.normal(size=(140, 12))
Y = 0.6 + 0.1 * X[:, 4] + 0.03 * RNG.normal(size=140)


@pytest.mark.parametrize("limit", [10, 7000])
def test_the_svr_is_scikit_learns(limit, monkeypatch):
    monkeypatch.setattr(svr, "MOST_PRECOMPUTED_ROWS", limit)
    ours = svr.RbfSvr().fit(X[:120], Y[:120]).predict(X)
    np.testing.assert_allclose(ours, SVR().fit(X[:120], Y[:120]).predict(X), atol=1e-6)


def test_labels_inside_the_svrs_tube_give_a_constant():
    assert svr.RbfSvr().fit(X, 0.5 + Y / 100).predict(X[:2]) == pytest.approx(0.506, abs=0.002)


def test_selection_keeps_the_most_correlated_columns_and_no_constant_one():
    expected = np.sort(np.abs(np.corrcoef(X.T, Y)[-1, :-1]).argsort()[-5:])
    rows = TrainingRows(np.column_stack([X, np.ones(len(X))]), Y, Y, Y, Y, 0)
    selection = fit_pipeline(svr.RbfSvr(), rows, 5)["select"]
    assert list(selection.get_support(indices=True)) == list(expected)


def test_a_regressor_need_not_derive_from_scikit_learns():
    class Plain:
        def get_params(self, deep=True):
            return {}

        def fit(self, x, y, groups):
            self.seen = len(set(groups))
            return self

        def predict(self, x):
            return x[:, 0] + self.seen

    fitted = fit_pipeline(Plain(), TrainingRows(X, Y, np.arange(140) // 2, Y, Y, 0))
    np.testing.assert_allclose(fitted.predict(X), (X[:, 0] - X[:, 0].mean()) / X[:, 0].std() + 70)


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        # Batch norm cancels the first biases, so Adam moves them by rounding errors alone.
        ({"batch_norm": True, "dropout": [0.5, 0]}, 3e-3),
        ({"batch_norm": True, "dropout": [0.5, 0], "learning_rate": 1e-4}, 1e-4),
        ({"layer_norm": True, "dropout": [0.5, 0.3], "batch_size": 12}, 1e-5),
        ({}, 1e-5),
        ({"hidden": [5], "dropout": [0.2]}, 1e-5),
    ],
)
@pytest.mark.parametrize("seed", range(4))
def test_the_mlp_equals_torchs(options, tolerance, seed):
    usual = {"hidden": [16, 8], "learning_rate": 3e-3, "patience": 2, "max_epochs": 12}
    model, rows = Mlp(**usual | options), np.arange(120)
    training = TrainingRows(X[rows], Y[rows], rows // 2, rows % 2 == 0, np.ones(120), seed)
    fitted = model.set_params(random_state=seed).fit(X[rows], Y[rows], rows // 2, rows % 2 == 0)
    np.testing.assert_allclose(fitted.predict(X), plain_mlp(model, training)(X), atol=tolerance)


def test_the_mlp_trains_on_fewer_rows_than_a_batch():
    assert np.isfinite(Mlp(batch_norm=True, max_epochs=3).fit(X[:2], Y[:2]).predict(X)).all()


def test_the_mlp_learns_a_planted_signal():
    predicted = Mlp(learning_rate=3e-3).fit(X[:120], Y[:120]).predict(X[120:])
    assert np.corrcoef(predicted, Y[120:])[0, 1] > 0.6


def test_validation_never_splits_a_clips_copies():
    groups = np.repeat(np.arange(45), 11)
    held = hold_out(groups, np.random.default_rng(0))
    assert held.sum() == 5 * 11
    assert not set(groups[held]) & set(groups[~held])
