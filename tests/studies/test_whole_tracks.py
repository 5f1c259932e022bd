"""One small study of whole tracks with two ratings, from files to `predict`."""

import json

import numpy as np
import pandas as pd
import pytest
from projects import sh
from studies.support import init, rated_tracks, write

from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.audio.windows import pieces
from memorability.core.tables import read_csv
from memorability.melody.descriptors import describe
from memorability.study.params.load import REMOVE, update_params

COUNT = 15


@pytest.fixture(scope="module")
def finished(tmp_path_factory, assets):
    folder = tmp_path_factory.mktemp("tracks")
    table = rated_tracks(folder, COUNT, (14, 15))
    write(folder / "audio/twin.wav", decode(folder / table["file"][0], rate=RATE) / 2)
    table.loc[COUNT] = ["audio/twin.wav", *table.iloc[0, 1:]]
    init(folder, "--target calmness --target brightness", table.assign(comment="fine"))
    ids = table["file"].str.extract(r"/(\w+)")[0]
    given = pd.DataFrame({"clip_id": ids, "hint": table["Calmness"]})
    given.to_csv(folder / "study/given.csv", index=False)
    changes = {"features.whisper.encoder": "openai/whisper-tiny", "features.whisper.layers": 2}
    changes |= {"cv.repeats": 1, "best.permutations": 19}
    changes |= {"explain.also": [], "explain.background": 3}
    changes |= {f"experiments.{name}": REMOVE for name in ("melody", "melody_brightness")}
    changes["features.given"] = {"kind": "table", "file": "given.csv"}
    changes["experiments.given"] = {"method": "given", "features": "given", "model": "svr"}
    update_params(folder / "study/params.yaml", changes)
    sh(folder / "study", "memorability run --cores 1", assets=assets)
    return folder / "study"


def test_a_tracks_features_are_the_mean_over_all_its_windows(finished):
    stored = pd.read_parquet(finished / "results/features/melody.parquet").set_index("clip_id")
    windows = pieces(finished / "../audio/track03.flac", hop_s=5, engine="pedalboard")
    described = pd.DataFrame(describe(piece.clip) for piece in windows)
    assert len(described) == 3
    assert dict(stored.loc["track03", described.columns]) == pytest.approx(
        dict(described.mean()), rel=1e-4, abs=1e-5
    )


@pytest.mark.parametrize("experiment", ["best", "best_brightness", "given"])
def test_the_rule_is_learnt_on_the_ratings_scale_though_no_opening_shows_it(finished, experiment):
    held_out = read_csv(finished / f"results/predictions/{experiment}.csv").set_index("clip_id")
    assert ((held_out["y_pred"] - held_out["y_true"]) ** 2).mean() < 0.6 * held_out["y_true"].var()
    assert held_out["fold"]["twin"] == held_out["fold"]["track00"]


def test_the_page_names_the_targets_and_says_how_the_study_was_read(finished):
    page = (finished / "results/README.md").read_text()
    for said in ("calmness", "brightness", "not used: comment", "described whole", "twin (of tr"):
        assert said in page
    assert "most memorable" not in page


def test_a_second_run_does_nothing_and_an_edited_table_needs_no_audio_job(finished):
    assert "Nothing to be done" in sh(finished, "memorability run")
    with (finished / "given.csv").open("a") as file:
        file.write("another,1\n")
    planned = sh(finished, "memorability run -n")
    assert "rule ready_made" in planned
    assert "acquire" not in planned


def test_predict_gives_both_ratings_of_new_tracks(finished, tmp_path, assets):
    truth = rated_tracks(tmp_path, 6, (14, 15), seed=1)
    sh(tmp_path, f"memorability predict --model {finished} --json audio > out.json", assets=assets)
    results = json.loads((tmp_path / "out.json").read_text())
    for name in ("Calmness", "Brightness"):
        predicted = [one["targets"][name.lower()]["value"] for one in results]
        assert np.corrcoef(predicted, truth[name])[0, 1] > 0.7
