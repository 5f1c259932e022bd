"""A clone with no audio and no network."""

import json
import os
import re
import shutil
import time

import pandas as pd
import pytest
from filelock import FileLock
from projects import add_from_the_manual, contents, edit, jobs, sh, stale, times

from memorability.study.params.load import update_params

SNAKEMAKE, DVC = "snakemake --cores 8", "dvc repro"
PREDICTIONS = "results/predictions/ehc_svr.csv"


@pytest.fixture
def finished(finished_clone):
    return finished_clone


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
    predictions = pd.read_csv(finished / PREDICTIONS)
    assert list(predictions) == ["clip_id", "repeat", "fold", "y_true", "y_pred"]
    assert predictions["clip_id"].nunique() == len(predictions) == 235
    benchmark = pd.read_csv(finished / "work/benchmarks/cross_validate/ehc_svr.tsv", sep="\t")
    assert benchmark["s"].item() > 0


def test_a_second_run_does_nothing_whatever_the_timestamps(folder):
    for path in ("params.yaml", "data/ytmm/trials.csv", "results/features/handcrafted.parquet"):
        os.utime(folder / path)
    (folder / "work/checksums.json").write_text("")
    assert "Nothing to be done" in sh(folder, SNAKEMAKE)
    assert "up to date" in sh(folder, DVC)


def test_snakemake_on_one_core_gives_the_same_bytes_and_a_captioned_report(
    small, finished, root, tmp_path
):
    """With the table that the manual adds, which reaches the page by itself."""
    folder = shutil.copytree(small, tmp_path / "copy")
    add_from_the_manual(root, folder)
    sh(folder, "snakemake --cores 1 && snakemake --report report.html")
    assert "Exact SHAP values" in (folder / "report.html").read_text()
    assert len(pd.read_csv(folder / "results/tables/extremes.csv")) == 10
    made, before = contents(folder), contents(finished)
    page = made.pop("results/README.md").decode()
    assert "## The most and least memorable clips" in page
    assert set(before.pop("results/README.md").decode().splitlines()) <= set(page.splitlines())
    assert {name: made[name] for name in made if "extremes" not in name} == before


@pytest.mark.parametrize("how", ["--config", "dvc exp run -S selection.k=10"])
def test_k_reruns_the_models_that_use_it_and_no_features(folder, finished, how):
    features = times(folder, "results/features")
    if how == "--config":
        ran = jobs(
            sh(folder, f"{SNAKEMAKE} results/tables/table3.csv --config selection={{k:\\ 10}}")
        )
        assert ran == {"cross_validate ehc_svr", "explain", "tables"}
        assert times(folder, "results/features") == features
        assert "cross_validate ehc_svr" in jobs(sh(folder, "snakemake --dry-run"))
    else:
        sh(folder, how)
        assert "ehc_svr.spearman" in sh(folder, "dvc metrics diff")
    old, new = (pd.read_csv(one / "results/tables/table3.csv") for one in (finished, folder))
    assert list(old["mse"] != new["mse"]) == [False, False, True]
    assert contents(folder, "results/features") == contents(finished, "results/features")


@pytest.mark.parametrize("command", [SNAKEMAKE, DVC])
@pytest.mark.parametrize("change", ["setting", "code"])
def test_stale_features_ask_for_the_audio_and_stay_intact(folder, finished, change, command):
    if change == "setting":
        update_params(folder / "params.yaml", {"features.mfcc.max_shift": 1})
    else:
        edit(folder / "src/memorability/features/mfcc.py", "range(20)", "range(13)")
    printed = sh(folder, command, fails=True)
    assert "MEMORABILITY_ASSETS" in printed
    assert f"these features: mfcc (its {change}" in printed
    assert "Traceback" not in printed
    assert "MEMORABILITY_ASSETS" in (folder / "work/logs/acquire.log").read_text()
    assert contents(folder, "results/features") == contents(finished, "results/features")


def test_a_dry_run_gives_the_real_reasons_and_writes_nothing(folder):
    """The clips are prepared for the stale table's sake, which must hide no other stale job."""
    update_params(folder / "params.yaml", {"features.mfcc.max_shift": 1, "selection.k": 10})
    (folder / "work/checksums.json").unlink()

    def written():
        return {
            path: path.stat().st_mtime_ns
            for path in [*folder.glob("results/**/*"), *folder.glob("work/**/*")]
        }

    before, printed = written(), sh(folder, "snakemake --dry-run")
    assert stale(printed)["results/features/mfcc.parquet"] == "its settings changed"
    assert stale(printed)[PREDICTIONS] == "its settings changed"
    planned = jobs(printed)
    assert {"acquire", "merge mfcc", "cross_validate ehc_svr", "page"} <= planned
    assert not {"merge chroma", "label", "cross_validate chroma_mlp"} & planned
    assert written() == before


