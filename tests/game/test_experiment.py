"""Conditions and a second day, from `select` to the export, with simulated listeners."""

import json
import time

import numpy as np
import pandas as pd
import pytest
import soundfile
from game.support import FLAWLESS, answer, door_of, join, make_game, make_short_game, play
from scipy.special import expit
from scoring.test_model_file import trained
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from memorability.cli import app
from memorability.core.tables import read_csv
from memorability.errors import InputError
from memorability.game.export import export
from memorability.game.folder import set_up
from memorability.game.results import Scoresheet
from memorability.game.roster import Refusal
from memorability.game.schedule import stage_starts
from memorability.study.inputs import StudyTables
from memorability.study.params.study import Data

CONDITIONS = {
    "soon": {"delay_hours": {2: 0.5}},
    "next_day": {"delay_hours": {2: 24}, "gap_s": 1, "instructions": "Hum along."},
}
# What is put in, as log odds of a hit.
HIGH_SET, NEXT_DAY = 1.0, -1.2
PEOPLE, NEVER_BACK = 160, 4


@pytest.fixture
def wait(monkeypatch):
    """A clock that moves only by the hours that it is told."""
    now = [1.8e9]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda hours: now.append(now.pop() + 3600 * hours)


def listen(door, name, rng, until=None):
    player, design = door.find(name=name), door.design
    for slot in design.schedule[player.slot : until]:
        clip = design.clips[json.loads(player.deal)[slot.item]]
        odds = 0.5 + HIGH_SET * (clip.columns["set"] == "high")
        odds += NEXT_DAY * (player.condition == "next_day")
        rate = 0.97 if slot.role == "vigilance" else expit(odds)
        old = slot.item in [one.item for one in design.schedule[: slot.slot]]
        said = "repeat" if rng.random() < (rate if old else 0.1) else "new"
        state = answer(door, name, slot.slot, said)
    return state


def test_a_study_of_two_conditions_and_a_second_day_recovers_its_effects(
    tmp_path, monkeypatch, wait
):
    trained(tmp_path, monkeypatch, {}, notes=10)
    pool = pd.DataFrame({"file": [f"{number}.wav" for number in range(12)]})
    pool.assign(tempo=120, loudness=-20).to_csv("pool.csv", index=False)
    command = "select pool.csv --model . --high 6 --low 6 --out sets.csv"
    assert CliRunner().invoke(app, command.split(), catch_exceptions=False).exit_code == 0
    options = {"conditions": CONDITIONS, "balance": "set", "keep_guessers": True}
    game = make_game(tmp_path / "game", tmp_path / "sets.csv", **options)

    rng, names = np.random.default_rng(0), [f"p{number}" for number in range(PEOPLE)]
    with door_of(game) as door:
        second_day = stage_starts(door.design.schedule)[2]
        for name in names:
            play(door, name, [])
            assert listen(door, name, rng, until=second_day)["screen"] == "later"
    for hours in 1, 25:
        wait(hours)
        with door_of(game) as door:
            for name in names[NEVER_BACK:]:
                if door.state(name).get("wait_s") == 0:
                    assert listen(door, name, rng)["screen"] == "done"
    export(game, out := tmp_path / "export")

    returns = read_csv(out / "returns.csv")
    assert returns["returned"].tolist() == [0] * NEVER_BACK + [1] * (PEOPLE - NEVER_BACK)
    away = returns.dropna()[["condition", "hours_away"]].drop_duplicates()
    assert dict(away.values) == {"soon": 1, "next_day": 26}
    assert set(read_csv(out / "payments.csv")["reason"][:NEVER_BACK]) == {"not back yet"}

    hearings = read_csv(out / "hearings.csv").query("passed == 1")
    assert hearings.query("old == 0")["correct"].mean() == pytest.approx(0.9, abs=0.025)
    tested = hearings.query("old == 1 and role == 'long'")
    assert (set(tested["stage"]), set(tested["lag_s"])) == ({2}, {3600, 26 * 3600})
    causes = np.column_stack([tested["set"] == "high", tested["condition"] == "next_day"])
    effects = LogisticRegression(C=1e6).fit(causes, tested["correct"]).coef_[0]
    assert effects == pytest.approx([HIGH_SET, NEXT_DAY], abs=0.4), "three standard errors"
    people = read_csv(out / "participants.csv").groupby("condition")["d_prime"].mean()
    assert people["soon"] > people["next_day"] + 0.3
    clips = read_csv(out / "clips.csv").merge(read_csv(out / "scores.csv"))
    by_set = clips.groupby("set")["d_prime"].mean()
    assert by_set["high"] > by_set["low"] + 0.3


