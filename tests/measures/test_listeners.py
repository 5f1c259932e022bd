import numpy as np
import pytest
from measurements import listener_claims
from scipy.stats import norm

from memorability.study.measures.listeners import PRIOR_SD, Tally, chances, judge


def tally(hits, n, false_alarms=0):
    hits = np.array(hits)
    firsts, false_alarms = np.full_like(hits, n), np.full_like(hits, false_alarms)
    return Tally(hits, firsts - false_alarms, false_alarms, firsts)


def test_an_interval_is_agresti_and_caffos():
    """7 of 34 against 1 of 34 become 8/36 less 2/36, with a standard error of 0.0791."""
    first = judge(Tally(*np.repeat([[7], [34], [1], [34]], 2, axis=1))).candidates[0]
    assert (first.value, first.low, first.high) == pytest.approx((6 / 34, 0.0116, 0.3217), abs=1e-4)


def test_the_chance_of_one_of_two_is_a_normal_probability():
    variance = 0.6 * 0.4 / 100 + 0.01 * 0.99 / 100
    trust = PRIOR_SD**2 / (PRIOR_SD**2 + variance)
    best, _ = chances(tally([59, 39], 98))
    assert best[0] == pytest.approx(norm.cdf(0.2 * trust / np.sqrt(2 * trust * variance)), abs=1e-4)


def test_a_winner_must_beat_every_other_and_a_closer_race_needs_more_listeners():
    won, tied = judge(tally([10, 27, 12], 30)), judge(tally([26, 27, 5], 30))
    assert (won.has_winner, won.leader, won.more) == (True, 1, 0)
    assert not tied.has_winner and tied.more > 5 * judge(tally([19, 27, 5], 30)).more


def test_foils_were_too_easy_only_if_nearly_all_recognise_every_candidate():
    assert judge(tally([29, 30, 27], 30)).too_easy
    assert not judge(tally([29, 30, 20], 30)).too_easy
    assert not judge(tally([3, 3], 3)).too_easy


def test_stated_chances_come_true():
    for row in listener_claims.chance_rows(1500, np.random.default_rng(0)):
        luck = 2 * np.sqrt(row.came_true * (1 - row.came_true) / row.runs)
        assert row.came_true == pytest.approx(row.stated, abs=0.05 + luck)


def test_equal_candidates_seldom_get_a_winner_however_often_one_looks():
    for row in listener_claims.winner_rows(500, np.random.default_rng(0)):
        assert row.false_positives < 0.1
        assert row.n < 500 or row.power > 0.85
