"""`memorability hits` as a user runs it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import roc_auc_score

from memorability.errors import AudioError, InputError
from memorability.hits import audio, names
from memorability.hits import command as running
from memorability.hits.audio import describe


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def summary(folder="songs_hits"):
    return json.loads(Path(folder, "summary.json").read_bytes())


def test_the_command_line_imports_no_numerical_library():
    code = "import sys, memorability.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "pandas"}.isdisjoint(modules)


def test_a_table_runs_by_one_command_to_the_same_bytes(command, songs, monkeypatch):
    songs.assign(tags=np.where(songs["feature_c"] > 0, "<b>50%_a&b", "")).to_csv("songs.csv")
    said = command("songs.csv", figures=True)
    assert "Popularity can be learnt from the supplied features" in said
    assert "One feature does most of the work: alone, feature_a (hits have it high)" in said
    first = contents("songs_hits")
    assert first.keys() == {*names.FIT_FILES, *names.REPORT_FILES, ".hits.json"}
    labels = pd.read_csv("songs_hits/labels.csv")
    assert list(labels)[:6] == ["label", "features", "min_f", "oracle", "p_value", "n_train"]
    found = labels[labels["p_value"] <= 0.05]
    assert {"popularity high", "loud", "tag <b>50%_a&b"} <= set(found["label"])
    assert "odd" not in set(found["label"])
    assert "dummy" not in set(found["features"])
    table = pd.read_csv("songs_hits/table10_2.csv", index_col="features")
    assert table.loc["generic", ["high", "chapter_high"]].tolist() == ["absent", 4]
    assert b"<b>" not in first["README.md"]
    assert re.findall(rb"\]\((.*)\)", first["summary.md"]) == [b"verdict.png", b"README.md"]
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    command("songs.csv", "--out", "again", figures=True)
    assert contents("again") == first


def test_the_spotify_table_runs_as_published_and_scores_songs_kept_out(command, testdata, root):
    table = pd.read_csv(testdata / "spotify-hits-2010s.csv", dtype=str, keep_default_na=False)
    new = table.sample(500, random_state=0)
    # Half of the rest, for speed. The kept songs' artists are new to it too.
    table[~table["artist"].isin(new["artist"])].iloc[::2].to_csv("songs.csv", index=False)
    new.drop(columns="target").to_csv("new.csv", index=False)
    with pytest.raises(InputError, match=r"--popularity.*danceability.*target.*uri"):
        command("songs.csv")
    documented = re.search(
        r"hits spotify-hits-2010s\.csv((?:.*\\\n)*.*)", (root / "docs/hits.md").read_text("utf-8")
    )
    said = command("songs.csv", *documented[1].replace("\\", "").split(), "--score", "new.csv")
    assert "One feature does most of the work: alone, instrumentalness (hits have it low)" in said
    assert said.startswith("Doubt: Hits and other titles may have been sampled apart")
    forecast = summary()["forecast"]
    assert forecast["single"]["auc"] == pytest.approx(0.84, abs=0.03)
    assert forecast["auc"] == pytest.approx(0.87, abs=0.03)
    assert summary()["artists_on_both_sides"] == 0
    assert set(pd.read_csv("songs_hits/labels.csv")["label"]) == {"popularity high"}
    scored = pd.read_csv("songs_hits/scored.csv")
    assert scored["id"].tolist() == new["uri"].tolist()
    judged = scored["probability"].notna().to_numpy()
    assert judged.mean() > 0.97
    assert roc_auc_score(new["target"][judged] == "1", scored["probability"][judged]) >= 0.8


def test_noise_listed_three_times_gives_no_evidence_and_the_scores_say_so(command):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 12)).round(3)).add_prefix("feature_")
    table = table.assign(popularity=rng.integers(5, 95, 120)).loc[np.repeat(range(120), 3)]
    table["popularity"] += rng.integers(-5, 6, 360)
    table.to_csv("songs.csv", index=False)
    said = command("songs.csv", "--score", "songs.csv")
    assert said.startswith("There is no evidence")
    assert "240 of the 360 titles look like a copy" in said
    assert "every new song gets the catalogue's share of hits" in said
    held_out, scored = (pd.read_csv(f"songs_hits/{name}.csv") for name in ("held_out", "scored"))
    assert held_out.groupby(table.index)["fold"].nunique().max() == 1
    assert set(scored["verdict"]) == set(held_out["verdict"]) == {"no evidence"}
    assert scored["probability"].tolist() == pytest.approx([held_out["hit"].mean()] * 360, abs=1e-4)


def test_new_songs_are_scored_in_order_with_no_second_test(command, songs, monkeypatch):
    songs.to_csv("songs.csv", index=False)
    command("songs.csv")
    monkeypatch.delattr(running, "fit")
    Path("new.csv").write_text(
        "Feature C;Title;feature_a;feature_b\n0;=x();1,5;0\n0;b;-1,5;0\n0;c;0;99\n"
    )
    assert "New songs with a probability: 2 of 3" in command("songs.csv", "--score", "new.csv")
    scored = pd.read_csv("songs_hits/scored.csv")
    assert scored["title"].tolist() == ["'=x()", "b", "c"]
    assert scored["outside_range"].fillna("").tolist() == ["", "", "feature_b"]
    assert scored["probability"][0] > 0.9 > 0.1 > scored["probability"][1]
    Path("new.csv").write_text("title,feature_a\nx,1\n")
    with pytest.raises(InputError, match=r"new\.csv: .* needs the columns feature_b, feature_c"):
        command("songs.csv", "--score", "new.csv")


def test_the_verdict_does_not_take_known_artists_for_a_known_future(command):
    rng = np.random.default_rng(0)
    artists = np.arange(300) % 30
    values = rng.normal(size=(30, 7))[artists] + 0.4 * rng.normal(size=(300, 7))
    table = pd.DataFrame(values, columns=["popularity", *(f"feature_{n}" for n in range(6))])
    table.assign(artist=artists, date=1990 + np.arange(300) // 30).to_csv("songs.csv")
    said = command("songs.csv")
    assert said.startswith("There is no evidence")
    assert "only through the artists that it knows: trained on the 210 titles before 1997" in said


def test_no_input_and_no_file_of_the_users_is_written_over(command, songs):
    songs.to_csv("labels.csv", index=False)
    Path("README.md").write_text("mine")
    before = contents(".")
    with pytest.raises(InputError, match=r"labels\.csv: the results would replace it"):
        command("labels.csv", "--out", ".")
    assert contents(".") == before
    Path("labels.csv").rename("songs.csv")
    with pytest.raises(InputError, match=r"would replace README\.md, which this command did not"):
        command("songs.csv", "--out", ".")
    Path("README.md").rename("notes.md")
    command("songs.csv", "--out", ".")
    command("songs.csv", "--out", ".", "--seed", "1")
    Path("README.md").write_text("edited")
    with pytest.raises(InputError, match=r"would replace README\.md, "):
        command("songs.csv", "--out", ".")
    assert (Path("README.md").read_text(), Path("notes.md").read_text()) == ("edited", "mine")


def test_a_catalogue_of_audio(command, recorded, monkeypatch):
    """Bad files are listed, the next run does the rest, a copy is found, and audio is scored."""
    good = Path("-7.wav").read_bytes()
    Path("-7.wav").unlink()
    with pytest.raises(AudioError, match=r"row 9: there is no file -7\.wav"):
        command("songs.csv")
    assert not Path("work/hits").exists()
    Path("-7.wav").write_text("not audio")
    soundfile.write("./-9.wav", np.zeros(40_000), 8000)
    with pytest.raises(AudioError, match=r"(?s)row 9: -7\.wav.*row 11: -9\.wav: it is silent"):
        command("songs.csv")
    assert not Path("songs_hits").exists()

    Path("-7.wav").write_bytes(good)
    soundfile.write("./-9.wav", 0.2 * soundfile.read("./-7.wav")[0], 8000, format="FLAC")
    described = []
    monkeypatch.setattr(audio, "describe", lambda file: described.append(1) or describe(file))
    options = ["songs.csv", "--popularity", "label_high", "--extractor", "mfcc"]
    command(*options)
    assert len(described) == 2
    labels = pd.read_csv("songs_hits/labels.csv", index_col="features")
    assert (labels.loc[["generic", "extracted_mfcc"], "min_f"] > 0.9).all()
    assert (labels.loc[["generic", "extracted_mfcc"], "p_value"] <= 0.05).all()
    recordings = pd.read_parquet("songs_hits/audio_features.parquet")["recording"]
    assert recordings[recordings.duplicated(keep=False)].index.tolist() == [7, 9]

    Path("new").mkdir()
    for name, high in (("a", 1), ("b", 0)):
        soundfile.write(f"new/{name}.flac", recorded(high), 8000)
    Path("new/list.csv").write_text("file\nb.flac\na.flac\n")
    for new, hit in (("new", 0), ("new/list.csv", 1)):
        command(*options, "--score", new)
        probabilities = pd.read_csv("songs_hits/scored.csv")["probability"]
        assert probabilities[hit] > 0.8 > 0.2 > probabilities[1 - hit]
