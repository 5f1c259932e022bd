"""One short game in Firefox and one in WebKit, each driven by its own protocol.

Both play to a PulseAudio sink that drops the sound.
"""

import json
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from game.browsing import EAR, beeps_in
from game.support import FLAWLESS, Server, eventually, free_port, make_short_game, running
from needs import need

from memorability.game.results import Scoresheet

# What the test needs, by its name in Firefox's Marionette and its path in WebDriver.
COMMANDS = {"Navigate": "url", "ExecuteScript": "execute/sync", "PerformActions": "actions"}


@contextmanager
def firefox(home, **variables):
    need(program="firefox-esr")
    port = free_port()
    (home / "user.js").write_text(
        f'user_pref("marionette.port", {port}); user_pref("network.dns.disabled", true);'
    )
    command = ["firefox-esr", "--headless", "--marionette", "--profile", home]
    with (
        running(command, home, **variables),
        eventually(lambda: socket.create_connection(("127.0.0.1", port), 120)) as connection,
        connection.makefile("rb") as stream,
    ):

        def receive():
            return json.loads(stream.read(int(b"".join(iter(lambda: stream.read(1), b":")))))

        def send(name, **body):
            sandbox = {"sandbox": None} if name == "ExecuteScript" else {}
            message = json.dumps([0, 1, f"WebDriver:{name}", body | sandbox])
            connection.sendall(f"{len(message)}:{message}".encode())
            _, _, error, result = receive()
            assert not error
            return result.get("value")

        receive()
        send("NewSession")
        yield send


@contextmanager
def webkit(home, **variables):
    for program in "WebKitWebDriver", "xvfb-run":
        need(program=program)
    port = free_port()
    command = ["xvfb-run", "--auto-servernum", "WebKitWebDriver", f"--port={port}"]
    with (
        running(command, home, WEBKIT_DISABLE_COMPOSITING_MODE="1", **variables),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as http,
    ):
        eventually(lambda: http.get("/status"))
        session = http.post("/session", json={"capabilities": {}}).json()["value"]["sessionId"]

        def send(name, **body):
            reply = http.post(f"/session/{session}/{COMMANDS[name]}", json=body)
            assert reply.is_success, reply.text
            return reply.json()["value"]

        yield send


@pytest.fixture
def sound_server():
    need(program="pulseaudio")
    with tempfile.TemporaryDirectory() as home:  # a socket's path must be short
        path = Path(home) / "sound"
        modules = "module-null-sink", f"module-native-protocol-unix auth-anonymous=1 socket={path}"
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={one}" for one in modules)]
        with running(command, Path(home)):
            eventually(path.exists)
            yield f"unix:{path}"


@pytest.mark.parametrize("browser", [firefox, webkit])
def test_a_short_game_with_an_interruption(browser, sound_server, tmp_path):
    def run(script):
        return send("ExecuteScript", script=script, args=[])

    def click(selector, provided="true"):
        """A real click, which browsers ask for before they play any sound."""
        x, y = eventually(
            lambda: run(
                f"""const found = document.querySelector({json.dumps(selector)});
                if (!found?.offsetParent || found.matches(":disabled") || !({provided})) return;
                found.scrollIntoView({{ block: "nearest" }});
                const box = found.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);"""
            )
        )
        steps = [{"type": "pointerMove", "x": x, "y": y}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def answer(position, value):
        at_place = f"document.getElementById('position').textContent == '{position}'"
        click(f"[value={value}]", at_place)

    (home := tmp_path / "home").mkdir()
    with (
        Server(make_short_game(tmp_path, gap_s=0.1)) as server,
        browser(home, PULSE_SERVER=sound_server) as send,
    ):
        send("Navigate", url=f"{server.url}/?participant=p1")
        run(EAR)
        for selector in "[value=agree]", "#play-tune", "#volume-done":
            click(selector)
        for number in 1, 2, 3:
            click("#play-beeps", f"document.getElementById('beeps-round').innerText[6] == {number}")
            sound = eventually(lambda at=number: run(f"return sounds[{at}]"))
            click(f"#counts [value='{beeps_in(sound)}']")
        click("#to-practice button")
        for number in range(1, 6):
            answer(f"Clip {number} of 5", "new")
        click("#ready button")
        for number, value in enumerate(FLAWLESS, 1):
            if number == 4:
                eventually(lambda: run("return !document.getElementById('break').hidden"))
                run("window.longest = 5; sounds.length = 0")
                click("#break-done")
                eventually(lambda: run("return sounds.length"))
                run("window.longest = 0.15; audio.suspend()")
                click("#interrupted button")
            answer(f"Clip {number} of 6", value)
        code = eventually(lambda: run("return document.getElementById('code').textContent"))
        assert run("return Math.max(...sounds[0].loudness)") > 0.05
    results = Scoresheet(server.folder)
    assert results.participants[["status", "code"]].values.tolist() == [["passed", code]]
    assert results.hearings["replayed"].tolist() == [0, 0, 0, 1, 0, 0]
