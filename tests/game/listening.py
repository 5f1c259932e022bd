"""Five made-up logos, and simulated listeners who take a test of them."""

import io
import json
from functools import cache

import numpy as np
import soundfile
from game.support import door_of, play
from signals import tune

from memorability.audio.format import RATE

LOGOS = {
    "a_bells_v3": ([72, 76, 79, 84, 79, 84], 0.5),
    "b_low": ([48, 48, 55, 53, 48], 0.55),
    "c_run": ([60, 62, 64, 65, 67, 69, 71, 72], 0.3),
    "d_call": ([79, 74, 67], 0.9),
    "e_turn": ([65, 70, 69, 62, 74, 73], 0.55),
}


def write_logos(folder):
    folder.mkdir(parents=True)
    for name, notes in LOGOS.items():
        soundfile.write(folder / f"{name}.wav", tune(*notes), RATE)
    return sorted(folder.iterdir())


def listen(game, listeners, hit_rates, false_alarm_rate=0.1):
    """Each plays the whole game. A clip with no rate of its own is nearly always recognised."""
    rng = np.random.default_rng(0)

    def answers(name):
        deal, heard = json.loads(door.find(name=name).deal), set()
        for slot in door.design.schedule:
            clip = door.design.clips[deal[slot.item]].clip_id
            rate = hit_rates.get(clip, 0.95) if clip in heard else false_alarm_rate
            heard.add(clip)
            yield "repeat" if rng.random() < rate else "new"

    with door_of(game) as door:
        for number in range(listeners):
            play(door, f"p{number}", answers(f"p{number}"))


def take_by_ear(client, slots, hit_rates, rng):
    """Answer a server's sounds by their course of loudness alone. `hit_rates` is keyed by file."""
    heard = []
    for slot in range(slots):
        sound = _loudness(io.BytesIO(client.get(f"audio/{slot}").content))
        rates = (rate for file, rate in hit_rates.items() if _of_file(file) @ sound > 0.9999)
        rate = next(rates, 0.95) if any(one @ sound > 0.9999 for one in heard) else 0.1
        heard.append(sound)
        client.answer(slot, "repeat" if rng.random() < rate else "new").raise_for_status()


def _loudness(file):
    samples = soundfile.read(file, dtype="float32")[0]
    levels = samples[: len(samples) // 20 * 20].reshape(20, -1).std(axis=1)
    return levels / np.linalg.norm(levels)


_of_file = cache(_loudness)
