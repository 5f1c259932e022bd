"""`evaluate --study`, on MUSIFEAST-17 and on a user's own project."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies.support import init, label, prepare, rated_tracks
from typer.testing import CliRunner

import memorability
from memorability.cli import app
from memorability.core.guard import new_folder
from memorability.core.tables import read_csv, write_csv
from memorability.errors import InputError
from memorability.scoring.evaluating import musifeast
from memorability.scoring.evaluating.study import Study

KEYS = ["clip_id", "repeat", "fold"]


@pytest.fixture
def published(assets, testdata):
    return read_csv(testdata / "musifeast_means.csv").set_index("clip_id")


def test_musifeast_has_the_published_means_and_checksums(published):
    study = Study("musifeast")
    clips = study.clips.set_index("clip_id").loc[published.index]
    assert np.allclose(clips[musifeast.RATINGS], published[musifeast.RATINGS], atol=1e-4)
    assert {one.id: one.file.sha256 for one in musifeast.sounds()} == published["sha256"].to_dict()
    assert clips["group"].groupby(published["artist"]).nunique().max() == 1
    noise = (published["valence_sd"] ** 2 / published["n_raters"]).mean()
    ceiling = (1 - noise / published["valence"].var()) ** 0.5
    assert study.ceilings["valence"] == pytest.approx(ceiling, abs=0.005)


def test_ready_made_features_run_on_musifeast_with_no_audio(published, tmp_path):
    published["arousal"].rename("copy").to_csv("copy.csv")
    command = "evaluate copy.csv --study musifeast --target arousal --json --out paper"
    [row] = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)
    assert row["above_ceiling"] and row["p_value"] < 0.001 and row["difference_low"] > 0
    assert "above the noise ceiling" in Path("paper/table.tex").read_text()
    assert not (tmp_path / "cache/memorability/musifeast").exists()


def test_a_project_is_scored_on_its_own_folds_before_and_after_a_run(root, tmp_path):
    bands = root / "examples/hear_bands.py"
    rated_tracks(tmp_path, 16, (11, 12))
    (tmp_path / "audio/track01.flac").write_bytes((tmp_path / "audio/track00.flac").read_bytes())
    init(tmp_path, "--target Brightness")
    [before] = memorability.evaluate(bands, study="study")
    assert before.spearman > 0.5 and np.isnan(before.shipped_spearman)
    assert not (tmp_path / "study/results").exists()
    prepare(tmp_path)
    label(tmp_path)
    assert len(before.predictions.merge(read_csv(Path("study/results/folds.csv")), on=KEYS)) == 48

    best = Path("study/results/predictions/best.csv")
    write_csv(best, before.predictions)
    assert memorability.evaluate(bands, study="study")[0].difference == pytest.approx(0)
    write_csv(best, before.predictions.assign(y_true=before.predictions["y_true"] + 1))
    assert np.isnan(memorability.evaluate(bands, study="study")[0].difference)


def test_an_unknown_study_is_refused_with_the_choices():
    with pytest.raises(InputError, match="emotify: a study is ytmm, musifeast or a project"):
        memorability.evaluate("mfcc", study="emotify")


def test_of_two_runs_into_one_folder_the_second_is_refused_at_once():
    pd.DataFrame({"clip_id": ["a"], "x": [1]}).to_csv("features.csv")
    with new_folder(Path("out")) as first:
        (first / "table.csv").write_text("first")
        with pytest.raises(InputError, match="another run is writing there"):
            memorability.evaluate("features.csv", out="out")
    assert {file.name: file.read_text() for file in Path("out").iterdir()} == {"table.csv": "first"}
