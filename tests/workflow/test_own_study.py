import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from loopback import serving
from projects import contents, environment, quick_study, sh, synthetic_study

from memorability.data.frames import read_csv
from memorability.params.load import read_yaml, update_params

KILLS = int(os.environ.get("MEMORABILITY_TEST_KILLS", "3"))


@pytest.fixture(scope="module")
def finished(tmp_path_factory, assets):
    folder = quick_study(tmp_path_factory.mktemp("own") / "study")
    sh(folder, "memorability run", assets=assets)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def test_a_study_runs_from_files_to_a_model_that_learnt_the_rule(finished, assets):
    table = pd.read_csv(finished / "results/tables/table3.csv", index_col=0)
    assert table.loc["best", "mse"] < table.loc["mean", "mse"]
    assert "tags: none" in table.loc["ehc_svr", "components"]
    sh(
        finished,
        "memorability predict --model . --json --explain audio > work/scores.json",
        assets=assets,
    )
    scores = {
        one["file"]: one["score"] for one in json.loads((finished / "work/scores.json").read_text())
    }
    labels = pd.read_csv(finished / "clips.csv", index_col="file")["score"]
    assert labels.corr(pd.Series(scores)) > 0.8


def test_awkward_names_stay_text_and_artists_stay_in_one_fold(finished):
    predictions = read_csv(finished / "results/predictions/best.csv")
    folds = predictions.set_index("clip_id")["fold"]
    assert folds["-dash"] == folds["00123"]
    assert folds["=SUM(A1)"] == folds["50%_a&b <b>"]
    assert folds["NA"] == folds["tone5"]
    assert "\n=" not in (finished / "results/labels.csv").read_text()


def test_new_or_changed_audio_is_all_that_is_extracted_also_under_dvc(folder, assets):
    sh(folder, "dvc repro features", assets=assets)
    shutil.copyfile(folder / "audio/tone5.wav", folder / "audio/tone6.wav")
    sh(folder, "dvc repro features", assets=assets)
    assert len(list((folder / "work/features/whisper").iterdir())) == 16 + 1
    synthetic_study(folder, 18)
    sh(folder, "memorability run features", assets=assets)
    assert len(list((folder / "work/features/whisper").iterdir())) == 16 + 1 + 2


def test_features_from_two_versions_of_an_encoder_are_never_merged(folder, finished, assets):
    older = next((folder / "work/features/whisper").iterdir())
    pq.write_table(pq.read_table(older).replace_schema_metadata({"weights": "older"}), older)
    (folder / "results/features/whisper.receipt.json").unlink()
    printed = sh(folder, "memorability run features", assets=assets, fails=True)
    assert "Delete work/features/whisper and run again" in printed
    table = "results/features/whisper.parquet"
    assert (folder / table).read_bytes() == (finished / table).read_bytes()


def test_a_study_without_its_audio_keeps_its_features(folder):
    shutil.rmtree(folder / "audio")
    assert "Nothing to be done" in sh(folder, "memorability run")


def test_bad_clips_are_all_named_unless_they_may_be_missing(folder, finished, assets):
    (folder / "audio/tone7.wav").write_text("no audio")
    (folder / "audio/tone8.wav").write_bytes((folder / "audio/tone8.wav").read_bytes()[:9000])
    printed = sh(folder, "memorability run", assets=assets, fails=True)
    assert "row 9: audio/tone7.wav: it is not readable audio" in printed
    assert "row 10: audio/tone8.wav: it is cut off" in printed
    assert contents(folder) == contents(finished)

    update_params(folder / "params.yaml", {"audio.allow_missing": True})
    sh(folder, "memorability run results/tables/table3.csv", assets=assets)
    assert set(pd.read_csv(folder / "results/tables/table3.csv")["n"]) == {14}
    old, new = (read_csv(one / "results/predictions/best.csv") for one in (finished, folder))
    assert len(new.merge(old, on=["clip_id", "fold"])) == 14