def test_an_edited_result_is_saved_and_made_again(folder, finished):
    shutil.copy2(folder / "results/predictions/mean.csv", folder / PREDICTIONS)
    printed = sh(folder, f"{SNAKEMAKE} models")
    assert contents(folder) == contents(finished)
    [saved] = re.findall(r"It is saved as (\S+)", printed)
    assert (folder / saved).read_bytes() == (folder / "results/predictions/mean.csv").read_bytes()


def test_every_result_is_held_against_its_receipt(folder):
    given = ("results/features", "results/short_audio.csv")
    made = [name for name in contents(folder) if not name.startswith(given)]
    for name in made:
        (folder / name).write_text("replaced")
        os.utime(folder / name, ns=(0, 2**62))
    printed = sh(folder, "snakemake --dry-run")
    outputs = re.findall(r"output: ([^,\s]+)", printed)
    assert set(stale(printed)) == set(outputs)
    assert all(name in printed for name in made)


def test_a_result_of_a_run_that_snakemake_did_not_record_is_stale(folder):
    sh(folder, f"{SNAKEMAKE} results/labels.csv --drop-metadata --config seed=3")
    why = stale(sh(folder, "snakemake --dry-run labels"))
    assert why["results/labels.csv"] == "its settings changed"


def test_an_input_that_changed_in_mid_run_is_noticed_however_it_is_touched_later(folder):
    """Snakemake takes its checksums after the job, and so remembers the later content."""
    with (folder / "src/memorability/stages/labels.py").open("a") as source:
        source.write("print(file=open('data/ytmm/trials.csv', 'a'), flush=True)\n")
    sh(folder, f"{SNAKEMAKE} labels")
    os.utime(folder / "data/ytmm/trials.csv")
    why = stale(sh(folder, "snakemake --dry-run labels"))
    assert why["results/labels.csv"] == "data/ytmm/trials.csv changed"


@pytest.mark.parametrize(
    "command", [f"{SNAKEMAKE} labels --forcerun label", f"{DVC} --force --single-item labels"]
)
def test_a_forced_job_runs(folder, finished, command):
    assert jobs(sh(folder, command)) == {"label", "labels"}
    assert contents(folder) == contents(finished)


def test_inputs_that_are_dated_ahead_stop_nothing(folder, finished):
    ahead = time.time() + 6 * 3600
    for file in (folder / "data/ytmm").iterdir():
        os.utime(file, (ahead, ahead))
    sh(folder, f"{SNAKEMAKE} labels --forcerun label")
    assert contents(folder) == contents(finished)
    assert "Nothing to be done" in sh(folder, SNAKEMAKE)


def test_a_former_result_that_is_now_an_input_is_never_deleted(folder):
    def run_with(name, file):
        table = {"features": {name: {"kind": "table", "file": file}}}
        (folder / "with.json").write_text(json.dumps(table))
        return sh(folder, f"{SNAKEMAKE} results/features/{name}.parquet --configfile with.json")

    run_with("first", "results/features/mfcc.parquet")
    assert "Deleted" not in run_with("second", "results/features/first.parquet")
    assert "Deleted results/features/second.parquet" in run_with(
        "third", "results/features/chroma.parquet"
    )
    assert (folder / "results/features/first.parquet").exists()


def test_a_second_run_in_the_same_folder_is_refused(folder):
    with FileLock(folder / "work/lock"):
        printed = sh(folder, f"{SNAKEMAKE} labels --forcerun label", fails=True)
    assert "another run is working in this folder" in printed
    assert not jobs(printed)


def test_a_bad_parameter_or_trial_stops_before_any_job(folder):
    assert "--config: sed is no known key" in sh(folder, f"{SNAKEMAKE} --config sed=3", fails=True)
    with (folder / "data/ytmm/trials.csv").open("a") as trials:
        trials.write("thc1MtNagC8,12,maybe\n")
    assert "trials.csv, row 17715: hit 'maybe'" in sh(folder, SNAKEMAKE, fails=True)
    edit(folder / "params.yaml", "  repeats:", "  repaets:")
    printed = sh(folder, SNAKEMAKE, fails=True)
    assert "cv.repaets is no known key" in printed
    assert "Traceback" not in printed


def test_only_a_job_with_slow_folds_gets_the_cores(folder):
    shifted = {"method": "PS", "features": "handcrafted", "model": "svr", "pitch_shift": True}
    update_params(folder / "params.yaml", {"experiments.shifted": shifted})
    report = "print('workers:', settings['predictions'], os.environ['LOKY_MAX_CPU_COUNT'])"
    (folder / "src/memorability/stages/models.py").write_text(
        f"import os\ndef predict(**settings):\n    {report}\n    open(settings['predictions'], 'w')"
    )
    printed = sh(folder, f"snakemake --cores 2 {PREDICTIONS} results/predictions/shifted.csv")
    workers = dict(re.findall(r"workers: \S+/(\w+)\.csv (\d+)", printed))
    assert workers == {"ehc_svr": "1", "shifted": "2"}
