"""Who passes: the study's real participants, coin-tossers, and the players of a small game."""

import json
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from game.support import FLAWLESS, door_of, make_short_game, play
from scipy.stats import fisher_exact

from memorability.core.tables import read_csv
from memorability.game.database import new_database, open_database, save_database
from memorability.game.design import Design, Stimulus
from memorability.game.export import export
from memorability.game.results import Scoresheet
from memorability.game.schedule import make_schedule
from memorability.game.settings import Rules


def store_game(folder, schedule, answers):
    """A game's database from a frame of `participant, slot, clip_id, answer`."""
    numbers, clip_ids = pd.factorize(answers["clip_id"])
    clips = [Stimulus(clip_id=one, file=f"{at}.wav", peak=1) for at, one in enumerate(clip_ids)]
    design = Design(clips=clips, schedule=schedule, gap_s=3, break_s=0, seed=0)
    with closing(new_database(design)) as database:
        save_database(database, folder)
    (folder / "clips").mkdir()
    for clip in clips:
        (folder / "clips" / clip.file).touch()
    first_slots = pd.DataFrame(schedule).drop_duplicates("item")["slot"]
    with open_database(folder) as database, database:
        database.execute("INSERT INTO consents VALUES ('', '')")
        for name, own in answers.assign(clip=numbers).groupby("participant"):
            deal = json.dumps(own["clip"].iloc[first_slots].tolist())
            number = database.execute(
                """INSERT INTO participants (name, key_sha256, consent, deal, code, joined_at)
                VALUES (?1, ?1, '', ?2, '', 0)""",
                [name, deal],
            ).lastrowid
            database.executemany(
                f"INSERT INTO answers VALUES ({number}, ?, ?, 1, 0, 0)",
                own[["slot", "answer"]].values.tolist(),
            )
    return folder


@pytest.fixture(scope="module")
def real(tmp_path_factory, testdata):
    answers = pd.read_csv(testdata / "answers.csv").rename(columns={"youtube_id": "clip_id"})
    return store_game(tmp_path_factory.mktemp("real"), make_schedule(235), answers)


def test_the_studys_participants_give_its_first_hearings(real, testdata):
    assert "175 participants: 139 passed" in export(real, real / "export", Rules(vigilance=0.65))
    ours = read_csv(real / "export/first_hearings.csv")
    theirs = pd.read_csv(testdata.parent / "facts/first_hearings.csv")
    assert list(ours) == ["clip_id", "n_new", "n_repeat", "n_known"]
    assert sorted(ours.values.tolist()) == sorted(theirs.values.tolist())
    scores = read_csv(real / "export/scores.csv")
    assert scores["n_trials"].sum() == 16_102
    assert scores["false_alarm_rate"].mean() == pytest.approx(0.171, abs=0.001)


def test_the_rule_against_guessers_drops_none_who_pass(real):
    results = Scoresheet(real)
    people = results.participants.set_index("participant")
    attentive = people[people["vigilance"] >= 0.6]
    assert (len(attentive), set(attentive["status"])) == (146, {"passed"})
    assert attentive["guessing_p"].max() < 1e-8
    weakest = results.hearings.query(f"participant == '{people['guessing_p'].idxmax()}'")
    table = pd.crosstab(weakest.duplicated("item"), weakest["answer"])[["new", "repeat"]]
    assert people["guessing_p"].max() == pytest.approx(fisher_exact(table, "greater").pvalue)


@pytest.mark.parametrize(("items", "most"), [(235, 0.015), (60, 0.03)])
def test_coin_tossers_are_dropped(tmp_path, items, most):
    schedule, people = make_schedule(items), 300
    answers = pd.DataFrame(schedule * people).assign(
        participant=np.repeat(np.arange(people), len(schedule)).astype(str),
        clip_id=lambda frame: frame["item"].astype(str),
        answer=np.random.default_rng(0).choice(["new", "repeat"], people * len(schedule)),
    )
    store_game(tmp_path, schedule, answers)
    assert Scoresheet(tmp_path, Rules(keep_guessers=True)).count("passed") > 0.2 * people
    assert Scoresheet(tmp_path).count("passed") < most * people


def test_knowing_or_missing_a_small_games_vigilance_clip_fails_nobody(tmp_path):
    with door_of(game := make_short_game(tmp_path)) as door:
        play(door, "flawless", FLAWLESS)
        play(door, "knew", ["known", "new", "known", "new", "new", "repeat"])
        play(door, "missed", ["new", "new", "new", "new", "new", "repeat"])
        play(door, "idle", ["new"] * 6)
        play(door, "deaf", ["skipped"] * 6)
    people = Scoresheet(game).participants.fillna({"reason": ""})
    assert people[["status", "reason", "vigilance_pairs"]].values.tolist() == [
        ["passed", "", 1],
        ["passed", "", 0],
        ["passed", "", 1],
        ["failed", "vigilance", 1],
        ["failed", "no counted pairs", 0],
    ]


def test_vigilance_fails_nobody_on_fewer_than_three_misses(tmp_path):
    schedule = pd.DataFrame(slots := make_schedule(45))
    second, checking = schedule.duplicated("item"), schedule["role"] == "vigilance"
    checks = (second & checking).cumsum() * checking
    assert checks.max() == 4
    answers = [
        schedule.assign(
            participant=str(misses),
            clip_id=schedule["item"].astype(str),
            answer=np.where(second & ~checks.between(1, misses), "repeat", "new"),
        )
        for misses in range(5)
    ]
    people = Scoresheet(store_game(tmp_path, slots, pd.concat(answers))).participants
    assert people["vigilance"].tolist() == [1, 0.75, 0.5, 0.25, 0]
    assert people["status"].tolist() == ["passed"] * 3 + ["failed"] * 2
