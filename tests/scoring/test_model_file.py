"""Model files: the shipped one, format 1, damaged ones, and those of a user's own study."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from needs import need
from safetensors.numpy import save_file
from scoring.sounds import saved
from signals import strongest_hz, tone, tune

import memorability
from memorability.audio.format import RATE
from memorability.core.downloads.hub import model_folder
from memorability.core.files import write_json
from memorability.errors import AssetError, InputError
from memorability.features.extraction.cache import Sound, extracted
from memorability.models.base import build_model
from memorability.models.evaluation.checks import coverage_of
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.folds import assign_folds
from memorability.scoring import output
from memorability.scoring.model_file import MODEL, load_model, save_model
from memorability.scoring.scorer import Scorer
from memorability.scoring.timeline import timeline
from memorability.stages.models import dataset_of
from memorability.stages.train import train
from memorability.study.params.load import REMOVE, load_params, update_params
from memorability.study.params.runs import all_runs

PARAMS = """
format: 2
seed: 0
data: {name: tunes, clips: clips.csv, ratings: [calmness]}
audio: {fit: natural}
features: {handcrafted: {}, melody: {}}
models: {mean: {kind: mean}, svr: {kind: svr}, gp: {kind: gp}}
experiments:
  mean: {method: mean, model: mean}
  ehc_svr: {method: svr, features: handcrafted, model: svr}
  best: {method: best, features: melody, model: gp}
