import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from memorability.core.tables import read_csv
from memorability.models.evaluation.chances import chance_above, chances_of_best, fit_sharpness
from memorability.report.figures.calibration import calibration


def simulated(count, slope, seed=0):
    rng = np.random.default_rng(seed)
    predicted = rng.normal(size=count)
    truth = slope * predicted + rng.normal(0, 2, count)
    return pd.DataFrame(
        {"repeat": 0, "fold": np.arange(count) % 5, "y_pred": predicted, "y_true": truth}
    )


def test_the_sharpness_of_a_known_model_is_recovered():
    assert fit_sharpness(simulated(20_000, 0.8)) == pytest.approx(0.8 / 2, abs=0.02)


def test_a_model_with_no_skill_mostly_gets_even_chances():
    assert np.mean([fit_sharpness(simulated(40, 0, seed)) == 0 for seed in range(50)]) > 0.7
    assert fit_sharpness(simulated(40, 1).assign(y_pred=0.3)) == 0
    assert fit_sharpness(simulated(5, 1)) == 0


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8), st.floats(0, 50))
def test_the_chances_of_being_best_match_a_simulation(values, sharpness):
    values = np.array(values)
    draws = sharpness * values + np.random.default_rng(0).normal(size=(20_000, len(values)))
    expected = np.bincount(draws.argmax(axis=1), minlength=len(values)) / len(draws)
    assert chances_of_best(values, sharpness) == pytest.approx(expected, abs=0.015)


def test_a_pair_follows_the_normal_distribution():
    expected = norm.cdf(0.1 * 8 / 2**0.5)
    assert chance_above(np.array([0.1]), 8)[0] == pytest.approx(expected)
    assert chances_of_best(np.array([0.6, 0.5]), 8)[0] == pytest.approx(expected)


def test_the_chances_on_recognition_come_true_on_held_out_pairs(root):
    bands = calibration(read_csv(root / "results/predictions/best_recognition.csv"))
    assert bands["given"].round(1).tolist() == [0.5, 0.6, 0.7, 0.8, 0.9]
    assert bands["won"].tolist() == pytest.approx(bands["given"].tolist(), abs=0.05)
