import re
import shutil
import subprocess
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from needs import need
from scoring.sounds import saved
from scoring.test_model_file import trained
from signals import tone
from typer.testing import CliRunner

from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.cli import app
from memorability.scoring import selection
from memorability.scoring.selection import TOLERANCE, loudness, matched_sets
from memorability.study.manifest import read_manifest


def select(*arguments):
    return CliRunner().invoke(app, ["select", *map(str, arguments)])


def confounded(count):
    rng = np.random.default_rng(0)
    traits = pd.DataFrame({"tempo": rng.normal(120, 20, count), "genre": ["a", "b"] * (count // 2)})
    return traits["tempo"] / 20 + (traits["genre"] == "a") + rng.normal(size=count), traits


def test_the_gap_is_the_widest_of_all_matched_pairs_of_sets():
    values, traits = confounded(10)
    x = np.column_stack([values, traits["tempo"] / traits["tempo"].std(), traits["genre"] == "a"])
    triples = list(combinations(range(10), 3))
    gaps = [
        x[[*high]].mean(axis=0) - x[[*low]].mean(axis=0)
        for high in triples
        for low in triples
        if not {*high} & {*low}
    ]
    widest = max(gap for gap, tempo, genre in gaps if abs(tempo) <= TOLERANCE and not genre)
    means = values.groupby(matched_sets(values, traits, 3, 3)).mean()
    assert means["high"] - means["low"] == pytest.approx(widest, rel=0.01)


@pytest.mark.parametrize("low", [20, 31])
def test_a_confound_is_matched_away(low):
    values, traits = confounded(200)
    sets = matched_sets(values, traits, 20, low)
    assert ((sets == "high").sum(), (sets == "low").sum()) == (20, low)
    means = pd.get_dummies(traits.assign(value=values)).groupby(sets).mean()
    gap = means.loc["high"] - means.loc["low"]
    assert abs(gap["tempo"]) <= TOLERANCE * traits["tempo"].std() + 1e-6
    assert abs(gap["genre_a"]) <= 0.025 and gap["value"] > values.std()


def test_sets_that_cannot_match_are_not_given():
    values, traits = confounded(10)
    assert matched_sets(values, traits.assign(genre=list("abcdefghij")), 2, 2) is None


def test_loudness_is_ffmpegs(song, tmp_path):
    need(program="ffmpeg")
    for samples in (song[: 5 * RATE], tone(60, 5), tone(4000, 5)):
        command = ["ffmpeg", "-i", saved(tmp_path / "a.wav", samples), "-af", "ebur128", "-f"]
        printed = subprocess.run([*command, "null", "-"], capture_output=True, text=True).stderr
        expected = float(re.findall(r"I: +(\S+) LUFS", printed)[-1])
        assert loudness(samples) == pytest.approx(expected, abs=0.3)


@pytest.fixture
def pool(tmp_path, monkeypatch):
    """A study's twelve tunes, a copy of one, noise, and one inside a long recording."""
    trained(tmp_path, monkeypatch, {}, notes=10)
    shutil.copy("0.wav", "copy.wav")
    saved("noise.wav", np.random.default_rng(0).normal(0, 0.1, 5 * RATE))
    saved("11.wav", np.tile(decode(tmp_path / "11.wav", rate=RATE), 3))
    names = [*range(12), "copy", "noise"]
    rows = [f"{name}.wav,120,{i % 2},=A1,00{i}" for i, name in enumerate(names)]
    (tmp_path / "pool.csv").write_text("\n".join(["file,Tempo,Live,note,code", *rows]))
    return ["--model", ".", "--high", 4, "--low", 4]


def test_the_command_writes_a_manifest_and_keeps_the_users_edits(pool, tmp_path):
    out = tmp_path / "study/sets.csv"
    arguments = ["pool.csv", *pool, "--match", "Live", "--out", out]
    printed = select(*arguments).output
    assert "12 of 14 clips can be used: the model cannot judge 1, and 1 are copies" in printed
    assert "--balance set" in printed
    table = pd.read_csv(out, dtype={"code": str})
    means = table.groupby("set").mean(numeric_only=True)
    assert table["set"].value_counts().to_dict() == {"high": 4, "low": 4}
    assert means["predicted_calmness"].diff()["low"] < -5 and means["live"].nunique() == 1
    assert {*table["tempo"]} == {120} and {*table["note"]} == {"'=A1"}
    assert [*table["code"]] == [f"00{name}" for name in table["clip_id"]]
    assert all(one.file.is_file() and one.end_s - one.start_s == 5 for one in read_manifest(out))
    assert select(*arguments).exit_code == 0
    out.write_text("mine")
    assert "would replace sets.csv" in str(select(*arguments).exception)
    assert out.read_text() == "mine"


def test_a_file_of_many_excerpts_is_decoded_once(pool, tmp_path, monkeypatch):
    rows = [f"{name}-{at},{name}.wav,{at},{at + 3}" for at in (0, 1, 2) for name in (1, 2, 3)]
    (tmp_path / "parts.csv").write_text("\n".join(["clip_id,file,start_s,end_s", *rows]))
    read = []
    monkeypatch.setattr(
        selection, "decode", lambda file, rate: read.append(file.name) or decode(file, rate=rate)
    )
    select("parts.csv", *pool)
    assert read == ["1.wav", "2.wav", "3.wav"]


def test_bad_requests_are_refused_by_their_cause(pool, tmp_path):
    text = (tmp_path / "pool.csv").read_text()
    (tmp_path / "typo.csv").write_text(text.replace("2.wav,120", "2.wav,fast"))
    for arguments, cause in {
        ("pool.csv", "--match", "genre"): "no column genre to match on, only tempo, loudness, live",
        ("pool.csv", "--out", "pool.csv"): "would replace it",
        ("pool.csv", "--low", 11): "it has 14 clips, and 15 were asked for",
        ("typo.csv",): "row 4: tempo 'fast' is not a number",
        (".", "--low", 9): "No sets of 4 and 9 among them match on tempo, loudness",
    }.items():
        assert cause in str(select(*pool, *arguments).exception)
    assert not (tmp_path / "selected.csv").exists()
