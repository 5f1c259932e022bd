import csv
import io
import json
import re
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from needs import need
from projects import sh
from scoring.sounds import saved
from signals import encode, tone, tune

import memorability
from memorability.audio import windows
from memorability.audio.format import RATE
from memorability.cli import scoring as command
from memorability.errors import AssetError, AudioError
from memorability.models.evaluation.dataset import load_dataset
from memorability.scoring import output
from memorability.scoring.model_file import load_model
from memorability.scoring.scorer import Scorer
from memorability.scoring.timeline import timeline


def test_a_training_clip_is_prepared_and_embedded_as_in_training(assets, root):
    clips = pd.read_csv(root / "results/labels.csv")[:3]
    predictors = load_model().predictors
    tables = [root / f"results/features/{name}.parquet" for name in predictors[0].tables]
    tracked = load_dataset(tables, clips).x
    files = [assets / f"ytmm/clips/normalize_5s_intro_{name}.wav" for name in clips["clip_id"]]
    results = memorability.predict(files)
    assert [one.target.name for one in predictors] == ["score", "recognition", "false_alarm_rate"]
    for one in predictors:
        found = [getattr(result, one.target.name) for result in results]
        assert found == pytest.approx(one.predict(tracked), abs=0.02)
    assert all(one.low < one.score < one.high and not one.unusual for one in results)


def test_the_shipped_intervals_coverage_is_near_nine_tenths():
    assert all(0.85 <= one.accuracy.coverage <= 0.95 for one in load_model().predictors)


def test_gain_and_codec_barely_move_a_score(song, tmp_path):
    clip = song[: 5 * RATE]
    files = [saved(tmp_path / f"{gain}.wav", gain * clip) for gain in (1, 0.01, 8)]
    files.append(encode(tmp_path / "video.mkv", clip, "flac", rate=RATE, picture=True))
    assert np.ptp([result.score for result in memorability.predict(files)]) < 2e-3


def test_a_songs_windows_score_as_clips_do_and_silent_ones_are_left_out(song, tmp_path):
    gapped = np.concatenate([song[: 10 * RATE], np.zeros(5 * RATE), song[10 * RATE : 17 * RATE]])
    files = [
        saved(tmp_path / "song.wav", gapped),
        saved(tmp_path / "a.wav", song[5 * RATE : 10 * RATE]),
    ]
    whole, second = memorability.predict(files, plot=tmp_path / "plots")
    assert [window.start_s for window in whole.windows] == [0, 5, 15, 17]
    assert whole.windows[1].score == pytest.approx(second.score, abs=5e-3)
    assert whole.most_memorable[0].score == max(window.score for window in whole.windows)
    assert (tmp_path / "plots/song.wav.png").read_bytes().startswith(b"\x89PNG")


def test_pieces_heard_side_by_side_score_as_they_do_alone_and_keep_their_order(song, monkeypatch):
    monkeypatch.setattr("memorability.scoring.scorer._HELD_AT_ONCE", 3)
    scorer, threads = Scorer(load_model()), torch.get_num_threads()
    pieces = [(windows.Piece(at, at + 5, song[at * RATE :][: 5 * RATE]), None) for at in range(5)]
    alone = [one.window.values for piece in pieces for one in scorer.hear([piece])]
    together = [one.window.values for one in scorer.hear(pieces)]
    assert together == [pytest.approx(one, abs=1e-3) for one in alone]
    assert np.ptp([one["score"] for one in alone]) > 0.005
    assert torch.get_num_threads() == threads


