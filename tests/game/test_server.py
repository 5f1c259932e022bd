import io
import itertools
import mimetypes
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import numpy as np
import pytest
import soundfile
from fastapi.testclient import TestClient
from game.support import Client, Server, door_of, make_short_game, tone_number, write_tones

from memorability.game.app import create_app
from memorability.game.results import Scoresheet


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    base = tmp_path_factory.mktemp("served")
    audio = write_tones(base / "audio", [f"secret{number}" for number in range(4)])
    with Server(make_short_game(base, audio)) as running:
        yield running


def answers_of(server, name):
    hearings = Scoresheet(server.folder).hearings
    return hearings["answer"][hearings["participant"] == name].tolist()


def test_nothing_but_the_sound_gives_a_repeat_away(server):
    client = Client(server).start()
    sounds, replies = [], [client.get("game"), client.get("state")]
    for slot in range(6):
        sounds.append(client.get(f"audio/{slot}"))
        replies.append(client.answer(slot))
    tones = [tone_number(sound.content) for sound in sounds]
    assert (tones[0], tones[1], len(set(tones))) == (tones[2], tones[5], 4)

    headers = [dict(sound.headers) | {"date": ""} for sound in sounds]
    assert all(one == headers[0] for one in headers)
    assert headers[0]["cache-control"] == "no-store, no-transform"
    assert {"etag", "last-modified", "content-disposition"}.isdisjoint(headers[0])
    blocks = [
        sound.content[at : at + 100] for sound in sounds[:3:2] for at in range(44, 441_000, 8820)
    ]
    assert set(blocks[:50]).isdisjoint(blocks[50:])
    first, again = (soundfile.read(io.BytesIO(sound.content))[0] for sound in sounds[:3:2])
    assert np.corrcoef(first, again)[0, 1] > 0.99999

    told = {key for reply in replies[1:-1] for key in reply.json()}
    assert told == {"step", "screen", "slot", "stage", "gap_s", "wait_s"}
    for word in "secret", "vigilance", "filler", "item", "role":
        assert not any(word in reply.text for reply in replies)


def test_practice_tells_the_truth_after_the_answer(server):
    client, heard = Client(server), []
    client.join()
    client.go_on()
    for slot in range(client.state["slot"], 0):
        sound = soundfile.read(io.BytesIO(client.get(f"audio/{slot}").content))[0]
        repeat = any(np.corrcoef(sound, earlier)[0, 1] > 0.9 for earlier in heard)
        assert client.answer(slot).json()["was_repeat"] == repeat
        heard.append(sound)
    assert len(heard) == 5


def test_a_resent_answer_counts_once(server):
    client = Client(server).start("resender")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(client.answer, [0] * 8))
    assert {(reply.status_code, reply.json()["slot"]) for reply in replies} == {(200, 1)}
    changed = client.answer(0, "repeat")
    assert (changed.status_code, "another answer" in changed.text) == (409, True)
    assert answers_of(server, "resender") == ["new"]


def test_each_participant_plays_once_in_any_browser(server):
    first, second = Client(server).start("Once"), Client(server)
    first.answer(0)
    code = first.join("Once").json()["resume_code"]
    assert second.join("once", resume_code=code.lower()).json()["slot"] == 1
    assert first.answer(1).status_code == 401
    assert second.state["screen"] == "volume"
    second.go_on()
    end = [second.answer(slot).json() for slot in range(1, 6)][-1]
    assert len(end["code"]) == 8
    assert Client(server).join("Once", resume_code=code).json() == end
    assert len(answers_of(server, "Once")) == 6


@pytest.mark.parametrize(("name", "answered"), [("4711", 1), ("p01", 6)])
def test_a_guessed_id_gets_neither_a_game_nor_its_code(server, name, answered):
    owner, guesser = Client(server).start(name, ["new"] * answered), Client(server)
    door = guesser.post("door", {"participant": name}).json()
    assert door == {"screen": "elsewhere", "locked": True}
    for more in {}, {"resume_code": "00000000"}, {"resume_code": "é"}:
        assert guesser.join(name, **more).json()["reason"] == "wrong_resume_code"
    assert (guesser.get("state").status_code, owner.get("state").json()) == (401, owner.state)


@pytest.mark.parametrize(
    ("name", "heard", "replayed"),
    [("5f" * 12, "audio/1", 1), ("7b" * 12, "start", 1), ("6a" * 12, "audio/2", 0)],
)
def test_a_clip_heard_in_one_browser_and_answered_in_another_is_replayed(
    server, name, heard, replayed
):
    first, second = Client(server).start(name, ["new"]), Client(server)
    (first.post(heard, {"step": 1}) if heard == "start" else first.get(heard)).raise_for_status()
    second.join(name).raise_for_status()
    second.go_on()
    for slot in 1, 2:
        second.get(f"audio/{slot}")
        second.answer(slot)
    hearings = Scoresheet(server.folder).hearings
    assert hearings["replayed"][hearings["participant"] == name].tolist() == [0, replayed, 0]


