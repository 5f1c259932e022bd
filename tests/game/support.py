"""Synthetic clips that can be told apart by ear, a real server, and a client that plays."""

import io
import re
import secrets
import subprocess
import sys

import httpx
import numpy as np
import soundfile

from memorability.game.folder import set_up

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


def write_tones(folder, names):
    """The nth clip is a 5 s tone of 200 + 20 n Hz."""
    folder.mkdir(parents=True, exist_ok=True)
    time = np.arange(5 * 8000) / 8000
    for number, name in enumerate(names):
        tone = 0.3 * np.sin(2 * np.pi * (200 + 20 * number) * time)
        soundfile.write(folder / f"{name}.wav", tone, 8000)
    return folder


def tone_number(wav):
    samples, rate = soundfile.read(io.BytesIO(wav), start=4410, frames=4410)
    return round((np.abs(np.fft.rfft(samples)).argmax() * rate / 4410 - 200) / 20)


def make_game(folder, source, **options):
    set_up(folder, source, **{"gap_s": 0, "break_s": 0, "seed": 0} | options)
    return folder


def make_short_game(base, source=None, **options):
    (base / "schedule.csv").write_text(SHORT_SCHEDULE)
    source = source or write_tones(base / "audio", "abcd")
    return make_game(base / "game", source, schedule_file=base / "schedule.csv", **options)


class Server:
    """`memorability game serve` in a process of its own, on loopback."""

    def __init__(self, folder, *arguments):
        self.folder, self.port, self.log = folder, 0, folder.parent / "server.log"
        self.start(*arguments)
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def start(self, *arguments):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "serve", *arguments, "--dir", self.folder, "--port", str(self.port)],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        for line in self.process.stdout:
            if found := re.search(r"(http://127\.0\.0\.1:(\d+))/researcher#(\w+)", line):
                self.url, self.port, self.token = found[1], int(found[2]), found[3]
                return
        raise AssertionError(self.log.read_text())

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.kill()


class Client:
    def __init__(self, server):
        self.http, self.key = server.http, secrets.token_hex(16)
        self.headers = {"Authorization": f"Bearer {self.key}"}

    def join(self, name=None):
        digest = self.get("game").json()["consent_digest"]
        body = {"key": self.key, "participant": name, "consent_digest": digest}
        return self.http.post("/api/join", json=body)

    def get(self, path):
        return self.http.get(f"/api/{path}", headers=self.headers)

    def answer(self, slot, answer="new"):
        body = {"slot": slot, "answer": answer, "response_ms": 1500}
        return self.http.post("/api/answer", json=body, headers=self.headers)

    def start(self, name=None):
        """Join and pass over the practice."""
        for slot in range(self.join(name).json()["slot"], 0):
            self.answer(slot).raise_for_status()
        return self
