"""A project that `init` made for a user's own clips."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from itertools import cycle, islice

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from projects import contents, environment, jobs, sh, synthetic_study

from memorability.core.tables import read_csv
from memorability.errors import InputError
from memorability.projects.create import create_project
from memorability.scoring.api import load_model
from memorability.study.params.load import REMOVE, load_params, update_params

KILLS = int(os.environ.get("MEMORABILITY_TEST_KILLS", "4"))
WHISPER = "results/features/whisper.parquet"
RUN = "memorability run --cores 1"


@pytest.fixture
def finished(finished_study):
    return finished_study


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def test_a_study_runs_from_files_to_a_model_that_learnt_the_rule(finished, assets):
    table = pd.read_csv(finished / "results/tables/table3.csv", index_col=0)
    assert table.loc["best", "mse"] < table.loc["mean", "mse"]
    assert not (finished / "results/features/mood.json").exists()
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


def test_new_or_changed_audio_is_all_that_is_extracted(folder, assets):
    synthetic_study(folder, 18)
    shutil.copyfile(folder / "audio/tone5.wav", folder / "audio/tone6.wav")
    assert "whisper: extracted 3 clips" in sh(folder, f"{RUN} {WHISPER}", assets=assets)
    assert len(list((folder / "work/features/whisper").iterdir())) == 16 + 1 + 2


def test_dvc_notices_changed_audio_and_recomputes_when_forced(folder, assets):
    update_params(folder / "params.yaml", {"experiments.best": REMOVE, "features.whisper": REMOVE})
    printed = sh(folder, "dvc repro --force features", assets=assets)
    assert {"acquire", "merge melody"} <= jobs(printed)
    assert sum(map(int, re.findall(r"melody: extracted (\d+)", printed))) == 16
    shutil.copyfile(folder / "audio/tone5.wav", folder / "audio/tone6.wav")
    printed = sh(folder, "dvc repro features", assets=assets)
    assert re.findall(r"melody: extracted (\d+)", printed) == ["1"]


def test_forcing_one_extractor_recomputes_its_table_alone(folder, finished, assets):
    printed = sh(folder, "snakemake -c 1 features --forcerun extract_whisper", assets=assets)
    assert "whisper: extracted 16 clips" in printed
    assert "merge melody" not in jobs(printed)
    assert contents(folder) == contents(finished)


def test_what_a_project_no_longer_makes_is_removed_unless_it_was_edited(folder):
    update_params(folder / "params.yaml", {"experiments.best": REMOVE})
    with pytest.raises(InputError, match="the project has no model"):
        load_model(folder)
    (folder / "results/tables/best.md").write_text("my notes")
    printed = sh(folder, f"{RUN} labels --forcerun label")
    assert "Deleted results/predictions/best.csv" in printed
    assert not (folder / "results/model/model.safetensors").exists()
    assert not (folder / "results/predictions/best.csv").exists()
    assert (folder / "results/tables/best.md").read_text() == "my notes"
    assert (folder / WHISPER).exists()


def test_features_from_two_versions_of_an_encoder_are_never_merged(folder, finished, assets):
    older = next((folder / "work/features/whisper").iterdir())
    pq.write_table(pq.read_table(older).replace_schema_metadata({"weights": "older"}), older)
    (folder / "results/features/whisper.receipt.json").unlink()
    printed = sh(folder, f"{RUN} features", assets=assets, fails=True)
    assert "Delete work/features/whisper and run again" in printed
    assert (folder / WHISPER).read_bytes() == (finished / WHISPER).read_bytes()


def test_a_study_without_its_audio_keeps_its_features(folder):
    shutil.rmtree(folder / "audio")
    assert "Nothing to be done" in sh(folder, "memorability run")


def test_bad_clips_are_all_named_unless_they_may_be_missing(folder, finished, assets):
    (folder / "audio/tone7.wav").write_text("no audio")
    (folder / "audio/tone8.wav").write_bytes((folder / "audio/tone8.wav").read_bytes()[:9000])
    printed = sh(folder, RUN, assets=assets, fails=True)
    assert "row 9: audio/tone7.wav: it is not readable audio" in printed
    assert "row 10: audio/tone8.wav: it is cut off" in printed
    assert contents(folder) == contents(finished)

    update_params(folder / "params.yaml", {"audio.allow_missing": True})
    sh(folder, f"{RUN} results/tables/table3.csv", assets=assets)
    assert set(pd.read_csv(folder / "results/tables/table3.csv")["n"]) == {14}
    old, new = (read_csv(one / "results/predictions/best.csv") for one in (finished, folder))
    assert len(new.merge(old, on=["clip_id", "fold"])) == 14


def kill_in_a_job(folder, command, assets, *, job, delay):
    """Counting jobs, where a clock would not, spreads the kills over the run on any machine."""
    with subprocess.Popen(
        command.split(),
        cwd=folder,
        env=environment(folder, assets=assets),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as run:
        started = (line for line in run.stdout if line.startswith(("rule ", "localrule ")))
        if next(islice(started, job, None), None):
            time.sleep(delay)
        else:
            assert run.wait() == 0
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)


def test_killed_runs_of_either_engine_end_in_the_same_results(
    new_study, finished, tmp_path, assets
):
    folder, rng = shutil.copytree(new_study, tmp_path / "study"), np.random.default_rng(0)
    commands = ["dvc repro", "snakemake --cores 8"]
    for command in islice(cycle(commands), KILLS):
        features = list(folder.glob("results/features/[!.]*"))
        kill_in_a_job(folder, command, assets, job=rng.integers(4, 12), delay=rng.uniform(0, 2))
        assert all(file.exists() for file in features)
    sh(folder, "dvc repro", assets=assets)
    assert contents(folder) == contents(finished)
    assert "Nothing to be done" in sh(folder, "snakemake --cores 8")


def test_a_clone_that_changes_line_endings_is_current(tmp_path):
    create_project(tmp_path / "origin", None, [])
    sh(tmp_path / "origin", "git add . && git commit -qm start")
    sh(tmp_path, "git clone -qc core.autocrlf=true origin clone")
    assert contents(tmp_path / "clone") == contents(tmp_path / "origin")


def test_a_temporary_dvc_experiment_says_that_the_manifest_lies_outside(tmp_path):
    synthetic_study(tmp_path, 12)
    sh(tmp_path, "memorability init study --manifest clips.csv")
    command = "git add . && git commit -qm start && dvc exp run --temp -S seed=1 fingerprint"
    assert "../clips.csv lies outside it" in sh(tmp_path / "study", command, fails=True)


def test_init_refuses_a_bad_study_and_never_replaces_a_file(tmp_path):
    synthetic_study(tmp_path, 12).assign(score="high").to_csv(tmp_path / "bad.csv", index=False)
    printed = sh(tmp_path, "memorability init study --manifest bad.csv", fails=True)
    assert "bad.csv, row 2: score 'high' is not a number" in printed
    assert not (tmp_path / "study").exists()
    (tmp_path / "params.yaml").write_text("mine")
    assert "exists already" in sh(tmp_path, "memorability init .", fails=True)
    assert (tmp_path / "params.yaml").read_text() == "mine"


def test_init_refuses_a_folder_whose_results_a_run_would_replace(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/labels.csv").write_text("mine")
    with pytest.raises(InputError, match=r"labels\.csv exists already"):
        create_project(tmp_path, None, [])


@pytest.mark.parametrize("presets", [["quick", "paper"], ["paper", "quick"]])
def test_two_presets_work_together(tmp_path, presets):
    create_project(tmp_path, None, presets)
    params = load_params(tmp_path / "params.yaml")
    assert params.handcrafted.stems == "spleeter"
    assert "transformer" not in params.features


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("experiments.ehc_svr_k20", {"method": "mine", "model": "mean"}, "a row of Table 4"),
        ("features.median", {}, "there is no module memorability.features.median"),
    ],
)
def test_a_name_that_cannot_work_is_refused_with_the_cause(root, tmp_path, key, value, message):
    with pytest.raises(InputError, match=message):
        update_params(shutil.copyfile(root / "params.yaml", tmp_path / "params.yaml"), {key: value})
