"""What all rules share: the plan, and the helpers that turn a stage into a rule's parts."""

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
STEP = f"{shlex.quote(sys.executable)} -m memorability.stages"
TO_LOG = "2>&1 | tee {log:q}"
RUN_STAGE = f"{STEP} stage {{params.stage:q}} {TO_LOG}"
lock = FileLock("work/lock")


wildcard_constraints:
    markers=r"work/markers/\w+",
    part=r"\d+of\d+",
    parts=r"\d+",


def outputs(stage):
    return [*stage.outputs, stage.receipt]


def inputs(stage):
    """A stale stage also asks for a new marker, which forces it. A current one ignores times."""
    made = {path for other in plan.stages.values() for path in other.outputs}
    files = [path for path in stage.inputs if path in made or not stage.tracked_receipt]
    if stage.name not in plan.stale or not workflow.is_main_process:
        return ancient(files)
    return [*files, f"{MARKERS}/{'fetched' if stage.assets else 'stale'}/{stage.name}"]


def runnable(group):
    """A current, tracked stage gets no rule, so that nothing can ask for its audio or assets."""
    return [
        stage
        for stage in plan.group(group)
        if stage.name in plan.stale or not stage.tracked_receipt
    ]


def receipts(*groups):
    return [stage.receipt for group in groups for stage in plan.group(group)]


def count_parts():
    """Each job loads its models once, so a local run takes no more jobs than there are cores."""
    if workflow.non_local_exec:
        return math.ceil(len(plan.entries) / CLIPS_A_CLUSTER_JOB)
    return min(workflow.cores, os.cpu_count() or 1, len(plan.entries))


onstart:
    Path("work").mkdir(exist_ok=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        sys.exit("error: another run is working in this folder")
    shutil.rmtree("work/markers", ignore_errors=True)


rule stale:
    localrule: True
    output:
        touch("{markers}/stale/{stage}"),


rule fetch:
    localrule: True
    output:
        touch("{markers}/fetched/{stage}"),
    log:
        "{markers}/logs/fetch/{stage}.log",
    shell:
        f"{STEP} fetch {{wildcards.stage:q}} {TO_LOG}"
