"""Run Snakemake, and show each stage's progress in place of its lines about every job."""

import re
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

_EVERY_S = 10
# Only these are hidden, so that a warning, an error or a job's own line always gets through.
_ROUTINE = re.compile(
    r"\[\w{3} \w{3} [\d :]+\]$|\d+ of \d+ steps|Execute \d+ jobs|Select jobs|Building DAG|host: "
    r"|Using (shell|workflow specific)|Assuming unrestricted|Provided (cores|resources)"
    r"|Rules claiming|Removing temporary|Waiting for|SNAKEMAKE$|Job stats:|job +count|[-= ]*$"
)


def run_snakemake(arguments: list[str]) -> int:
    """Its own log keeps every line. A dry run or a list goes to standard output, untouched."""
    command = [sys.executable, "-m", "snakemake", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as run:
        # The terminal sends Ctrl-C to Snakemake too, which then cleans up and says so.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: run.terminate())
        for line in by_stage(run.stderr or ()):
            print(line, file=sys.stderr, flush=True)
    return run.returncode


def by_stage(lines: Iterable[str], clock: Callable[[], float] = time.monotonic) -> Iterator[str]:
    """A stage is a rule. Its time left follows from the pace of its finished jobs."""
    planned: dict[str, int] = {}
    started: dict[str, float] = {}
    done: Counter[str] = Counter()
    shown_at, heading = 0.0, ""
    for line in (one.rstrip() for one in lines):
        now = clock()
        if opened := re.fullmatch(r"(?:local)?rule (\w+):|=+|Job stats:", line):
            heading = opened[1] or line
        elif heading == "Job stats:" and (counted := re.fullmatch(r"(\w+) +(\d+)", line)):
            planned[counted[1]] = int(counted[2])
        elif heading and re.match(r"  (  [a-z]+|[A-Z][\w ()]+):", line):
            # A rule with no output only gathers others.
            if line.startswith("    output: ") and heading not in started:
                started[heading] = now
                yield f"{heading}: started"
        elif finished := re.fullmatch(r"Finished jobid: \d+ \(Rule: (\w+)\)", line):
            done[rule := finished[1]] += 1
            spent, left = now - started.get(rule, now), planned.get(rule, 0) - done[rule]
            overall = f"({done.total()} of {planned.get('total')} jobs in all)"
            if rule in started and left <= 0:
                yield f"{rule}: done in {_minutes(spent)} {overall}"
            elif rule in started and now - shown_at >= _EVERY_S:
                shown_at, to_go = now, _minutes(spent / done[rule] * left)
                yield f"{rule}: {done[rule]} of {planned[rule]}, about {to_go} left {overall}"
        elif not _ROUTINE.match(line):
            heading = ""
            yield line


def _minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
