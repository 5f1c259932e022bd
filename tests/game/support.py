"""Synthetic clips that can be told apart by ear, a real server, and a client that plays."""

import io
import itertools
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import numpy as np
import soundfile

from memorability.core.files import digest
from memorability.game.database import open_database
from memorability.game.folder import set_up
from memorability.game.referee import Referee
from memorability.game.settings import read_settings

COMMAND = [sys.executable, "-c", "from memorability.cli import main; main()", "game"]
# Two stages of three slots. Each role but `medium` and `long` appears.
SHORT_SCHEDULE = """slot,stage,item,role
0,1,0,vigilance
1,1,1,short
2,1,0,vigilance
3,2,2,filler
4,2,3,filler
5,2,1,short
"""
FLAWLESS = ["new", "new", "repeat", "new", "new", "repeat"]


def write_tones(folder, names):
    """The nth clip is a 5 s tone of 200 + 20 n Hz."""
    folder.mkdir(parents=True, exist_ok=True)
    seconds = np.arange(5 * 8000) / 8000
    for number, name in enumerate(names):
        tone = 0.3 * np.sin(2 * np.pi * (200 + 20 * number) * seconds)
        soundfile.write(folder / f"{name}.wav", tone, 8000)
    return folder


def tone_number(wav):
    samples, rate = soundfile.read(io.BytesIO(wav), start=4410, frames=4410)
    return round((np.abs(np.fft.rfft(samples)).argmax() * rate / 4410 - 200) / 20)


def slots_by_item(schedule):
    slots = {}
    for slot in schedule:
        slots.setdefault(slot.item, []).append(slot)
    return slots


def make_game(folder, source, **options):
    set_up(folder, {"clips": str(source), "gap_s": 0, "break_s": 0} | options)
    return folder


def make_short_game(base, source=None, schedule=SHORT_SCHEDULE, **options):
    (base / "schedule.csv").write_text(schedule)
    source = source or write_tones(base / "audio", "abcd")
    return make_game(base / "game", source, schedule=str(base / "schedule.csv"), **options)


@contextmanager
def door_of(folder, **settings):
    """A game's rules without its server."""
    with open_database(folder) as database:
        database.execute("PRAGMA synchronous = OFF")
        yield Referee(folder, database, read_settings(folder, settings))


def join(door, key="key", name=None, **more):
    return door.join(key, name, digest(door.consent), **more)


def pass_screens(door, key, until="trial"):
    """Answer rightly whatever comes before a screen, but for questions. Returns the state."""
    while (step := door.due(key)[1]).screen != until and step.options:
        door.answer(key, step.name, "go" if "go" in step.options else str(step.truth))
    return door.state(key)


def answer(door, key, slot, given):
    pass_screens(door, key)
    return door.answer(key, slot, given, 900)


def play(door, name, answers):
    """Join with the name for a key, pass over the practice, and give answers. Returns the state."""
    state = join(door, name, name)
    for given in itertools.chain(["new"] * -state["slot"], answers):
        state = answer(door, name, state["slot"], given)
    return state


def count_beeps(wav):
    samples, rate = soundfile.read(io.BytesIO(wav))
    return int((np.abs(samples.reshape(-1, round(0.4 * rate))).max(axis=1) > 0.005).sum())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(attempt, seconds=120):
    """The first true result of a call. Until then it may fail to connect."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, httpx.TransportError):
            if result := attempt():
                return result
        time.sleep(0.1)
    raise TimeoutError(attempt)


@contextmanager
def running(command, home, **variables):
    """A program with a home of its own, which is stopped with all its children."""
    home.mkdir(exist_ok=True)
    environment = {"PATH": os.environ["PATH"], "HOME": home, "XDG_RUNTIME_DIR": home} | variables
    with (home / "log").open("a") as log:
        process = subprocess.Popen(
            command, env=environment, stdout=log, stderr=log, start_new_session=True
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait(120)


class Server:
    """`memorability game serve` in a process of its own, on loopback."""

    def __init__(self, folder, *arguments, **process_options):
        self.folder, self.port, self.log = folder, 0, folder.parent / "server.log"
        self.start(*arguments, **process_options)
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def start(self, *arguments, **process_options):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "serve", *arguments, "--dir", self.folder, "--port", str(self.port)],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
                **process_options,
            )
        self.shown = {}
        for line in self.process.stdout:
            label, _, text = line.partition(":")
            self.shown[label] = text.strip()
            if found := re.search(r"(http://127\.0\.0\.1:(\d+))/researcher#(\w+)", line):
                self.url, self.port, self.token = found[1], int(found[2]), found[3]
                return
        raise AssertionError(self.log.read_text())

    def kill(self, number=signal.SIGKILL):
        """Signal the server and its worker, as a terminal does. Returns the exit status."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, number)
        self.process.stdout.close()
        return self.process.wait(120)

    def researcher(self, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}"}
        method = "POST" if body else "GET"
        return self.http.request(method, f"/api/{path}", json=body, headers=headers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.kill()


class Client:
    """Plays over HTTP, in a game without questions or a headphone check."""

    def __init__(self, server):
        self.http, self.key, self.state = server.http, secrets.token_hex(16), {}
        self.headers = {"Authorization": f"Bearer {self.key}"}

    def join(self, name=None, **more):
        digest = self.get("game").json()["consent_digest"]
        body = {"key": self.key, "participant": name, "consent_digest": digest}
        return self.post("join", body | more)

    def post(self, path, body):
        reply = self.http.post(f"/api/{path}", json=body, headers=self.headers)
        if reply.is_success and path in ("join", "answer"):
            self.state = reply.json()
        return reply

    def get(self, path):
        return self.http.get(f"/api/{path}", headers=self.headers)

    def go_on(self):
        """Pass the screens before the next clip, unless one must be waited for."""
        while self.state.get("screen") in ("volume", "beeps", "instructions", "ready", "break"):
            step, given = self.state["step"], "go"
            if self.state["screen"] == "beeps":
                given = str(count_beeps(self.get(f"audio/{step}").content))
            if self.post("answer", {"step": step, "answer": given}).is_error:
                break

    def answer(self, slot, answer="new"):
        reply = self.post("answer", {"step": slot, "answer": answer, "response_ms": 1500})
        self.go_on()
        return reply

    def start(self, name=None, answers=()):
        """Join, pass over the checks and the practice, and give some answers."""
        first = self.join(name).json()["slot"]
        self.go_on()
        for slot in range(first, 0):
            self.answer(slot).raise_for_status()
        for slot, answer in enumerate(answers):
            self.answer(slot, answer).raise_for_status()
        return self