def test_a_link_with_no_times_gets_a_proposal_that_the_user_can_edit(folder, assets, testdata):
    manifest = pd.read_csv(folder / "clips.csv", keep_default_na=False)
    with serving() as server:
        audio = (testdata / "music/Kevin_MacLeod_-_Vibe_Ace.ogg").read_bytes()
        song = {"clip_id": "song", "url": server.add("/song.ogg", audio), "score": 0.5}
        pd.concat([manifest, pd.DataFrame([song])]).to_csv(folder / "clips.csv", index=False)
        sh(folder, "memorability run features", assets=assets)
    assert "Nothing to be done" in sh(folder, "memorability run features")
    proposed = contents(folder, "results/features")
    excerpts = pd.read_csv(folder / "clips.excerpts.csv").assign(start_s=20.0, end_s=25.0)
    excerpts.to_csv(folder / "clips.excerpts.csv", index=False)
    sh(folder, "memorability run features", assets=assets)
    assert contents(folder, "results/features") != proposed
    assert pd.read_csv(folder / "clips.excerpts.csv").equals(excerpts)


@pytest.mark.parametrize("command", ["snakemake --cores 8", "dvc repro"])
def test_killed_runs_end_in_the_same_results(finished, tmp_path, assets, command):
    folder = quick_study(tmp_path / "study")
    for delay in np.random.default_rng(0).uniform(1, 9, KILLS):
        features = (
            set(contents(folder, "results/features")) if (folder / "results").exists() else set()
        )
        run = subprocess.Popen(
            command.split(),
            cwd=folder,
            env=environment(folder, assets=assets),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        with suppress(subprocess.TimeoutExpired):
            assert run.wait(delay) == 0
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        assert all((folder / file).exists() for file in features)
    sh(folder, command, assets=assets)
    assert contents(folder) == contents(finished)


def test_init_refuses_a_bad_study_and_never_replaces_a_file(tmp_path):
    synthetic_study(tmp_path, 12).assign(score="high").to_csv(tmp_path / "bad.csv", index=False)
    printed = sh(tmp_path, "memorability init study --manifest bad.csv", fails=True)
    assert "bad.csv, row 2: score 'high' is not a number" in printed
    assert not (tmp_path / "study").exists()
    (tmp_path / "params.yaml").write_text("mine")
    assert "exists already" in sh(tmp_path, "memorability init .", fails=True)
    assert (tmp_path / "params.yaml").read_text() == "mine"


def test_a_full_disk_leaves_no_partial_file_that_passes_as_done(folder, finished, assets):
    shutil.rmtree(folder / "work")
    (folder / "results/features/whisper.receipt.json").unlink()
    sh(folder, "ulimit -f 400 && memorability run features", assets=assets, fails=True)
    assert not list(folder.glob("work/clips/*.wav"))
    sh(folder, "memorability run features", assets=assets)
    assert contents(folder, "results/features") == contents(finished, "results/features")


def test_the_manuals_new_extractor_and_model_work_as_written(folder, root, assets):
    shutil.copytree(root / "src", folder / "src")
    manual = (root / "docs/architecture.md").read_text()
    for path, code in re.findall(r"Write `(\S+)`:\n\n```python\n(.*?)```", manual, re.DOTALL):
        (folder / path).write_text(code)
    params = read_yaml(folder / "params.yaml")
    params["features"]["loudness"] = {}
    params["models"]["ridge"] = {"kind": "ridge", "alphas": [1, 10, 100]}
    params["experiments"]["new"] = {"method": "peak", "features": "loudness", "model": "ridge"}
    (folder / "params.yaml").write_text(json.dumps(params))
    sh(folder, "snakemake --cores 2 results/predictions/new.csv", assets=assets)
    assert pd.read_csv(folder / "results/predictions/new.csv")["y_pred"].nunique() > 4
