"""Music that played no part in making the models: two games' soundtracks, and MUSIFEAST."""

from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import BenchmarkError
from memorability.audio.decode import decode
from memorability.core.downloads.assets import fetch
from memorability.scoring.evaluating.musifeast import sounds

FOLDERS = [Path("/usr/share/games/singularity/music"), Path("/usr/share/hyperrogue/music")]
# Tracks may fade in and out.
MARGIN_S = 5


def excerpts(folder, count, seconds):
    """Write stereo WAV files that do not overlap, from each track in turn, and return them."""
    tracks = sorted(chain.from_iterable(one.rglob("*.ogg") for one in FOLDERS))
    places = [[(track, start) for start in _starts(track, seconds)] for track in tracks]
    chosen = list(filter(None, chain.from_iterable(zip_longest(*places))))[:count]
    if len(chosen) < count:
        raise BenchmarkError("too little music: apt install singularity-music hyperrogue-music")
    files = [folder / f"{index:04}.wav" for index in range(count)]
    for file, (track, start) in zip(files, chosen, strict=True):
        rate = soundfile.info(track).samplerate
        soundfile.write(file, *soundfile.read(track, seconds * rate, start * rate))
    return files


def medley(folder, minutes):
    """One long file: a minute from each track in turn."""
    parts = [decode(file, rate=44_100) for file in excerpts(folder, minutes, 60)]
    soundfile.write(folder / "medley.wav", np.concatenate(parts), 44_100)
    return folder / "medley.wav"


def musifeast(count):
    return [fetch(one.file).absolute() for one in sounds()[:count]]


def _starts(track, seconds):
    return range(MARGIN_S, int(soundfile.info(track).duration) - MARGIN_S - seconds, seconds)
