import re
from itertools import product

import numpy as np
import pandas as pd
import pytest

from memorability.errors import InputError
from memorability.game import planning, results
from memorability.study.measures.labels import scores, split_half_consistency
from memorability.study.trials import read_trials

ANSWERS = ("new", "repeat", "known", "skipped")


def every_pair():
    """One participant for each two answers, with the repeat two slots into the second stage."""
    hearings = pd.DataFrame(
        [
            (f"{first} {second}", slot, stage, item, role, clip, answer)
            for first, second in product(ANSWERS, repeat=2)
            for slot, stage, item, role, clip, answer in [
                (0, 1, 0, "short", "target", first),
                (1, 2, 1, "filler", "other", "new"),
                (2, 2, 2, "filler", "third", "known"),
                (3, 2, 0, "short", "target", second),
            ]
        ],
        columns=["participant", "slot", "stage", "item", "role", "clip_id", "answer"],
    )
    return results.with_history(hearings)


def test_only_new_then_new_or_repeat_counts():
    assert list(results.counted_pairs(every_pair()).itertuples(index=False)) == [
        ("target", 0, 3, "new new", 2, "short"),
        ("target", 1, 3, "new repeat", 2, "short"),
    ]


def test_false_alarms_are_repeats_at_a_first_hearing():
    hearings = every_pair()
    firsts = results.first_hearings(hearings, ["target", "third"])
    assert firsts.values.tolist() == [["target", 4, 4, 4], ["third", 0, 0, 16]]
    table = results.clip_scores(results.counted_pairs(hearings), firsts)
    assert list(table.iloc[0]) == ["target", 0.5, 2, 0.5, 0.5, 8, 0, 0, 0]
    assert table.iloc[1].dropna().index.tolist() == ["clip_id", "n_trials", "n_first_hearings"]


def test_d_prime_and_criterion_give_back_a_simulated_observer():
    """Evidence is normal, 1.5 higher for old clips, and "repeat" needs 0.3 above the midpoint."""
    evidence = np.random.default_rng(0).normal([1.5, 0], 1, (40_000, 2))
    hits, false_alarms = (evidence > 0.75 + 0.3).mean(axis=0)
    rates = pd.DataFrame([(hits, 40_000, false_alarms, 40_000), (1, 9, 0, 9)])
    found = pd.DataFrame(results.detection(*(rates[column] for column in rates)))
    assert found.iloc[0].tolist() == pytest.approx([1.5, 0.3], abs=0.02)
    assert found.iloc[1].tolist() == pytest.approx([2 * 1.645, 0], abs=0.001)


def test_the_correction_removes_the_luck_of_short_intervals():
    """Simulated clips forget at the paper's slope, and each is tested near its own interval."""
    rng = np.random.default_rng(0)
    truth, usual = rng.uniform(0.35, 0.65, 30), rng.uniform(1.3, 2.2, 30)
    clip = np.repeat(np.arange(30), 8000)
    delay = usual[clip] + rng.uniform(-0.3, 0.3, len(clip))
    hit = rng.random(len(clip)) < truth[clip] - 0.152 * (delay - delay.mean())
    trials = pd.DataFrame({"clip_id": clip, "hit": hit, "interval": 10**delay})
    assert np.abs(scores(trials)["score"] - truth).max() > 0.06
    assert np.abs(results.interval_corrected_scores(trials) - truth).max() < 0.02


def test_consistency_of_real_participants(testdata):
    trials = pd.DataFrame(read_trials(testdata / "participant_hits.csv"))
    assert split_half_consistency(trials, seed=0) == pytest.approx(0.78, abs=0.01)


@pytest.fixture(scope="module")
def evidence():
    return planning.Evidence()


def test_the_plan_for_the_papers_consistency_is_the_papers_sample(evidence):
    """218 played and 163 passed; the authors' stored run gives 0.821, and the paper 0.83."""
    said = planning.game_plan(235, 2 * 0.825 / 1.825, *[None] * 5)
    recruited, kept = map(int, re.findall(r"(\d+) (?:participants|will pass)", said))
    trials_a_clip = kept * 149 * evidence.counted_share / 235
    assert evidence.reliability(trials_a_clip / 2) == pytest.approx(0.825, abs=0.002)
    assert (recruited, kept) == pytest.approx((218, 163), rel=0.05)


def test_the_plan_foresees_the_consistency_of_a_smaller_sample(evidence):
    """121 of the participants gave 12,645 trials on 220 clips, and a consistency of 0.78."""
    assert evidence.reliability(12_645 / 220 / 2) == pytest.approx(0.78, abs=0.015)


@pytest.mark.parametrize("reliability", [0, 1, 90, float("nan")])
def test_an_impossible_reliability_is_refused(reliability):
    with pytest.raises(InputError, match="between 0 and 1"):
        planning.game_plan(235, reliability, *[None] * 5)
