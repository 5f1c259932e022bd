import pytest

from memorability.core.tables import read_csv
from memorability.models.evaluation.metrics import mean_scores


def test_the_leaderboard_follows_from_its_predictions_on_the_tracked_folds(root):
    results, keys = root / "results", ["features", "target"]
    scores = read_csv(results / "leaderboard/scores.csv").set_index(keys)
    predicted = read_csv(results / "leaderboard/predictions.csv")
    tracked = predicted.merge(read_csv(results / "folds.csv"), on=["clip_id", "repeat", "fold"])
    assert len(tracked) == len(scores) * 3 * 235
    for key, rows in tracked.groupby(keys):
        assert scores.loc[key, "spearman"] == pytest.approx(mean_scores(rows)[0], abs=1e-4)
    shipped = mean_scores(read_csv(results / "predictions/best.csv"))[0]
    assert list(scores.xs("score", level="target")["shipped_spearman"].unique()) == pytest.approx(
        [shipped], abs=1e-3
    )
