"""Time work in a process pool, or as a command in a throwaway project."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
CORES = os.cpu_count() or 1


def timed(work, *arguments, **options):
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


@contextlib.contextmanager
def pool(initializer=None):
    """Fresh processes with one thread each, as the workflow's jobs are."""
    names = [f"{library}_NUM_THREADS" for library in ("OMP", "MKL", "OPENBLAS")]
    before = dict(os.environ)
    os.environ.update(dict.fromkeys(names, "1"))
    with multiprocessing.get_context("spawn").Pool(CORES, initializer) as workers:
        os.environ.clear()
        os.environ.update(before)
        yield workers


def command(folder, *words):
    """Seconds for a `memorability` command, from a cold process."""
    line = [Path(sys.executable).with_name("memorability"), *words]
    seconds, done = timed(subprocess.run, line, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return seconds


@contextlib.contextmanager
def ytmm_project():
    """What a fresh clone has: the tracked features, and no results that are made from them."""
    with tempfile.TemporaryDirectory() as folder:
        command(folder, "init", ".")
        yield Path(folder)


def check(work, error, tolerance):
    print(f"{work}: the two sides differ by {error:.2g}, of {tolerance:g} allowed", file=sys.stderr)
    if not error <= tolerance:
        sys.exit(f"{work}: the two sides disagree")


def relative_error(ours, theirs):
    """The largest difference, in units of its feature's SD."""
    return float((np.abs(ours - theirs) / (theirs.std(axis=0) + 1e-3)).max())
