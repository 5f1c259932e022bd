"""numba's cache, which parallel processes can corrupt so that every later one crashes."""

import os
import subprocess
import sys

TRACK_BEATS = """
import sys
import numpy as np
from memorability.jit import librosa
from memorability.jit import njit

# Compiled names hold a count of the functions made before, and unlike counts cause the crash.
for _ in range(int(sys.argv[1])):
    njit(lambda: 0)
onsets = (np.arange(900) % 43 == 0).astype(np.float32)
print(round(librosa.beat.beat_track(onset_envelope=onsets, hop_length=256)[0].item()))
"""


def test_eight_jobs_fill_an_empty_cache_that_no_other_program_shares(tmp_path):
    variables = {"XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "theirs")}

    def start(count):
        line = [sys.executable, "-c", TRACK_BEATS, str(count)]
        return subprocess.Popen(line, env=os.environ | variables, stdout=subprocess.PIPE, text=True)

    together = [start(count) for count in range(8)]
    tempos = [job.communicate()[0] for job in together] + [start(0).communicate()[0]]
    assert tempos == ["120\n"] * 9
    assert list((tmp_path / "memorability/numba").rglob("*beat*.nbc"))
    assert not (tmp_path / "theirs").exists()
