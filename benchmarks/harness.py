"""Time work in this process, in a process pool, or as a command in a throwaway project."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

from tests.releases import RELEASES, unpack

ROOT = Path(__file__).parents[1]
# The commit that today's code is compared with.
RELEASE = RELEASES[2]
CORES = 2
# A child's peak memory starts at its parent's, so a small process starts each command.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class BenchmarkError(Exception):
    pass


class Row(NamedTuple):
    """Costs are as `timed` or `command` gives them. `against` names the baseline."""

    work: str
    ours: np.ndarray
    against: str = ""
    baseline: np.ndarray | None = None


def timed(work, *arguments, **options):
    """Seconds by the clock and of CPU, which counts children that have ended; and the result."""

    def now():
        return np.array([time.perf_counter(), sum(os.times()[:4])])

    started = now()
    result = work(*arguments, **options)
    return now() - started, result


def in_pool(work, items):
    """In fresh processes with one thread each, as the workflow's jobs are."""
    threads = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}
    with (
        mock.patch.dict(os.environ, threads),
        multiprocessing.get_context("spawn").Pool(CORES) as workers,
    ):
        return workers.map(work, items, 1)


def _peak_mb(line, **options):
    """Run a command, and give the peak memory of its largest process."""
    run = subprocess.run([sys.executable, "-c", _LAUNCHER, *line], capture_output=True, **options)
    if run.returncode:
        raise BenchmarkError(run.stderr.decode()[-3000:])
    return int(run.stdout) / (1e6 if sys.platform == "darwin" else 1e3)


def command(folder, *words, code=ROOT, **variables):
    """The times and memory of a `memorability` command in a cold process, from a checkout."""
    line = [Path(sys.executable).with_name("memorability"), *words]
    environment = os.environ | variables | {"PYTHONPATH": str(code / "src")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    return np.append(*timed(_peak_mb, line, cwd=folder, env=environment))


def against_release(work, measure):
    """A row from `measure`, which takes a checkout."""
    with release() as old:
        return Row(work, measure(ROOT), f"commit {RELEASE}", measure(old))


def run(folder, *targets, code=ROOT):
    return command(folder, "run", "--cores", str(CORES), *targets, code=code)


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextlib.contextmanager
def ytmm_project(code=ROOT):
    """What a fresh clone has: the tracked features, and no results that are made from them."""
    with scratch() as folder:
        command(folder, "init", ".", code=code)
        yield folder


@contextlib.contextmanager
def release():
    """A checkout of `RELEASE`, to run with today's libraries."""
    with scratch() as folder:
        yield unpack(RELEASE, folder)


def check(work, error, tolerance):
    print(f"{work}: the two sides differ by {error:.2g}, of {tolerance:g} allowed", file=sys.stderr)
    if not error <= tolerance:
        raise BenchmarkError(f"the two sides disagree on {work}")
