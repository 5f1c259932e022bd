"""A clone with no audio and no network."""

import os
import re
import shutil

import pandas as pd
import pytest
from projects import clone, contents, sh, times

from memorability.params.load import update_params

SNAKEMAKE, DVC = "snakemake --cores 8", "dvc repro"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = clone(tmp_path_factory.mktemp("clone"))
    sh(
        folder,
        f"{SNAKEMAKE} && git init -q && dvc init -q && {DVC} && git add . && git commit -qm a",
    )
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_every_table_and_figure_is_rebuilt(finished):
    for number in "123":
        assert all(
            (finished / f"results/tables/table{number}.{kind}").stat().st_size
            for kind in ("csv", "md", "tex")
        )
    for number in "12345":
        assert (finished / f"results/figures/figure{number}.pdf").read_bytes().startswith(b"%PDF")
        assert f"figures/figure{number}.png" in (finished / "results/README.md").read_text()
    predictions = pd.read_csv(finished / "results/predictions/ehc_svr.csv")
    assert list(predictions) == ["clip_id", "repeat", "fold", "y_true", "y_pred"]
    assert predictions["clip_id"].nunique() == len(predictions) == 235


def test_a_second_run_does_nothing_whatever_the_timestamps(folder):
    for path in ("params.yaml", "data/ytmm/trials.csv", "results/features/handcrafted.parquet"):
        os.utime(folder / path)
    assert "Nothing to be done" in sh(folder, SNAKEMAKE)
    assert "up to date" in sh(folder, DVC)


def test_one_core_gives_the_same_bytes_and_a_captioned_report(folder, finished):
    sh(folder, "snakemake --cores 1 --forceall && snakemake --report report.html")
    assert contents(folder) == contents(finished)
    assert "Exact SHAP values" in (folder / "report.html").read_text()


@pytest.mark.parametrize("how", ["edit", "dvc exp run -S selection.k=10"])
def test_k_reruns_the_models_that_use_it_and_no_features(folder, finished, how):
    features = times(folder, "results/features")
    if how == "edit":
        update_params(folder / "params.yaml", {"selection.k": 10})
        assert "models_chroma_mlp" not in sh(folder, f"{SNAKEMAKE} results/tables/table3.csv")
    else:
        sh(folder, how)
        assert "ehc_svr.spearman" in sh(folder, "dvc metrics diff")
    old, new = (pd.read_csv(one / "results/tables/table3.csv") for one in (finished, folder))
    assert list(old["mse"] != new["mse"]) == [False, False, True]
    assert contents(folder, "results/features") == contents(finished, "results/features")
    assert how != "edit" or times(folder, "results/features") == features


@pytest.mark.parametrize("command", [SNAKEMAKE, DVC])
@pytest.mark.parametrize("change", ["setting", "code"])
def test_stale_features_ask_for_the_audio_and_stay_intact(folder, finished, change, command):
    if change == "setting":
        update_params(folder / "params.yaml", {"features.mfcc.max_shift": 1})
    else:
        source = folder / "src/memorability/features/mfcc.py"
        source.write_text(source.read_text().replace("range(20)", "range(13)"))
    printed = sh(folder, command, fails=True)
    assert "MEMORABILITY_ASSETS" in printed
    assert f"these features: mfcc (its {change}" in printed
    assert "Traceback" not in printed
    assert contents(folder, "results/features") == contents(finished, "results/features")


def test_an_older_file_never_passes_as_current(folder, finished):
    (folder / "results/predictions/ehc_svr.csv").write_bytes(
        (folder / "results/predictions/mean.csv").read_bytes()
    )
    sh(folder, f"{SNAKEMAKE} models")
    assert contents(folder) == contents(finished)


def test_a_bad_parameter_or_trial_stops_before_any_job(folder):
    with (folder / "data/ytmm/trials.csv").open("a") as trials:
        trials.write("thc1MtNagC8,12,maybe\n")
    assert "trials.csv, row 17715: hit 'maybe'" in sh(folder, SNAKEMAKE, fails=True)
    params = folder / "params.yaml"
    params.write_text(params.read_text().replace("  repeats:", "  repaets:"))
    printed = sh(folder, SNAKEMAKE, fails=True)
    assert "cv.repaets is no known key" in printed
    assert "Traceback" not in printed


def test_only_a_job_with_slow_folds_gets_the_cores(folder):
    shifted = {"method": "PS", "features": "handcrafted", "model": "svr", "pitch_shift": True}
    update_params(folder / "params.yaml", {"experiments.shifted": shifted, "models.svr.C": 2})
    printed = sh(folder, "snakemake --cores 2 --printshellcmds models")
    jobs = re.findall(r"LOKY_MAX_CPU_COUNT=(\d) .* stage models/(\S+)", printed)
    assert sorted(jobs) == [("1", "ehc_svr"), ("1", "shap-values"), ("2", "shifted")]
