"""Run one job of the workflow: call its stage, keep its log, and sign what it wrote."""

import gc
import importlib
import os
import subprocess
import sys
from typing import Any

from pydantic import validate_call

from memorability.core import checksums, receipts
from memorability.errors import MemorabilityError

# One thread a job: sums then run in one order, so the core count cannot change a byte.
_THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "NUMBA")


def run_job(job: Any) -> None:
    """`job` is the `snakemake` object of a script. Its parameter `stage` names the function."""
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES})
    os.environ["LOKY_MAX_CPU_COUNT"] = str(job.params.get("workers", 1))
    # Importing torch makes little garbage, and Python would spend a third of the time seeking it.
    gc.set_threshold(20_000)
    tee = subprocess.Popen(["tee", job.log[0]], stdin=subprocess.PIPE, stdout=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(tee.stdin.fileno(), stream.fileno())  # type: ignore[union-attr]
    try:
        checksums.recall()
        inputs = checksums.checksums(job.input)
        module, _, function = job.params.stage.rpartition(".")
        stage = getattr(importlib.import_module(f"memorability.stages.{module}"), function)
        typed = validate_call(stage)
        typed(**dict(job.input.items()), **dict(job.output.items()), **job.params.settings)
        # A rule with no digest of its code belongs to a tracked result, which signs its recipe.
        if job.params.get("code"):
            receipts.sign_each(inputs, [job.params.code, job.params.settings], job.output)
        checksums.remember()
    except (MemorabilityError, OSError) as error:
        sys.exit(f"error: {error}")
    gc.freeze()  # nor need it seek any on the way out
