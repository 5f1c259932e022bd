import pandas as pd
import pytest
from measurements import leaderboard_pages
from scipy.stats import spearmanr

from memorability.core.tables import read_csv
from memorability.scoring.evaluating.study import Study

GIVEN = {"predictions": "predictions.csv", "layers": "layers.csv", "about": "about.json"}
MADE = {"scores": "scores.csv", "figure": "layers.png", "page": "README.md"}


@pytest.mark.parametrize(("study", "name"), [("ytmm", "."), ("musifeast", "musifeast")])
def test_a_leaderboard_has_the_folds_and_labels_of_evaluate(root, assets, study, name):
    opened, rows = Study(study), read_csv(root / "results/leaderboard" / name / "predictions.csv")
    assert list(rows) == ["features", "target", "clip_id", "repeat", "fold", "y_true", "y_pred"]
    labels = opened.folds.merge(opened.clips).melt(list(opened.folds), var_name="target")
    joined = rows.merge(labels, "left")
    assert joined["y_true"].to_numpy() == pytest.approx(joined["value"].to_numpy(float))
    assert set(rows.groupby(["features", "target"]).size()) == {len(opened.folds)}


def test_musifeasts_tables_follow_from_its_predictions_with_no_audio(root, tmp_path, monkeypatch):
    board = root / "results/leaderboard/musifeast"
    monkeypatch.setattr(leaderboard_pages, "save_figure", lambda *_: None)
    leaderboard_pages.musifeast(
        **{key: board / name for key, name in (GIVEN | {"crossed": "crossed.csv"}).items()},
        **{key: tmp_path / name for key, name in MADE.items()},
        labels=root / "results/labels.csv",
        false_alarms=tmp_path / "false_alarms.csv",
    )
    for name in ("scores.csv", "false_alarms.csv"):
        pd.testing.assert_frame_equal(read_csv(tmp_path / name), read_csv(board / name), atol=1e-6)
    rows = read_csv(board / "predictions.csv").query("features == 'musicnn' & target == 'valence'")
    folds = [spearmanr(x["y_true"], x["y_pred"])[0] for _, x in rows.groupby(["repeat", "fold"])]
    scores = read_csv(board / "scores.csv").set_index(["features", "target"])
    assert scores["spearman"]["musicnn", "valence"] == pytest.approx(sum(folds) / len(folds))