def test_out_of_order_requests_are_refused(server):
    client = Client(server).start("hasty")
    client.answer(0)
    for reply, status, message in [
        (client.answer(2), 409, "out of order: you are at 1"),
        (client.get("audio/0"), 409, "out of order"),
        (client.get("audio/3"), 409, "out of order"),
        (client.answer(6), 409, "out of order"),
        (client.answer(-(10**30)), 409, "out of order"),
        (client.answer("after"), 409, "out of order"),
        (client.get("audio/two"), 409, "out of order"),
        (Client(server).answer(0), 401, "not joined"),
        (Client(server).get("audio/0"), 401, "not joined"),
        (server.http.get("/api/state"), 401, "Not authenticated"),
    ]:
        assert (reply.status_code, message in reply.json()["detail"]) == (status, True), reply.text
    assert client.get("audio/2").status_code == 200
    assert answers_of(server, "hasty") == ["new"]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 422, "body: Field required"),
        (b"{", 422, "JSON decode error"),
        (b"\xff\xfe{", 400, "error parsing the body"),
        (b"[]", 422, "valid dictionary"),
        # Python 3.11 runs out of stack here, and later ones reach the end of the text.
        (b"[" * 1000, *((400, "error parsing") if sys.version_info < (3, 12) else (422, "JSON"))),
        (b'{"step": 0, "answer": "maybe", "response_ms": 1}', 422, "no answer to step 0"),
        (b'{"step": false, "answer": "new", "response_ms": 1}', 422, "step.int: Input should be"),
        (b'{"step": 0, "answer": "new", "response_ms": NaN}', 422, "response_ms"),
        (b'{"step": 0, "answer": "new", "response_ms": -1}', 422, "response_ms"),
        (b'{"step": 0, "answer": "new", "response_ms": 1, "email": ""}', 422, "email: Extra"),
        (b'{"step": 0, "answer": "new", "response_ms": 1, "\\ud800": 1}', 422, "body"),
        (b" " * 200_000, 413, "Too Large"),
        ([b" " * 60_000] * 3, 413, "Too Large"),
    ],
    ids=itertools.count(),
)
def test_malformed_and_oversized_answers_are_refused(server, body, status, message):
    client = Client(server).start()
    headers = client.headers | {"Content-Type": "application/json"}
    reply = server.http.post("/api/answer", content=body, headers=headers)
    assert (reply.status_code, message in reply.text) == (status, True), reply.text
    assert client.get("state").json()["slot"] == 0


@pytest.mark.parametrize(
    "name", ["me@example.org", "192.0.2.1", "guest.0", "{{%PROLIFIC_PID%}}", "x" * 65, "a\n", ""]
)
def test_an_id_is_never_an_address_or_a_placeholder(server, name):
    reply = Client(server).join(name)
    assert (reply.status_code, "1 to 64 letters" in reply.text) == (422, True)


def test_joining_needs_the_current_consent_text(server):
    reply = server.http.post("/api/join", json={"key": "0" * 32, "consent_digest": "older"})
    assert (reply.status_code, "consent text has changed" in reply.text) == (409, True)


def test_only_the_token_opens_the_overview_and_no_file_is_served(server):
    client = Client(server).start("stays")
    for path in "overview", "payments", "export", "recruitment":
        assert client.get(path).status_code == server.http.get(f"/api/{path}").status_code == 401
    assert client.post("remove", {"participant": "stays"}).status_code == 401
    assert client.post("recruitment", {"open": False, "max_participants": 0}).status_code == 401
    assert client.post("jump", {"place": "End"}).status_code == 404
    for path in "/game.db", "/token.txt", "/clips/", "/page/%2e%2e/api.py", "/docs", "/preview/0/":
        assert server.http.get(path).status_code == 404


def test_no_address_or_key_is_stored_or_logged(server):
    client = Client(server).start()
    kept = b"".join(path.read_bytes() for path in [server.log, *server.folder.glob("game.db*")])
    assert b"guest." in kept
    assert b"127.0.0.1" not in kept
    assert client.key.encode() not in kept


def test_an_answer_that_cannot_be_stored_is_not_acknowledged(server):
    client = Client(server).start("unlucky")
    with closing(sqlite3.connect(server.folder / "game.db")) as database:
        database.execute("CREATE TRIGGER broken BEFORE INSERT ON answers BEGIN SELECT fail(); END")
        refused = client.answer(0)
        database.execute("DROP TRIGGER broken")
    assert (refused.status_code, answers_of(server, "unlucky")) == (503, [])
    assert client.answer(0).json()["slot"] == 1


def test_a_killed_server_keeps_every_acknowledged_answer_and_the_break(tmp_path):
    with Server(make_short_game(tmp_path, break_s=600)) as server:
        resting, *others = (Client(server).start(f"p{number}") for number in range(9))
        for slot in range(3):
            resting.answer(slot)

        def answer_until_killed(client):
            for slot in range(3):
                try:
                    client.answer(slot).raise_for_status()
                except httpx.TransportError:
                    return slot
                if client is others[3] and slot == 1:
                    server.kill()
            return 3

        with ThreadPoolExecutor(8) as pool:
            acknowledged = list(pool.map(answer_until_killed, others))
        server.start()
        for client, count in zip(others, acknowledged, strict=True):
            assert client.get("state").json()["slot"] in (count, count + 1)
        assert others[3].get("state").json()["slot"] == 2
        assert 300 < resting.get("state").json()["wait_s"] < 600
        assert "The break lasts" in resting.answer("break-2", "go").json()["detail"]
        assert resting.answer(3).status_code == resting.get("audio/3").status_code == 409


def test_scripts_keep_their_type_whatever_the_system_says(tmp_path, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    with door_of(make_short_game(tmp_path)) as door:
        client = TestClient(create_app(door, "token"))
        assert client.get("/page/game.js").headers["content-type"].startswith("text/javascript")
        assert client.get("/researcher").headers["content-type"].startswith("text/html")
