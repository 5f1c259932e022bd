# What all rules share: the plan, and the helpers that turn a stage into a rule's parts.

import math
import os
import shlex
import shutil
import sys
import uuid
from pathlib import Path

from filelock import FileLock, Timeout

from memorability.errors import MemorabilityError
from memorability.graph.plan import Plan

try:
    plan = Plan()
    if workflow.is_main_process:
        plan.check()
except MemorabilityError as error:
    sys.exit(f"error: {error}")

# Markers that only order this run's jobs. No other run can mistake them for finished work.
MARKERS = f"work/markers/{uuid.uuid4().hex[:8]}"
CLIPS_A_CLUSTER_JOB = 120
# glibc would hand each large array back to the system, and fault it in again for the next clip.
KEEP_MEMORY = f"MALLOC_MMAP_THRESHOLD_={2**25} MALLOC_TRIM_THRESHOLD_={2**28}"
STEP = f"{KEEP_MEMORY} {shlex.quote(sys.executable)} -m memorability.stages"
TO_LOG = "2>&1 | tee {log:q}"
RUN_STAGE = f"{STEP} stage {{params.stage:q}} {TO_LOG}"
RUN_ON_CORES = f"LOKY_MAX_CPU_COUNT={{params.cores}} {RUN_STAGE}"
MACHINE_CORES = os.cpu_count() or 1
MOST_THREADS = 8
lock = FileLock("work/lock")


wildcard_constraints:
    markers=r"work/markers/\w+",
    part=r"\d+of\d+",
    parts=r"\d+",


def outputs(stage):
    """A tracked stage's outputs stay in place while it runs, and are restored if it fails."""
    files = [*stage.outputs, stage.receipt]
    return [update(path) for path in files] if stage.tracked_receipt else files


def forcing(stage):
    """A file newer than a stale stage's outputs, which makes Snakemake run it."""
    if stage.name not in plan.stale or not workflow.is_main_process:
        return []
    if Path(stage.receipt).exists():
        os.utime(stage.receipt, (1, 1))  # in case a wrong clock dated the outputs ahead
    Path(MARKERS).mkdir(parents=True, exist_ok=True)
    Path(MARKERS, "now").touch()
    return [f"{MARKERS}/now"]


def inputs(stage):
    """The times of a current stage's inputs are ignored."""
    files = [path for path in stage.inputs if path in plan.outputs or not stage.tracked_receipt]
    if not (force := forcing(stage)):
        return ancient(files)
    fetched = [f"{MARKERS}/fetched/{stage.name}"] if stage.assets else []
    return [*files, *force, *fetched]


def runnable(group):
    """A current, tracked stage gets no rule, so that nothing can ask for its audio or assets."""
    return [
        stage
        for stage in plan.group(group)
        if stage.name in plan.stale or not stage.tracked_receipt
    ]


def rule_name(stage):
    return f"{stage.group}_{stage.name.rpartition('/')[2]}".replace("-", "_")


def receipts(group):
    return [stage.receipt for stage in plan.group(group)]


def claimed_cores(stage):
    """With more --cores than the machine has, a job claims a share, lest it starve the longest."""
    if stage.parallel:
        return MOST_THREADS
    if workflow.non_local_exec or not workflow.is_main_process:
        return 1
    return max(1, (workflow.resource_settings.cores or 1) // MACHINE_CORES)


def usable_cores(stage):
    return lambda wildcards, threads: threads if stage.parallel else 1


def count_parts():
    """Each job loads its models once, so a local run takes no more jobs than there are cores."""
    if workflow.non_local_exec:
        return math.ceil(len(plan.entries) / CLIPS_A_CLUSTER_JOB)
    return min(workflow.cores, MACHINE_CORES, len(plan.entries))


def extracted(name):
    """Markers are this run's own, so a job on a cluster node cannot name them."""
    if not workflow.is_main_process:
        return []
    parts = count_parts()
    return [f"{MARKERS}/extracted/{name}/{index}of{parts}" for index in range(parts)]


def captioned(path):
    file = Path(path)
    if file.suffix not in (".png", ".csv"):
        return path
    return report(
        path,
        caption=f"../report/{file.stem}.rst",
        category=file.parent.name.title(),
        labels={"name": file.stem},
    )


onstart:
    Path("work").mkdir(exist_ok=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        sys.exit("error: another run is working in this folder")
    for folder in Path("work/markers").glob("*"):
        if folder != Path(MARKERS):
            shutil.rmtree(folder, ignore_errors=True)
