"""Stopping, restarting, backing up and upgrading a served game."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from game.support import (
    COMMAND,
    FLAWLESS,
    SHORT_SCHEDULE,
    Client,
    Server,
    door_of,
    make_short_game,
    play,
    tone_number,
    write_tones,
)
from projects import unpack_release

from memorability.core.tables import read_csv
from memorability.errors import InputError
from memorability.game.export import export
from memorability.game.folder import back_up, set_up
from memorability.game.results import Scoresheet


def test_settings_last_until_changed_and_are_shown(tmp_path):
    options = "--require-id", "--max-participants", "0", "--completion-code", "007"
    with Server(make_short_game(tmp_path), *options) as server:
        server.kill()
        server.start()
        assert Client(server).join().json()["reason"] == "no_id"
        assert Client(server).join("p1").json()["reason"] == "closed"
        terms = server.researcher("recruitment").json()["settings"]
        assert terms.items() <= server.shown.items()
        assert (terms["Id"], terms["Code"], terms["Recruitment"][:4]) == ("required", "007", "full")
        assert "needs 10 clips with a score" in terms["Warning"]
        server.researcher("recruitment", {"open": True, "max_participants": 1})
        server.kill()
        server.start("--no-require-id")
        assert Client(server).start(None, FLAWLESS).get("state").json()["code"] == "007"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_stopped_server_leaves_every_answer_in_its_database(tmp_path, number):
    game = make_short_game(tmp_path)
    heeding = {"preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    with Server(game, **heeding) as server, ThreadPoolExecutor() as pool, socket.socket() as slow:
        client = Client(server).start("p1", FLAWLESS[:4])
        pool.submit(server.researcher, "overview")
        client.get("state")
        if number == signal.SIGINT:  # Ctrl-C twice, while a request hangs
            slow.connect(("127.0.0.1", server.port))
            slow.sendall(b"POST /api/join HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{")
            client.get("state")
            server.process.send_signal(number)
            time.sleep(0.3)
        assert server.kill(number) == 0
    assert "Traceback" not in server.log.read_text()
    assert [path.name for path in game.glob("game.db*")] == ["game.db"]
    assert len(Scoresheet(game).hearings) == 4


def test_a_backup_is_made_while_serving_and_can_be_copied_back(tmp_path):
    game, backup = make_short_game(tmp_path, contact="the lab"), tmp_path / "backups/monday"
    with Server(game) as server:
        client = Client(server).start("p1", FLAWLESS[:2])
        subprocess.run([*COMMAND, "backup", backup, "--dir", game], check=True)
        for number in range(20):
            Client(server).start(f"later{number}", FLAWLESS)
        server.kill()
        assert (game / "game.db-wal").stat().st_size
        shutil.copytree(backup, game, dirs_exist_ok=True)
        server.start()
        assert (client.get("state").json()["slot"], server.shown["Contact"]) == (2, "the lab")
    assert Scoresheet(game).participants["participant"].tolist() == ["p1"]
    assert backup.stat().st_mode & 0o077 == 0
    for target, cause in (backup, "not empty"), (game / "copy", "inside"):
        with pytest.raises(InputError, match=cause):
            back_up(game, target)


def test_a_database_under_the_log_of_a_later_one_is_refused_at_start(tmp_path):
    game = make_short_game(tmp_path)
    earlier = (game / "game.db").read_bytes()
    with door_of(game) as door:
        play(door, "first", FLAWLESS)
    with door_of(game) as door:
        door.insert("answers", 1, 6, "new", 1, False, 0)
        door.database.commit()
        log = (game / "game.db-wal").read_bytes()
    (game / "game.db").write_bytes(earlier)
    (game / "game.db-wal").write_bytes(log)
    with pytest.raises(InputError, match=r"game\.db: it is damaged.*backup"):
        set_up(game, {})


class EarlierClient(Client):
    """Speaks to the servers of formats 1 and 2, whose only steps were clips."""

    def answer(self, slot, answer="new"):
        return self.post("answer", {"slot": slot, "answer": answer, "response_ms": 1500})

    def today(self, server):
        client = Client(server)
        client.headers = self.headers
        client.state = client.get("state").json()
        return client


@pytest.mark.parametrize("release", [1, 2])
def test_a_half_played_game_of_an_earlier_format_goes_on_and_exports_whole(tmp_path, release):
    source = unpack_release(release, tmp_path / "old", "src", "data") / "src"
    earlier = os.environ | {"PYTHONPATH": str(source)}
    game, schedule = tmp_path / "game", tmp_path / "schedule.csv"
    schedule.write_text(SHORT_SCHEDULE)
    command = write_tones(tmp_path / "audio", "abcd"), "--schedule", schedule, "--break-s", "0"
    if release == 2:
        game.mkdir()
        question = "{id: hard, text: Hard?, scale: [1, 5]}"
        (game / "settings.yaml").write_text(f"service: mturk\nquestions_after: [{question}]")
    with Server(game, *command, env=earlier) as server:
        done, asked, half = (
            EarlierClient(server).start(name, FLAWLESS[:count])
            for name, count in [("done", 6), ("asked", 6), ("17", 3)]
        )
        done.post("replies", {"part": "after", "replies": {"hard": ["2"]}})
        code, tone = done.get("state").json()["code"], tone_number(half.get("audio/3").content)
        subprocess.run([*COMMAND, "export", "--dir", game], env=earlier, check=True)
        server.kill()
        (game / "export/participants.csv").write_text("participant,paid\ndone,yes\n")
        with pytest.raises(InputError, match=r"would replace .*participants\.csv"):
            export(game, game / "export")
        (game / "export").rename(game / "earlier")
        assert f"{release} unfinished" in export(game, game / "export")
        with closing(sqlite3.connect(f"file:{game}/game.db?mode=ro", uri=True)) as database:
            assert database.execute("PRAGMA user_version").fetchone() == (release,)

        server.start()
        assert server.shown["Id"] == ("required" if release == 2 else "not required")
        done, asked, half = (one.today(server) for one in (done, asked, half))
        assert (done.state["code"], half.state["screen"]) == (code, "break")
        half.go_on()
        assert tone_number(half.get("audio/3").content) == tone
        assert Client(server).join("17").status_code == 403
        half.answer(3)
        server.kill(signal.SIGTERM)
        server.start(*command)
        for slot in 4, 5:
            half.answer(slot, FLAWLESS[slot]).raise_for_status()
        for one in (asked, half) if release == 2 else ():
            one.answer("after", {"hard": ["4"]}).raise_for_status()
    assert "3 participants: 3 passed" in export(game, game / "export")
    assert read_csv(game / "export/hearings.csv")["answer"].tolist() == 3 * FLAWLESS
    replies = read_csv(game / "export/questions.csv")["answer"].tolist()
    assert replies == ([2, 4, 4] if release == 2 else [])
    assert "paid" in (game / "earlier/participants.csv").read_text()
