"""Someone who withdraws is gone from the game's folder and from every later backup."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from game.support import FLAWLESS, door_of, join, make_short_game, play

from memorability.errors import InputError
from memorability.game.export import export
from memorability.game.folder import back_up, withdraw
from memorability.game.results import Scoresheet
from memorability.game.roster import Refusal

REMARKS = [{"id": "remarks", "text": "Remarks?"}]
KILLED_BACKUP = """
import os, pathlib, sys
from memorability.game.folder import back_up
pathlib.Path.rename = lambda *_: os.kill(os.getpid(), 9)
back_up(*map(pathlib.Path, sys.argv[1:]))
"""


@pytest.fixture
def game(tmp_path):
    return make_short_game(tmp_path)


@pytest.fixture
def door(game):
    with door_of(game, max_participants=2, questions_after=REMARKS) as door:
        for name in "stays", "withdraws":
            play(door, name, FLAWLESS)
            door.answer(name, "after", {"remarks": [f"secret of {name[:4]}"]})
        yield door


def holding(base, *words):
    """The files that hold any of the words. Another process reads, so SQLite's locks stay."""
    command = ["grep", "-rlaF", *(f"-e{word}" for word in words), base]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


def test_no_file_and_no_later_backup_holds_someone_who_withdrew(tmp_path, game, door):
    player = door.find(name="withdraws")
    traces = player.name, player.code, player.resume_code, "secret of with"
    for out in "export", "old/monday":
        export(game, game / out)
    (game / "export/notes.txt").write_text("mine")
    (game / "export/.0f.partial.csv").write_bytes((game / "export/answers.csv").read_bytes())
    killed = subprocess.run([sys.executable, "-c", KILLED_BACKUP, game, tmp_path / "b/1"])
    assert killed.returncode == -signal.SIGKILL
    assert holding(tmp_path / "b", *traces)

    assert "export held them and was deleted" in withdraw(door, "WITHDRAWS")
    back_up(game, tmp_path / "b/2")
    assert holding(tmp_path, *traces) == []
    assert holding(tmp_path / "b/2", "secret of stay")
    assert [path.name for path in (tmp_path / "b").iterdir()] == ["2"]
    assert (game / "export/notes.txt").exists()

    join(door)
    assert "2 participants: 1 passed" in export(game, game / "export")
    results = Scoresheet(game)
    assert results.participants["participant"].tolist() == ["stays", "guest.3"]
    assert (len(results.hearings), len(results.replies), results.withdrawn) == (6, 1, 1)


def test_a_removal_that_cannot_finish_says_why_and_can_be_made_again(game, door):
    with pytest.raises(InputError, match="No participant has the id withdraw"):
        withdraw(door, "withdraw")

    (game / "paid.csv").write_text('participant;paid\r\n"withdraws";yes\r\n', encoding="utf-16")
    with pytest.raises(InputError, match=r"you made or edited: .*paid\.csv"):
        withdraw(door, "withdraws")
    (game / "paid.csv").write_text("participant;paid\nwithdraws2;yes\n")

    door.database.execute("PRAGMA busy_timeout = 50")
    with closing(sqlite3.connect(game / "game.db")) as other:
        reading = other.execute("SELECT * FROM answers")
        with pytest.raises(Refusal, match=r"Another program reads game\.db"):
            withdraw(door, "withdraws")
        reading.close()
    withdraw(door, "withdraws")
    assert holding(game, "withdraws") == [str(game / "paid.csv")]
