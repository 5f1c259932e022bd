import numpy as np
import pandas as pd
import pytest
from measurements import leaderboard_pages
from scipy.stats import spearmanr

from memorability.core.files import write_json
from memorability.core.tables import read_csv, write_csv
from memorability.scoring.evaluating.study import SHIPPED, Study
from memorability.study.params.targets import FALSE_ALARMS

GIVEN = {"predictions": "predictions.csv", "layers": "layers.csv", "about": "about.json"}
MADE = {"scores": "scores.csv", "figure": "layers.png", "page": "README.md"}


@pytest.mark.parametrize(("name", "folder"), [("ytmm", ""), ("musifeast", "musifeast")])
def test_a_leaderboard_has_the_folds_and_labels_of_evaluate(root, assets, name, folder):
    opened, rows = Study(name), read_csv(root / "results/leaderboard" / folder / "predictions.csv")
    assert list(rows) == ["features", "target", "clip_id", "repeat", "fold", "y_true", "y_pred"]
    labels = opened.folds.merge(opened.clips).melt(list(opened.folds), var_name="target")
    joined = rows.merge(labels, "left")
    assert joined["y_true"].to_numpy() == pytest.approx(joined["value"].to_numpy(float))
    assert set(rows.groupby(["features", "target"]).size()) == {len(opened.folds)}


def test_musifeasts_tables_follow_from_predictions_with_no_audio(root, assets, tmp_path):
    """Made-up predictions, in which false alarms go with arousal alone."""
    study, rng = Study("musifeast"), np.random.default_rng(0)
    labels, ratings = root / "results/labels.csv", ["arousal", "clip_familiarity"]
    known = study.folds.merge(study.clips)
    rows = pd.concat(
        known[list(study.folds)].assign(features=name, target=target, y_true=known[target])
        for name in (SHIPPED, "musicnn")
        for target in ratings
    )
    rows["y_pred"] = rows["y_true"] + rng.normal(size=len(rows))
    heard = read_csv(labels)[["clip_id"]]
    crossed = [heard.assign(target=name, y_pred=rng.normal(size=len(heard))) for name in ratings]
    crossed += [study.clips[["clip_id"]].assign(target=FALSE_ALARMS, y_pred=study.clips["arousal"])]
    files = {key: tmp_path / name for key, name in (GIVEN | MADE).items()}
    files |= {name: tmp_path / f"{name}.csv" for name in ("crossed", "false_alarms")}
    write_csv(files["predictions"], rows)
    write_csv(files["crossed"], pd.concat(crossed))
    layer = {"features": "musicnn", "target": ratings, "layer": "cnn1", "spearman": 0.1}
    write_csv(files["layers"], pd.DataFrame(layer))
    groups = study.clips.set_index("clip_id")["group"].to_dict()
    write_json(files["about"], {"origins": {}, "ceilings": study.ceilings, "groups": groups})
    leaderboard_pages.musifeast(**files, labels=labels)

    own = rows.query("features == 'musicnn' & target == 'arousal'").groupby(["repeat", "fold"])
    expected = np.mean([spearmanr(one["y_true"], one["y_pred"])[0] for _, one in own])
    scores = read_csv(files["scores"]).set_index(["features", "target"])
    assert scores["spearman"]["musicnn", "arousal"] == pytest.approx(expected)
    check = read_csv(files["false_alarms"])
    assert list(check.loc[check["spearman"] > 0.99, "rating"]) == ["arousal"]