def test_conditions_come_in_random_balanced_blocks_and_stay_fixed(tmp_path):
    game = make_short_game(tmp_path, conditions={name: {} for name in "abc"})
    for first in 0, 17:
        with door_of(game) as door:
            for number in range(first, first + 17 + 2 * bool(first)):
                join(door, f"key {number}")
    blocks = Scoresheet(game).participants["condition"].to_numpy().reshape(-1, 3)
    assert all(sorted(block) == list("abc") for block in blocks)
    assert len({*map(tuple, blocks)}) > 3
    with pytest.raises(InputError, match="would change its conditions"):
        set_up(game, {"conditions": {"a": {"gap_s": 9}, "b": {}, "c": {}}})


def test_a_condition_sets_instructions_pace_and_delay(tmp_path, wait):
    with pytest.raises(InputError, match="names stage 3, and the schedule has 2"):
        make_short_game(tmp_path, delay_hours={3: 1})
    game = make_short_game(tmp_path, conditions=CONDITIONS, gap_s=2, instructions="Sit still.")
    told = {}
    with door_of(game) as door:
        for name in "p1", "p2":
            gap_s = play(door, name, FLAWLESS[:1])["gap_s"]
            later = play(door, name, FLAWLESS[1:3])
            wait(later["wait_s"] / 3600 - 0.01)
            with pytest.raises(Refusal, match="lasts 36 s more"):
                door.answer(name, later["step"], "go")
            wait(0.01)
            volume = door.answer(name, later["step"], "go")
            text = door.answer(name, volume["step"], "go")["text"]
            told[door.find(name=name).condition] = text, gap_s, later["wait_s"] / 3600
    assert told == {"soon": ("Sit still.", 2, 0.5), "next_day": ("Hum along.", 1, 24)}


def test_a_guest_comes_back_in_any_browser_by_the_link_that_was_shown(tmp_path):
    with door_of(make_short_game(tmp_path, delay_hours={2: 24})) as door:
        for slot in range(join(door)["slot"], 3):
            state = answer(door, "key", slot, "new")
        name, code = state["link"].removeprefix("?participant=").split("#")
        assert door.knock(name) == {"screen": "elsewhere", "locked": True}
        assert join(door, "another", name, resume_code=code)["slot"] == 3


@pytest.mark.parametrize(("artists", "groups"), [(0, 10), (5, 5)])
def test_excerpts_of_one_song_stay_together_in_a_study_of_the_export(tmp_path, artists, groups):
    rows = []
    for song in range(10):
        noise = np.random.default_rng(song).normal(0, 0.1, 4 * 8000)
        soundfile.write(tmp_path / f"{song}.wav", noise, 8000)
        artist = f"Band {'ABCDE'[song % 5]}" * bool(artists)
        rows += [(f"{song}-{at}", f"{song}.wav", at, at + 1, artist) for at in range(4)]
    columns = ["clip_id", "file", "start_s", "end_s", "artist"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "list.csv", index=False)
    with door_of(
        game := make_game(tmp_path / "game", tmp_path / "list.csv", own_speed=True)
    ) as door:
        old = pd.DataFrame(door.design.schedule).duplicated("item")
        for name in "p1", "p2":
            play(door, name, np.where(old, "repeat", "new").tolist())
    export(game, game / "export")
    data = Data(name="", clips=str(game / "export/clips.csv"))
    found = list(StudyTables(data).group_names({}))
    assert (len(found), len(set(found))) == (40, groups)