def test_a_plot_neither_takes_nor_changes_the_callers_matplotlib_settings(song, tmp_path):
    memorability.predict(saved(tmp_path / "a.wav", song[: 5 * RATE]), plot=tmp_path / "plain")
    script = """
import matplotlib, memorability
matplotlib.use("svg")
matplotlib.rcParams.update({"font.size": 30, "lines.linewidth": 9})
memorability.predict("a.wav", plot="styled")
assert (matplotlib.get_backend(), matplotlib.rcParams["font.size"]) == ("svg", 30)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    plain, styled = (tmp_path / folder / "a.wav.png" for folder in ("plain", "styled"))
    assert plain.read_bytes() == styled.read_bytes()


def test_a_burst_of_noise_does_not_move_a_songs_score(song, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 5 * RATE)
    clean, noisy = memorability.predict(
        [
            saved(tmp_path / "clean.wav", song[: 15 * RATE]),
            saved(tmp_path / "noisy.wav", np.concatenate([song[: 15 * RATE], noise])),
        ]
    )
    assert noisy.score == pytest.approx(clean.score, abs=5e-3)
    assert "Mean of 3 windows, without 1 unlike" in output.as_table([noisy], load_model())


@settings(max_examples=15)
@given(st.floats(12.1, 30), st.floats(0.5, 5))
def test_streamed_windows_are_the_files_own_samples(seconds, hop_s):
    ramp = np.linspace(0, 1, round(seconds * RATE), dtype=np.float32)
    found = list(windows._excerpts(np.array_split(ramp, 3), round(hop_s * RATE)))
    assert found[-1][0] + 5.5 * RATE >= len(ramp)
    for start, samples in found:
        np.testing.assert_allclose(samples, ramp[start : start + 5 * RATE], atol=1e-6)


def test_audio_beyond_the_training_clips_gets_no_percentile(tmp_path):
    need(program="espeak-ng")
    words = "The committee meets on Thursday morning, and everybody is welcome to attend."
    subprocess.run(["espeak-ng", "-w", tmp_path / "speech.wav", words], check=True)
    saved(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 5 * RATE))
    saved(tmp_path / "beep.wav", tone(880, 0.6))
    saved(tmp_path / "hum.wav", sum(tone(50 * n, 5) / n**2 for n in range(1, 9)))
    notes = np.random.default_rng(0).integers(55, 85, 11)
    saved(tmp_path / "marimba.wav", tune(notes, 0.35, harmonics=(1, 0, 0, 0.3)))
    results = memorability.predict(tmp_path, explain=True)
    assert [one.unusual and one.extrapolated for one in results] == [True] * 5
    assert {value.percentile for one in results for value in one.targets.values()} == {None}
    assert all(one.explanation.traits and not one.explanation.reasons for one in results)
    table = output.as_table(results, load_model())
    assert table.count("cannot judge") == 5 and "game serve FOLDER --test" in table
    assert not re.search(r"0\.\d", table.replace(str(tmp_path), ""))


def test_a_plot_shows_negative_recognition(song, tmp_path):
    [result] = memorability.predict(saved(tmp_path / "a.wav", song[: 5 * RATE]))
    low = replace(result, windows=[replace(result.windows[0], values={"recognition": -0.2})])
    bottom, top = timeline(low, load_model().predictor("recognition").target).axes[1].get_ylim()
    assert bottom < -0.2 - (result.high - result.low) / 3 and top > 1


def test_false_alarms_are_not_called_familiarity():
    assert "familiar" not in output.caution(load_model())


def test_real_music_is_judged(song, tmp_path):
    [result] = memorability.predict(saved(tmp_path / "a.wav", song[: 15 * RATE]))
    assert result.percentile is not None and not any(one.unusual for one in result.windows)


def test_a_stings_interval_widens_as_the_table_says(song, tmp_path, root):
    table = pd.read_csv(root / "results/short_audio.csv").query("chosen and length_s == 0.5")
    files = [saved(tmp_path / f"{s}.wav", song[: round(s * RATE)]) for s in (0.5, 5)]
    sting, whole = (one.targets["recognition"] for one in memorability.predict(files))
    expected = table.set_index("target")["widening"]["recognition"]
    assert (sting.high - sting.low) / (whole.high - whole.low) == pytest.approx(expected, abs=0.02)


def test_an_interrupted_batch_prints_what_it_finished(song, tmp_path, monkeypatch, capsys):
    files = [saved(tmp_path / name, song[: 2 * RATE]) for name in ("a.wav", "b.wav")]
    score = Scorer.score

    def interrupted(self, path, *options):
        if path == files[1]:
            raise KeyboardInterrupt
        return score(self, path, *options)

    monkeypatch.setattr(Scorer, "score", interrupted)
    with pytest.raises(KeyboardInterrupt):
        command.predict(files, json=True)
    assert [one["file"] for one in json.loads(capsys.readouterr().out)] == [str(files[0])]


def test_a_plot_replaces_only_our_own_and_its_failure_loses_no_score(song, tmp_path):
    files = [saved(tmp_path / f"{name}.wav", song[: 2 * RATE]) for name in "abc"]
    memorability.predict(files[1:], plot=tmp_path)
    (tmp_path / "a.wav.png").write_text("the cover")
    with pytest.warns(UserWarning, match=r"a\.wav: its plot could not be saved"):
        assert len(memorability.predict(files[:2], plot=tmp_path, target="recognition")) == 2
    cover, again, earlier = ((tmp_path / f"{name}.wav.png").read_bytes() for name in "abc")
    assert cover == b"the cover" and again[:4] == earlier[:4] == b"\x89PNG"


def test_the_command_scores_the_good_files_and_names_each_bad_one(song, tmp_path, assets):
    saved(tmp_path / "-good.wav", song[: 7 * RATE])
    saved(tmp_path / "silent.wav", np.zeros(20 * RATE))
    saved(tmp_path / "short.wav", song[: RATE // 3])
    saved(tmp_path / "nan.wav", song[: 5 * RATE] * np.nan)
    (tmp_path / "text.wav").write_text("no audio")
    command = "memorability predict --json -- *.wav absent.wav > out.json"
    printed = sh(tmp_path, command, assets=assets, fails=True)
    causes = {"silent": "it is silent", "short": "it is 0.33 s", "nan": "it holds NaN"}
    for name, cause in (causes | {"text": "it is not readable", "absent": "there is no"}).items():
        assert f"error: {name}.wav: {cause}" in printed
    assert "This model is weak" in " ".join(printed.split())
    [result] = json.loads((tmp_path / "out.json").read_text())
    [expected] = memorability.predict(tmp_path / "-good.wav")
    assert result == asdict(expected) | {"file": "-good.wav"}


def test_python_warns_of_one_bad_file_and_raises_if_all_are_bad(song, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved("=SUM(A1).wav", song[: 5 * RATE])
    with pytest.warns(UserWarning, match=r"absent\.wav"):
        results = memorability.predict(["absent.wav", "=SUM(A1).wav"])
    [row] = csv.DictReader(io.StringIO(output.as_csv(results, load_model())))
    assert row["file"] == "'=SUM(A1).wav"
    with pytest.raises(AudioError, match=r"absent\.wav"):
        memorability.predict("absent.wav")


def test_an_encoder_with_other_weights_is_refused(song, tmp_path):
    with pytest.raises(AssetError, match=r"whisper-tiny are not those.*whisper-small"):
        memorability.predict(saved(tmp_path / "a.wav", song), encoder="openai/whisper-tiny")
