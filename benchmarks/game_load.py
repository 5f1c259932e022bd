"""Time the game's answers under load, then kill its server and count the answers that were lost.

Simulated participants play the paper's schedule on synthetic clips, against a server that this
script starts on loopback. Each loads every clip and answers at a random moment, while a researcher
watches. Then all answer as fast as they can, and the server gets SIGKILL in the middle of that.
"""

import argparse
import asyncio
import csv
import io
import json
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

GAME = [sys.executable, "-c", "from memorability.cli import main; main()", "game"]
TARGET_MS = 100
RESEARCHER_EVERY_S = 10
RUSH_S = 2
BEEP_S = 0.4


class Connection:
    """A bare HTTP client: a library's would take as much of the processor as the server does."""

    def __init__(self, port, key):
        self.port, self.key, self.streams = port, key, None

    async def request(self, path, body=None):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        content = json.dumps(body) if body else ""
        writer.write(
            f"{'POST' if body else 'GET'} /api/{path} HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {self.key}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(content)}\r\n\r\n{content}".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{path}: {reply.decode()}")
        return json.loads(reply) if b"application/json" in head else reply


class Participant:
    def __init__(self, number, port):
        self.name, self.key = f"simulated{number}", secrets.token_hex(16)
        self.rng = random.Random(number)
        self.answers, self.sounds = Connection(port, self.key), Connection(port, self.key)
        self.acknowledged, self.waits_ms, self.state = {}, [], {}

    async def join(self):
        """Join, and pass over the sound check and the practice."""
        digest = (await self.answers.request("game"))["consent_digest"]
        joining = {"key": self.key, "participant": self.name, "consent_digest": digest}
        self.state = await self.answers.request("join", joining)
        while self.state["slot"] < 0 or self.state["screen"] != "trial":
            await self.answer()

    async def answer(self):
        """Returns the milliseconds until the acknowledgement."""
        step, screen = self.state["step"], self.state["screen"]
        answer = self.rng.choice(["new", "repeat"]) if screen == "trial" else "go"
        if screen == "beeps":
            samples, rate = soundfile.read(io.BytesIO(await self.answers.request(f"audio/{step}")))
            answer = str((samples.reshape(-1, round(BEEP_S * rate)).max(axis=1) > 0.005).sum())
        sent = time.perf_counter()
        self.state = await self.answers.request(
            "answer", {"step": step, "answer": answer, "response_ms": 2000}
        )
        if screen == "trial" and step >= 0:
            self.acknowledged[self.name, step] = answer
        return 1000 * (time.perf_counter() - sent)

    async def play(self, slots, slot_s):
        await asyncio.sleep(self.rng.uniform(0, slot_s))
        for _ in range(slots):
            slot_ends = asyncio.create_task(asyncio.sleep(slot_s))
            await self.answers.request("start", {"step": self.state["slot"]})
            await self.sounds.request(f"audio/{self.state['slot'] + 1}")
            await asyncio.sleep(slot_s * self.rng.uniform(0.1, 0.6))
            self.waits_ms.append(await self.answer())
            await slot_ends

    async def rush(self):
        with suppress(OSError, asyncio.IncompleteReadError):
            while "code" not in self.state:
                await self.answer()


def start_server(folder, *arguments):
    command = [*GAME, "serve", *arguments, "--dir", folder / "game", "--port", "0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    for line in server.stdout:
        if found := re.search(r":(\d+)/researcher#(\w+)", line):
            return server, int(found[1]), found[2]
    sys.exit("the server did not start")


async def watch(researcher):
    with suppress(OSError, asyncio.IncompleteReadError):
        while True:
            await researcher.request("overview")
            await asyncio.sleep(RESEARCHER_EVERY_S)


async def load(server, port, token, options):
    people = [Participant(number, port) for number in range(options.participants)]
    await asyncio.gather(*(person.join() for person in people))
    watching = asyncio.create_task(watch(Connection(port, token)))
    await asyncio.gather(*(person.play(options.slots, options.slot_s) for person in people))
    asyncio.get_running_loop().call_later(RUSH_S, server.kill)
    await asyncio.gather(*(person.rush() for person in people))
    watching.cancel()
    return people


async def count_misplaced(people, port):
    """An answer may be stored and its acknowledgement lost, which puts its sender one slot on."""
    states = await asyncio.gather(*(Connection(port, one.key).request("state") for one in people))
    return sum(
        state["slot"] - person.state["slot"] not in (0, 1)
        for person, state in zip(people, states, strict=True)
    )


def stored_answers(folder):
    subprocess.run([*GAME, "export", "--dir", folder / "game"], check=True, capture_output=True)
    with (folder / "game/export/answers.csv").open(newline="") as file:
        rows = csv.DictReader(file)
        return {(row["participant"], int(row["slot"])): row["answer"] for row in rows}


def run(folder, options):
    (folder / "audio").mkdir()
    for number in range(235):
        noise = np.random.default_rng(number).normal(0, 0.1, 5 * 8000)
        soundfile.write(folder / f"audio/synthetic{number}.wav", noise, 8000)
    server, port, token = start_server(folder, folder / "audio", "--break-s", "0")
    try:
        limit_s = 120 + (options.slots + 1) * options.slot_s
        people = asyncio.run(asyncio.wait_for(load(server, port, token, options), limit_s))
        server.wait(10)
        server, port, _ = start_server(folder)
        misplaced = asyncio.run(asyncio.wait_for(count_misplaced(people, port), 60))
    finally:
        server.kill()
        server.wait()
    stored = stored_answers(folder)
    acknowledged = [pair for person in people for pair in person.acknowledged.items()]
    lost = sum(stored.get(place) != answer for place, answer in acknowledged)
    waits = [wait for person in people for wait in person.waits_ms]
    median, p99, longest = np.percentile(waits, [50, 99, 100])
    print(
        f"{len(people)} participants, a slot every {options.slot_s:g} s, {len(waits)} answers\n"
        f"acknowledged in ms: median {median:.1f}, 99th percentile {p99:.1f}, most {longest:.1f}\n"
        f"rush: {(len(acknowledged) - len(waits)) / RUSH_S:.0f} answers a second, without audio\n"
        f"kill -9: {lost} of {len(acknowledged)} acknowledged answers lost, "
        f"{misplaced} participants resume at a wrong slot\n"
        f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}"
    )
    return p99 <= TARGET_MS and not lost and not misplaced


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=200, help="1 to 1000")
    parser.add_argument("--slots", type=int, default=8, help="timed slots for each, 1 to 100")
    parser.add_argument("--slot-s", type=float, default=8, help="up to 8, the paper's pace")
    options = parser.parse_args()
    if not (0 < options.participants <= 1000 and 0 < options.slots <= 100):
        parser.error("--participants or --slots is out of range")
    if not 0 < options.slot_s <= 8:
        parser.error("--slot-s is out of range")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if run(Path(folder), options) else 1)


if __name__ == "__main__":
    main()
