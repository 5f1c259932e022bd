"""Simulated participants with known recall rates, through the server and the export."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from game.support import Client, Server, make_game, tone_number, write_tones
from typer.testing import CliRunner

from memorability.audio.clip import prepare
from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.cli.game import app
from memorability.core.tables import read_csv
from memorability.game.planning import Evidence
from memorability.game.results import Scoresheet
from memorability.game.schedule import make_schedule
from memorability.game.settings import Rules
from memorability.study.manifest import read_manifest
from memorability.study.measures.labels import scores
from memorability.study.trials import read_schedule, read_trials

NAMES = ["=SUM(A1)", "<b>", "50%_a&b", "-dash", "00123", "1e5", "NA", "é, ü", "h", "i", "j", "k"]
RECALL = dict(zip(NAMES, np.linspace(0.05, 0.95, 12), strict=True))
FAMOUS = "famous"
SCHEDULE = make_schedule(13)
ATTENTIVE = 32


def listen(client, rng, ledger):
    """Tell clips apart by ear, and note each target trial that the pair rule should count."""
    first_answers = {}
    for slot in SCHEDULE:
        clip = [*NAMES, FAMOUS][tone_number(client.get(f"audio/{slot.slot}").content)]
        if clip == FAMOUS and slot.role != "vigilance":
            answer = "known"
        elif clip not in first_answers:
            answer = "repeat" if slot.role != "vigilance" and rng.random() < 0.1 else "new"
        else:
            answer = "repeat" if slot.role == "vigilance" or rng.random() < RECALL[clip] else "new"
            if slot.role != "vigilance" and first_answers[clip] == "new":
                ledger.append((clip, answer == "repeat"))
        first_answers.setdefault(clip, answer)
        client.answer(slot.slot, answer).raise_for_status()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    base = tmp_path_factory.mktemp("study")
    audio = write_tones(base / "audio", [*NAMES, FAMOUS])
    rng, ledger = np.random.default_rng(0), []
    # One simulated listener does no better than chance, and the ledger holds everyone.
    with Server(make_game(base / "game", audio, keep_guessers=True)) as server:
        for number in range(ATTENTIVE):
            listen(Client(server).start(f"attentive{number}"), rng, ledger)
        for name, answers in {
            "all_new": ["new"] * len(SCHEDULE),
            "all_repeat": ["repeat"] * len(SCHEDULE),
            "deaf": ["skipped"] * len(SCHEDULE),
            "quitter": ["new"] * 5,
        }.items():
            client = Client(server).start(name)
            for slot, answer in enumerate(answers):
                client.answer(slot, answer)
        summary = CliRunner().invoke(app, ["export", "--dir", str(server.folder)]).output
    return server.folder, summary, pd.DataFrame(ledger, columns=["clip_id", "hit"])


def test_the_recall_rates_come_back_through_the_pipelines_readers(study):
    game, _, ledger = study
    known = {entry.clip_id for entry in read_manifest(game / "export/clips.csv")}
    trials = pd.DataFrame(read_trials(game / "export/trials.csv", known=known))
    found = scores(trials).set_index("clip_id")
    truth = ledger.groupby("clip_id")["hit"]
    assert found["score"].to_dict() == pytest.approx(truth.mean().to_dict())
    assert found["n_trials"].to_dict() == truth.size().to_dict()
    rates = pd.Series(RECALL)[found.index]
    standard_errors = np.sqrt(rates * (1 - rates) / found["n_trials"])
    assert ((found["score"] - rates).abs() < 3 * standard_errors).all()
    assert found["score"].corr(rates) > 0.9
    assert read_schedule(game / "export/schedule.csv") == SCHEDULE


def test_the_inattentive_and_unfinished_are_dropped(study):
    game, summary, _ = study
    people = read_csv(game / "export/participants.csv").set_index("participant")
    assert people["status"].tolist() == ["passed"] * ATTENTIVE + ["failed"] * 3 + ["unfinished"]
    assert people["code"].isna().tolist() == [False] * (ATTENTIVE + 3) + [True]
    assert people["false_alarm_rate"][:ATTENTIVE].mean() == pytest.approx(0.09, abs=0.04)
    assert f"{ATTENTIVE} passed, 3 failed, 1 unfinished" in summary
    assert set(read_trials(game / "export/trials.csv")["participant"]) == set(
        people.index[:ATTENTIVE]
    )


def test_the_thresholds_can_be_moved(study):
    game = study[0]

    def passed(**rules):
        return Scoresheet(game, Rules(keep_guessers=True, **rules)).count("passed")

    assert passed(vigilance=1) == ATTENTIVE
    assert passed(vigilance=0) == ATTENTIVE + 1
    assert 0 < passed(max_false_alarms=0) < ATTENTIVE


def test_a_clip_without_trials_has_no_score_and_stays_out_of_the_study(study):
    game, summary, _ = study
    table = read_csv(game / "export/scores.csv").set_index("clip_id")
    assert table.index[table["score"].isna()].tolist() == [FAMOUS]
    assert {entry.clip_id for entry in read_manifest(game / "export/clips.csv")} == set(NAMES)
    assert "1 of 13 clips have no counted trial" in summary
    for path in (game / "export").glob("*.csv"):
        assert "=SUM" not in path.read_text(encoding="utf-8").replace("'=SUM", "")


def test_the_study_analyses_what_was_heard(study):
    for entry in read_manifest(study[0] / "export/clips.csv"):
        assert entry.start_s is None
        assert tone_number(entry.file.read_bytes()) == NAMES.index(entry.clip_id)
        analysed = prepare(decode(entry.file, rate=RATE), name=entry.clip_id)
        assert np.corrcoef(analysed, soundfile.read(entry.file)[0][::2])[0, 1] > 0.9999


def test_a_pilot_gives_back_the_simulations_spread(study):
    rates = np.array(list(RECALL.values()))
    evidence = Evidence(study[0])
    hits = study[2].groupby("clip_id")["hit"]
    between = hits.mean().var() - (hits.var() / hits.size()).mean()
    assert evidence.noise_ratio == pytest.approx(hits.var().mean() / between)
    # Twelve clips of 18 trials give the true ratio only roughly.
    assert 0.5 < evidence.noise_ratio / (np.mean(rates * (1 - rates)) / rates.var()) < 2
    assert evidence.counted_share == pytest.approx(0.9 * 12 / 13, abs=0.06)
    assert evidence.kept_share == ATTENTIVE / (ATTENTIVE + 4)