"""
COUNT = 12


def shipped_at(commit, root, folder):
    need(program="git")
    done = subprocess.run(["git", "show", f"{commit}:{MODEL}"], cwd=root, capture_output=True)
    if done.returncode:
        pytest.skip("this clone lacks the earlier releases")
    (folder / "model.safetensors").write_bytes(done.stdout)
    return folder / "model.safetensors"


@pytest.fixture(scope="module")
def format_1(root, tmp_path_factory):
    return shipped_at("2d4bb22", root, tmp_path_factory.mktemp("old"))


def trained(folder, monkeypatch, changes, *, notes=4):
    """A study of tunes that are rated calmer, from 0 to 100, the lower they lie."""
    folder.mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    (folder / "params.yaml").write_text(PARAMS)
    update_params(folder / "params.yaml", changes)
    params, rng = load_params(), np.random.default_rng(0)
    ids, run = [f"{index}.wav" for index in range(COUNT)], all_runs(params)["best"]
    for index, name in enumerate(ids):
        saved(name, tune(50 + 3 * index + rng.integers(0, 6, notes), 0.5))
    labels = pd.DataFrame({"clip_id": ids, "calmness": np.linspace(95, 5, COUNT), "n_trials": 0})
    labels.to_csv("labels.csv", index=False)
    folds = assign_folds(labels["clip_id"], pd.Series(range(COUNT)), folds=3, repeats=1, seed=0)
    folds.assign(group=folds["clip_id"].map(ids.index)).to_csv("folds.csv", index=False)
    files = {name: folder / f"{name}.csv" for name in ("labels", "folds")}
    tables = [folder / f"{name}.parquet" for name in run.tables]
    for table in tables:
        sounds = [Sound(name, folder / name, name) for name in ids]
        cache = extracted(params.features[table.stem], folder / "rows", tracks="natural")
        cache.table(sounds).write(table)
    data = dataset_of(run, tables, **files)
    for name in ("mean", "best"):
        model = build_model(all_runs(params)[name].model)
        held_out = cross_validate(data, folds, model, seed=0)
        held_out.to_csv(f"{name}.csv", index=False)
    write_json(folder / "best.json", coverage_of(held_out))
    train(
        **files,
        features=tables,
        melody=[table for table in tables if table.stem == "melody"],
        checks=[folder / "best.json"],
        predictions=[folder / "mean.csv", folder / "best.csv"],
        lengths=[],
        sources=[Path("clips.csv")],
        model=folder / MODEL,
        params=params,
    )
    return data


def test_a_model_is_saved_again_to_the_same_bytes_and_shares_its_rows(tmp_path):
    model = load_model()
    save_model(model, tmp_path / "once")
    save_model(load_model(tmp_path / "once"), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "once").read_bytes()
    widest = max(one.regressor.training.size for one in model.predictors)
    assert (tmp_path / "once").stat().st_size < 1.1 * 2 * widest


def test_format_2_scores_as_it_did_and_gets_todays_limit(root, tmp_path, assets):
    clip = assets / "ytmm/clips/normalize_5s_intro_-8cFfkyk7vA.wav"
    files = [clip, saved(tmp_path / "beep.wav", tune([81], 0.6))]
    result, beep = memorability.predict(files, model=shipped_at("8ab53ed", root, tmp_path))
    expected = [0.4461, 0.1931, 0.178]  # as its own release printed
    assert [one.value for one in result.targets.values()] == pytest.approx(expected, abs=0.005)
    assert result.percentile is not None and beep.percentile is None


def test_a_model_that_its_project_does_not_describe_is_refused(tmp_path, monkeypatch):
    (tmp_path / "clips.csv").write_text("file,calmness\n0.wav,1\n")
    trained(tmp_path, monkeypatch, {"experiments.best.model": "svr"})
    monkeypatch.chdir(tmp_path.parent)
    params = tmp_path / "params.yaml"
    update_params(params, {"pairs": [["best", "mean"]], "features.chroma": {}})
    assert load_model(tmp_path).predictors
    # So params.yaml differs from a trial with --config.
    update_params(params, {"models.svr.C": 3})
    with pytest.raises(InputError, match=r"not the model that the project.*models in params\.yaml"):
        load_model(tmp_path)
    update_params(params, {"models.svr.C": REMOVE})
    (tmp_path / "clips.csv").write_text("file,calmness\ntypo.wav,100\n")
    with pytest.raises(InputError, match=r"trained from other clips\.csv\."):
        load_model(tmp_path)
    assert load_model(tmp_path / MODEL).predictors


def test_format_1_scores_as_it_did(format_1, assets):
    clip = assets / "ytmm/clips/normalize_5s_intro_-8cFfkyk7vA.wav"
    [result] = memorability.predict(clip, model=format_1, explain=True)
    assert result.score == pytest.approx(0.4621, abs=0.01)  # as its own release printed
    assert (result.recognition, len(result.explanation.moments)) == (None, 10)
    assert "no reasons" in output.as_table([result], load_model(format_1))


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("damage", ["zeros", "FF", "cut"])
def test_a_damaged_file_is_refused(tmp_path, root, request, old, damage):
    content = (request.getfixturevalue("format_1") if old else root / MODEL).read_bytes()
    half = len(content) // 2
    middle = {"zeros": bytes(len(content) - half), "FF": b"\xff" * 4096 + content[half + 4096 :]}
    (tmp_path / "model").write_bytes(content[:half] + middle.get(damage, b""))
    with pytest.raises(InputError, match="is damaged"):
        load_model(tmp_path / "model")


def test_a_changed_description_and_a_newer_format_are_refused(tmp_path, root):
    path = tmp_path / "model"
    path.write_bytes((root / MODEL).read_bytes().replace(b"natural", b"stretch"))
    with pytest.raises(InputError, match="is damaged"):
        load_model(path)
    save_file({}, path, {"memorability": '{"format": 4}'})
    with pytest.raises(InputError, match="format 4"):
        load_model(path)


def test_a_model_of_whole_tracks_pools_as_its_study_did_and_names_its_target(tmp_path, monkeypatch):
    data = trained(tmp_path, monkeypatch, {"audio.unit": "track"}, notes=27)
    model = load_model(tmp_path)
    results = memorability.predict(["0.wav", "11.wav"], model=model, explain=True, hop_s=4)
    expected = model.predictor().predict(data.x[[0, 11]])
    assert [one.score for one in results] == pytest.approx(expected, abs=1e-3)
    assert results[0].low > results[1].high > 1
    for one in results:
        assert min(w.score for w in one.windows) < one.score <= one.most_memorable[0].score
    reason = results[0].explanation.reasons[0]
    assert reason.family == "register" and reason.effect > 10
    text = output.as_table(results, model) + output.as_csv(results, model)
    assert "Highest calmness" in text
    assert not any(word in text.lower() for word in ("memorab", "recogni", "score"))
    assert "Repeat" not in output.caution(model)
    figure = timeline(results[0], model.predictor().target)
    labels = " ".join(one.get_text() for one in figure.findobj(Text)).lower()
    assert "highest calmness" in labels and "memorab" not in labels
    calmer, _ = memorability.compare(["11.wav", "0.wav"], model=model, out="page.html")
    assert (calmer.file, calmer.target) == ("0.wav", "calmness") and calmer.p_best > 0.9
    assert not re.search("memora|recogni", (tmp_path / "page.html").read_text(encoding="utf-8"))


def test_an_encoder_of_a_higher_rate_hears_the_band_that_it_was_trained_on(tmp_path, monkeypatch):
    trained(tmp_path, monkeypatch, {})
    model, heard = load_model(tmp_path), []
    scorer = Scorer(replace(model, tables={"melody": replace(model.tables["melody"], rate=48_000)}))
    melody = scorer.extractors["melody"]
    scorer.extractors["melody"] = lambda clip: heard.append(clip) or melody(clip)
    sound = tone(15_000, 2, rate=48_000) + tone(440, 2, rate=48_000, peak=0.1)
    scorer.score(saved(tmp_path / "a.wav", sound, 48_000))
    assert strongest_hz(heard[0].samples, rate=heard[0].rate) == pytest.approx(15_000, abs=5)


def test_any_regressor_is_refitted_as_in_cross_validation(tmp_path, monkeypatch):
    data = trained(tmp_path, monkeypatch, {"experiments.best.model": "svr"})
    twice = pd.concat([data.clips, data.clips[:1].assign(clip_id="again")], ignore_index=True)
    with_copy = type(data)(
        **vars(data)
        | {"clips": twice, "x": data.x[[*range(COUNT), 0]], "clip": np.arange(COUNT + 1)}
        | {"clean": np.ones(COUNT + 1, bool)}
    )
    fold = pd.DataFrame({"clip_id": ["again"], "repeat": 0, "fold": 0})
    svr = build_model({"kind": "svr", "C": 1, "epsilon": 0.1})
    [expected] = cross_validate(with_copy, fold, svr, seed=0)["y_pred"]
    [result] = memorability.predict("0.wav", model=tmp_path / MODEL)
    assert result.score == pytest.approx(expected, abs=1e-3)


def test_own_code_runs_only_when_asked_or_from_its_project(tmp_path, monkeypatch, root):
    project = tmp_path / "project"
    project.mkdir()
    shutil.copy(root / "examples/hear_bands.py", project)
    (project / "mine.py").write_text(
        "from pathlib import Path\nfrom sklearn.linear_model import Ridge\nPath('ran').touch()\n"
    )
    changes = {"features.bands": {"kind": "hear", "module": "hear_bands.py"}}
    changes |= {"models.gp": {"kind": "own", "regressor": "mine.py:Ridge"}}
    trained(project, monkeypatch, changes | {"experiments.best.features": ["bands", "melody"]})
    monkeypatch.chdir(tmp_path)
    moved = project.rename(tmp_path / "moved")
    with pytest.raises(InputError, match=r"hear_bands\.py, mine\.py:Ridge.*--trust-code"):
        memorability.predict(moved / "0.wav", model=moved / MODEL)
    assert not (tmp_path / "ran").exists()
    asked = memorability.predict(moved / "0.wav", model=moved / MODEL, trust_code=True)
    assert asked == memorability.predict(moved / "0.wav", model=moved)
    assert asked[0].score > 70


def test_an_encoder_beside_a_project_is_found_after_a_move(tmp_path, monkeypatch):
    shutil.copytree(model_folder("openai/whisper-tiny"), tmp_path / "old/enc")
    changes = {"features.whisper": {"encoder": "../enc"}, "experiments.best.features": "whisper"}
    trained(tmp_path / "old/project", monkeypatch, changes)
    [before] = memorability.predict("0.wav", model=".")
    monkeypatch.chdir(tmp_path)
    alone = shutil.copy(tmp_path / "old/project" / MODEL, "alone.safetensors")
    assert memorability.predict("old/project/0.wav", model=alone)[0].score == before.score
    (tmp_path / "old").rename("new")
    assert memorability.predict("new/project/0.wav", model="new/project")[0].score == before.score
    with pytest.raises(AssetError, match=r"old/enc is not there\. Name a copy with --encoder"):
        memorability.predict("new/project/0.wav", model=alone)


def test_a_moved_project_of_format_1_finds_its_encoder(format_1, tmp_path):
    (tmp_path / "enc").mkdir()
    (tmp_path / "project" / MODEL).parent.mkdir(parents=True)
    old = format_1.read_bytes().replace(b"openai/whisper-small", b"/gone/with/its/encod")
    (tmp_path / "project" / MODEL).write_bytes(old)
    (tmp_path / "project/params.yaml").write_text(PARAMS)
    changes = {"features.whisper": {"encoder": "../enc"}, "experiments.best.features": "whisper"}
    update_params(tmp_path / "project/params.yaml", changes)
    [table] = load_model(tmp_path / "project").tables.values()
    assert (tmp_path / "enc").samefile(table.options["encoder"])


def test_a_ready_made_table_trains_and_says_why_it_cannot_score(tmp_path, song):
    (tmp_path / "params.yaml").write_text(PARAMS)
    changes = {"features.melody": {"kind": "table", "file": "mine.csv"}}
    update_params(tmp_path / "params.yaml", changes)
    unused = {
        name: [] for name in ("features", "melody", "checks", "predictions", "lengths", "sources")
    }
    params = load_params(tmp_path / "params.yaml")
    train(labels=None, folds=None, **unused, model=tmp_path / MODEL, params=params)
    with pytest.raises(InputError, match=r"cannot score new audio.*ready-made table mine\.csv"):
        memorability.predict(saved(tmp_path / "a.wav", song[: 2 * RATE]), model=tmp_path)
