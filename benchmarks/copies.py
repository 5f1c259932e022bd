"""How often copies are found, and how that scales. Needs the YTMM clips and the ffmpeg program.

python -m benchmarks.copies [FOLDER_OF_DIFFERENT_TRACKS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import ROOT
from memorability.audio.copies import copy_groups, fingerprint
from memorability.audio.decode import audio_files, decode
from memorability.audio.format import RATE
from memorability.core.downloads.assets import fetch, released_clip
from memorability.study.manifest import read_manifest

FORMS = {
    "a.mp3": "-ar 44100 -b:a 96k",
    "a.m4a": "-b:a 64k",
    "a.opus": "-b:a 48k",
    "remaster.wav": "-af bass=g=5,treble=g=-4,equalizer=f=1000:g=3:t=o:w=1,acompressor",
}
LEAD_S = 0.137
# The seconds of the original, and of the copy, that are compared.
PARTS = {"whole": [(0, 5), (-LEAD_S, 5)], "half": [(0, 3.3), (1.65, 5)], "0.5 s": [(1, 1.5)] * 2}


def peaks(samples, start_s=0, end_s=3600):
    return fingerprint(samples[round(start_s * RATE) : round(end_s * RATE)], rate=RATE)


def report(work, originals, copies, sources):
    groups = np.array(copy_groups([*originals, *copies]))
    kept, found = np.split(groups, [len(originals)])
    wrong = len(originals) - len(set(kept)) + np.sum(np.isin(found, kept) & (found != sources))
    print(f"{work}: {np.mean(found == sources):.1%} of {len(copies)} found, {wrong} wrongly joined")


def forms(clips):
    lead = round(LEAD_S * RATE)
    joined = np.concatenate([np.pad(clip, (lead, 6 * RATE - lead - len(clip))) for clip in clips])
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(f"{folder}/in.wav", joined / 2, RATE)
        for name, options in FORMS.items():
            command = f"ffmpeg -v error -i in.wav {options} {name}"
            subprocess.run(command.split(), cwd=folder, check=True)
            changed = decode(Path(folder, name), rate=RATE)[: len(joined)].reshape(len(clips), -1)
            for part, (first, second) in PARTS.items():
                originals = [peaks(clip, *first) for clip in clips]
                copies = [peaks(clip, *np.add(second, LEAD_S)) for clip in changed]
                report(f"{name}, {part}", originals, copies, range(len(clips)))


def excerpts(folder):
    rng, tracks, parts = np.random.default_rng(0), [], []
    for path in audio_files(folder):
        samples = decode(path, rate=RATE)
        tracks.append(peaks(samples))
        parts += [peaks(samples, at, at + 5) for at in rng.uniform(0, len(samples) / RATE - 5, 10)]
    report(f"5 s of {len(tracks)} tracks", tracks, parts, np.arange(len(parts)) // 10)


def scale(clips):
    """Real fingerprints at other pitches and tempos stand in for a large collection."""
    rng, real = np.random.default_rng(0), [peaks(clip) for clip in clips]
    for count in 5_000, 50_000:
        factors = rng.uniform(0.7, 1.3, (count, 2))
        many = [(real[at % len(real)] * factors[at]).astype(np.int32) for at in range(count)]
        started = time.process_time()
        copy_groups(many)
        print(f"{count} clips: {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    entries = read_manifest(ROOT / "data/ytmm/clips.csv")
    files = [fetch(released_clip(entry.clip_id, entry.clip_sha256)) for entry in entries]
    released = [decode(file, rate=RATE) for file in files]
    forms(released)
    scale(released)
    for name in sys.argv[1:]:
        excerpts(Path(name))
