import pandas as pd
import pytest

from memorability.study.measures import intervals, labels
from memorability.study.trials import read_schedule, read_trials


@pytest.fixture(scope="module")
def trials(root):
    return pd.DataFrame(read_trials(root / "data/ytmm/trials.csv"))


def test_the_labels_equal_the_published_scores(trials, root):
    published = pd.read_csv(root / "data/ytmm/published_scores.csv", index_col=0)["score"]
    for ours in (labels.scores(trials), pd.read_csv(root / "results/labels.csv")):
        assert ours["n_trials"].sum() == 17_713
        scores = ours.set_index("clip_id")["score"]
        assert scores.to_dict() == pytest.approx(published.to_dict(), abs=1e-6)


def test_figure_3_has_the_papers_correlations(trials):
    by_term = intervals.scores_by_term(trials)
    assert len(by_term) == 234
    rounded = [round(value, 4) for value in intervals.term_correlations(by_term).values()]
    assert rounded == [0.7038, 0.6502, 0.6673]


def test_halves_of_the_trials_agree_about_as_the_papers_listeners_did(trials):
    assert labels.split_half_consistency(trials, seed=0) == pytest.approx(0.82, abs=0.02)


def test_table_1_has_the_papers_counts_ranges_and_long_row(root):
    schedule = pd.DataFrame(read_schedule(root / "data/ytmm/schedule.csv"))
    table = intervals.interval_statistics(schedule).set_index("type")
    assert list(table["n"]) == [65, 21, 88, 41, 20]
    assert list(table["min"][1:]) == [5, 10, 61, 155]
    assert list(table["max"][1:]) == [10, 49, 131, 276]
    assert list(table.loc["long", ["mean", "sd"]]) == pytest.approx([222.05, 36.64], abs=0.005)


def test_a_known_forgetting_line_comes_back():
    rates = {10: 9, 100: 6, 1000: 3}
    rows = [(gap, trial < hits) for gap, hits in rates.items() for trial in range(10)]
    line = intervals.forgetting_line(pd.DataFrame(rows, columns=["interval", "hit"]))
    assert list(line.values()) == pytest.approx([1.2, -0.3])
