"""`memorability evaluate`, as a researcher runs it in a folder of her own."""

import json
import weakref
from functools import cache

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.stats import spearmanr
from typer.testing import CliRunner

import memorability
from memorability.cli import app
from memorability.core.tables import read_csv
from memorability.errors import InputError, MemorabilityError
from memorability.features.extraction.cache import RowCache
from memorability.scoring.evaluating import api
from memorability.scoring.evaluating.sources import parse_source
from memorability.scoring.evaluating.tables import Tables
from memorability.study.params.features import Options

_opened_once = cache(api.Study)
HEAR = """
import pathlib, types

def load_model():
    print("loading")
    return types.SimpleNamespace(sample_rate=22050, hop=int(pathlib.Path("hop.txt").read_text()))

def get_scene_embeddings(audio, model):
    with open("calls.txt", "a") as calls:
        calls.write(".")
    return audio.diff().unfold(1, model.hop, model.hop).std(dim=2)[:, :4].reshape(-1, 2, 2)
"""


@pytest.fixture
def no_audio(monkeypatch):
    monkeypatch.setattr(api, "Study", _opened_once)
    monkeypatch.setattr(Tables, "prepared", property(lambda _: pytest.fail("audio was prepared")))


@pytest.fixture
def labels(root):
    return read_csv(root / "results/labels.csv")


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate", *arguments], catch_exceptions=False).stdout


def test_the_label_scores_high_and_noise_about_nothing(labels, no_audio):
    labels.set_index("clip_id")["score"].rename("embedding").to_csv("label.csv")
    noise = pd.DataFrame(np.random.default_rng(0).standard_normal((len(labels), 50)))
    noise.add_prefix("f").assign(clip_id=labels["clip_id"]).to_parquet("noise.parquet")
    label, noise = json.loads(run("./label.csv", "noise.parquet", "--target", "score", "--json"))
    assert (label["features"], label["target"]) == ("./label.csv", "score")
    assert label["spearman"] > 0.9 and label["difference_low"] > 0
    assert label["above_ceiling"] and not noise["above_ceiling"]
    assert label["p_value"] < 0.001 < 0.05 < noise["p_value"]
    assert noise["ci_low"] < 0 < noise["ci_high"] and noise["difference_high"] < 0


def test_a_row_is_the_mean_of_scipys_spearman_on_the_tracked_folds(root, no_audio):
    def mean_spearman(rows):
        folds = rows.groupby(["repeat", "fold"])
        return np.mean([spearmanr(one["y_true"], one["y_pred"]).statistic for _, one in folds])

    table = root / "results/features/melody.parquet"
    [row] = memorability.evaluate(table, target="recognition")
    keys = ["clip_id", "repeat", "fold"]
    assert len(row.predictions.merge(read_csv(root / "results/folds.csv"), on=keys)) == 3 * 235
    shipped = mean_spearman(read_csv(root / "results/predictions/best_recognition.csv"))
    assert row.spearman == pytest.approx(mean_spearman(row.predictions))
    assert row.difference == pytest.approx(row.spearman - shipped)
    assert memorability.evaluate(table, target="recognition") == [row]


def test_the_layer_that_holds_the_label_stands_out_in_the_saved_files(labels, tmp_path, no_audio):
    noise = np.random.default_rng(0).standard_normal((len(labels), 2))
    signal = labels[["score", "score"]].to_numpy()
    layers = {"clip_id": labels["clip_id"], "early": list(noise), "late": list(signal)}
    pd.DataFrame(layers).to_parquet("layers.parquet")
    assert "#" * 45 in run("layers.parquet", "--target", "score", "--out", "paper")
    scores = pd.read_csv("paper/layers.csv").set_index("layer")["spearman"]
    assert abs(scores["early"]) < 0.2 and scores["late"] > 0.9
    saved = {file.name for file in (tmp_path / "paper").iterdir()}
    assert {"layers.png", "table.tex", "scores.csv", "predictions.csv"} < saved
    with pytest.raises(InputError, match="paper is not empty"):
        run("layers.parquet", "--out", "paper")


def test_a_hear_module_is_cached_until_a_file_that_it_reads_changes(assets, tmp_path):
    def evaluate(hop):
        (tmp_path / "hop.txt").write_text(str(hop))
        (tmp_path / "calls.txt").write_text("")
        [row] = json.loads(run("mine.py", "--target", "score", "--json"))
        return row, len((tmp_path / "calls.txt").read_text())

    (tmp_path / "mine.py").write_text(HEAR)
    first, calls = evaluate(20_000)
    assert calls == 1 + 235 and list(first["layers"]) == ["layer 1", "layer 2"]
    assert evaluate(20_000) == (first, 1)
    changed, calls = evaluate(5_000)
    assert calls == 1 + 235 and changed["spearman"] != first["spearman"]

    run("--save-clips", "clips")
    files = list((tmp_path / "clips").iterdir())
    assert len(files) == 235 and soundfile.info(files[0]).duration == 5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("absent.csv", "no such file"),
        ("runs/absent.parquet", "no such file"),
        ("./absent", "no such file or folder"),
        ("absent.py", "no such Python file"),
        ("absent_module", "no such file, folder or installed Python module"),
        ("empty", "holds no config.json"),
        ("weights.pt", "MODULE.py@CHECKPOINT"),
        ("good.py@absent.pt", "no such checkpoint"),
        ("nan.py", "NaN"),
    ],
)
def test_a_wrong_source_fails_before_any_audio(root, tmp_path, no_audio, source, message):
    example = (root / "examples/hear_bands.py").read_text()
    (tmp_path / "good.py").write_text(example)
    (tmp_path / "nan.py").write_text(example.replace("(bands + 1e-6)", "(-bands)"))
    (tmp_path / "weights.pt").touch()
    (tmp_path / "empty").mkdir()
    with pytest.raises(MemorabilityError, match=message):
        memorability.evaluate(["good.py", source])


def test_an_unknown_target_is_refused_with_the_known_ones(no_audio):
    with pytest.raises(InputError, match=r"'liking' among score, recognition, false_alarm_rate"):
        memorability.evaluate("features.csv", target="liking")


def test_each_way_to_name_a_source(tmp_path):
    for file in ("model/config.json", "arrays/a.npy", "package/__init__.py", "a@b.csv"):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    kinds = {
        "encoder": ["model", "openai/whisper-base", "lab/model-v1.5@abc"],
        "table": ["arrays/", "a@b.csv"],
        "hear": ["package", "hearbaseline.naive", "code/mine.py@weights.pt"],
    }
    for kind, sources in kinds.items():
        assert {parse_source(source).kind for source in sources} == {kind}


def test_encoders_are_never_in_memory_together(monkeypatch):
    alive, counts = weakref.WeakSet(), []

    def load(options):
        def extract(clip):
            return pd.DataFrame({"shift": [0], "level": [1.0]})

        alive.add(extract)
        counts.append(len(alive))
        return extract

    monkeypatch.setattr(Options, "load", load)
    monkeypatch.setattr(RowCache, "table", lambda cache, sounds: cache.folder.name)
    monkeypatch.setattr(Tables, "sounds", [])
    kinds = ["melody", "chroma", "mfcc"]
    made = _opened_once("ytmm").tables.make({kind: parse_source(kind) for kind in kinds})
    assert list(made.values()) == kinds and set(counts) == {1}
