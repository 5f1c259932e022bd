import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from memorability.core.tables import read_csv
from memorability.models.evaluation.chances import chance_above, chances_of_best, fit_chances
from memorability.report.figures.models import calibrated


def simulated(count, slope, seed=0):
    rng = np.random.default_rng(seed)
    predicted = rng.normal(size=count)
    truth = slope * predicted + rng.normal(0, 2, count)
    return pd.DataFrame(
        {"repeat": 0, "fold": np.arange(count) % 5, "y_pred": predicted, "y_true": truth}
    )


def fitted(predictions):
    return fit_chances(predictions.assign(clip_id=predictions.index), predictions.index.to_series())


def test_the_sharpness_of_a_known_model_is_recovered():
    assert fitted(simulated(20_000, 0.8))[0] == pytest.approx(0.8 / 2, abs=0.02)


def test_a_model_with_no_skill_mostly_gets_even_chances():
    assert np.mean([fitted(simulated(40, 0, seed))[0] == 0 for seed in range(50)]) > 0.7
    assert fitted(simulated(40, 1).assign(y_pred=0.3)) == (0, 0)
    assert fitted(simulated(5, 1)) == (0, 0)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8), st.floats(0, 50))
def test_the_chances_of_being_best_match_a_simulation(values, sharpness):
    values = np.array(values)
    draws = sharpness * values + np.random.default_rng(0).normal(size=(20_000, len(values)))
    expected = np.bincount(draws.argmax(axis=1), minlength=len(values)) / len(draws)
    assert chances_of_best(values, sharpness) == pytest.approx(expected, abs=0.015)


def test_chances_allow_for_the_doubt_in_their_own_fit():
    (sharpness, doubt), (_, less_doubt) = (fitted(simulated(n, 0.8)) for n in (100, 10_000))
    assert doubt > 5 * less_doubt > 0
    rng, values = np.random.default_rng(0), np.array([4.0, 0, -1])
    slopes = sharpness * rng.normal(1, doubt, (100_000, 1))
    real = slopes * values + rng.normal(size=(100_000, 3))
    best = np.bincount(real.argmax(axis=1)) / len(real)
    assert chances_of_best(values, sharpness, doubt) == pytest.approx(best, abs=0.005)
    above = chance_above(values[0] - values[1:], sharpness, doubt=doubt)
    assert above == pytest.approx((real[:, :1] > real[:, 1:]).mean(axis=0), abs=0.005)
    assert (above < chance_above(values[0] - values[1:], sharpness) - 0.01).all()


def test_a_pair_follows_the_normal_distribution():
    expected = norm.cdf(0.1 * 8 / 2**0.5)
    assert chance_above(np.array([0.1]), 8)[0] == pytest.approx(expected)
    assert chances_of_best(np.array([0.6, 0.5]), 8)[0] == pytest.approx(expected)


def test_the_chances_on_recognition_come_true_on_held_out_pairs(root):
    groups = read_csv(root / "results/folds.csv").groupby("clip_id")["group"].first()
    bands = calibrated(read_csv(root / "results/predictions/best_recognition.csv"), groups)
    assert bands["given"].round(1).tolist() == [0.5, 0.6, 0.7, 0.8, 0.9]
    assert bands["won"].tolist() == pytest.approx(bands["given"].tolist(), abs=0.05)
