"""Projects that earlier releases made."""

import json
import shutil

import pandas as pd
import pytest
from loopback import serving
from projects import contents, edit, jobs, sh, synthetic_study, unpack_release

from memorability.study.params.load import load_params


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return unpack_release(1, tmp_path_factory.mktemp("old"))


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    return unpack_release(2, tmp_path_factory.mktemp("second"))


def using(release):
    return f"PYTHONPATH={release}/src"


def test_a_copy_of_ytmm_runs_without_audio(old, fresh, tmp_path):
    sh(tmp_path, f"{using(old)} memorability init .")
    edit(tmp_path / "params.yaml", "k: 25", "k: 12  # mine")

    target = "results/predictions/ehc_svr.csv"
    printed = sh(tmp_path, f"{using(fresh)} memorability run features {target}")
    assert "now has format 2" in printed
    assert "You had changed" not in printed
    log = max((tmp_path / ".snakemake/log").iterdir()).read_text()
    assert jobs(log) == {"label", "cross_validate ehc_svr"}
    assert pd.read_csv(tmp_path / target)["clip_id"].nunique() == 235
    settings = (tmp_path / "params.yaml").read_text()
    assert "k: 12  # mine" in settings
    assert "blocks:" not in settings
    assert not (tmp_path / "workflow").exists()

    printed = sh(tmp_path, f"{using(fresh)} memorability run --dry-run")
    assert "now has format" not in printed
    assert "page" in jobs(printed)
    assert not {"acquire", "hits_audio ytmm", "hits_fit fma", "hits_fit cal500"} & jobs(printed)
    sh(tmp_path, f"{using(fresh)} dvc repro labels")


@pytest.mark.parametrize("command", ["memorability run --dry-run", "snakemake --cores 1 features"])
def test_a_copy_of_ytmm_of_format_2_needs_no_audio(second, fresh, tmp_path, command):
    sh(tmp_path, f"{using(second)} memorability init .")
    planned = jobs(sh(tmp_path, f"{using(fresh)} {command}"))
    assert not {one for one in planned if one.startswith(("acquire", "hits_audio", "hits_fit"))}
    assert contents(tmp_path, "results/features") == contents(fresh, "results/features")


def test_a_study_keeps_its_settings_download_excerpt_and_changed_rule(
    old, tmp_path, assets, testdata
):
    manifest = synthetic_study(tmp_path, 11)
    with serving() as server:
        audio = (testdata / "music/Kevin_MacLeod_-_Vibe_Ace.ogg").read_bytes()
        song = {"clip_id": "song", "url": server.add("/song.ogg", audio), "score": 0.5}
        pd.concat([manifest, pd.DataFrame([song])]).to_csv(tmp_path / "clips.csv", index=False)
        sh(tmp_path, f"{using(old)} memorability init . --manifest clips.csv --preset quick")
        edit(tmp_path / "params.yaml", "seed: 0", "seed: 7")
        old_run = f"{using(old)} memorability run --cores 1 results/features/chroma.receipt.json"
        sh(tmp_path, old_run, assets=assets)
    proposed = pd.read_parquet(tmp_path / "results/features/chroma.parquet").set_index("clip_id")
    excerpts = pd.read_csv(tmp_path / "clips.excerpts.csv").assign(start_s=20.0, end_s=25.0)
    excerpts.to_csv(tmp_path / "clips.excerpts.csv", index=False)
    with (tmp_path / "workflow/rules/models.smk").open("a") as rules:
        rules.write("# My own change.\n")
    mine = (tmp_path / "workflow/rules/models.smk").read_text()

    table = "results/features/chroma.parquet"
    printed = sh(tmp_path, f"memorability run --cores 1 {table}", assets=assets)
    assert "You had changed workflow/rules/models.smk. Your versions are saved" in printed
    assert (tmp_path / "format-1-rules/workflow/rules/models.smk").read_text() == mine
    assert load_params(tmp_path / "params.yaml").seed == 7
    assert pd.read_csv(tmp_path / "clips.excerpts.csv").equals(excerpts)
    moved = (pd.read_parquet(tmp_path / table).set_index("clip_id") - proposed).abs().max(axis=1)
    assert list(moved.index[moved > 1e-3]) == ["song"]
    assert "page" in jobs(sh(tmp_path, "memorability run --dry-run"))


def test_the_model_of_a_project_that_was_never_upgraded_still_scores(old, tmp_path, assets):
    project = tmp_path / "project"
    shutil.copytree(old / "results/model", project / "results/model")
    shutil.copyfile(old / "params.yaml", project / "params.yaml")
    clip = assets / "ytmm/clips/normalize_5s_intro_thc1MtNagC8.wav"
    sh(project, f"memorability predict --model . --json {clip} > scores.json", assets=assets)
    [scored] = json.loads((project / "scores.json").read_text())
    # What the release of format 1 gives this clip.
    assert scored["score"] == pytest.approx(0.6681, abs=0.005)
