"""Run one job of the workflow: call its stage, keep its log, and sign what it wrote."""

import gc
import importlib
import os
import subprocess
import sys
from collections import UserDict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import validate_call

from memorability.core import checksums, receipts
from memorability.core.receipts import CLIP_LIST, Recipe
from memorability.errors import MemorabilityError

# One thread a job: sums then run in one order, so the core count cannot change a byte.
_THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "NUMBA")


class Settings(UserDict):
    """A stage's arguments. Snakemake compares only plain values, and leaves these to receipts."""


def receipt_of(
    params: Mapping[str, Any], inputs: Sequence[str], outputs: Sequence[str]
) -> tuple[Path, Recipe, list[str]] | None:
    """A job's receipt, its recipe and what it covers. A step towards another's result has none.

    A tracked result states its `recipe`, and its last output is the receipt. Any other is decided
    by its `code`, settings and inputs.
    """
    if "recipe" in params:
        return Path(outputs[-1]), params["recipe"], list(outputs[:-1])
    if "code" not in params:
        return None
    # Rules name the list of clips only to wait for it. What they read of it is in their settings.
    files = [path for path in inputs if path != CLIP_LIST]
    settings = {"code": params["code"], "settings": dict(params["settings"])}
    recipe = Recipe(settings, files=files, may_be_absent=files)
    return receipts.FOLDER / f"{outputs[0]}.json", recipe, list(outputs)


def run_job(job: Any) -> None:
    """`job` is the `snakemake` object of a script. Its parameter `stage` names the function."""
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES})
    os.environ["LOKY_MAX_CPU_COUNT"] = str(job.params.get("workers", 1))
    tee = subprocess.Popen(["tee", job.log[0]], stdin=subprocess.PIPE, stdout=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(tee.stdin.fileno(), stream.fileno())  # type: ignore[union-attr]
    try:
        checksums.recall()
        files = dict(job.input.items()) | dict(job.output.items())
        if signing := receipt_of(dict(job.params.items()), job.input, job.output):
            receipt, recipe, made = signing
            state = recipe.state()
            files.pop("receipt", None)
        validate_call(_stage(job.params.stage))(**files, **job.params.get("settings", {}))
        if signing:
            receipts.sign(receipt, state, made)
        checksums.remember()
    except (MemorabilityError, OSError) as error:
        sys.exit(f"error: {error}")
    gc.freeze()  # Python need seek no garbage on the way out


def _stage(name: str) -> Any:
    """Importing makes little garbage, and Python would spend a third of the time seeking it."""
    module, _, function = name.rpartition(".")
    gc.disable()
    found = importlib.import_module(
        module if module.startswith("measurements.") else f"memorability.stages.{module}"
    )
    gc.freeze()
    gc.enable()
    return getattr(found, function)
