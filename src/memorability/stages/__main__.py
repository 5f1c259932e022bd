"""What the workflow's rules call: `python -m memorability.stages STEP [ARGUMENT...]`."""

import importlib
import os
import sys

from memorability.errors import MemorabilityError
from memorability.graph.plan import Plan

# One thread a job: sums then run in one order, so the core count cannot change a byte.
_THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "NUMBA")
_STEP_MODULES = {
    "fetch": "fetch",
    "fingerprint": "fingerprint",
    "acquire": "acquire",
    "cut": "clips",
    "take_inventory": "clips",
    "shift": "features",
    "extract": "features",
}


def run_stage(plan: Plan, name: str) -> None:
    stage = plan.stages[name]
    recipe = stage.recipe()
    importlib.import_module(f"memorability.{stage.module}").run(plan.params, *stage.arguments)
    stage.sign(recipe)


def main(step: str, *arguments: str) -> None:
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES})
    try:
        plan = Plan()
        if step == "stage":
            for name in arguments:
                run_stage(plan, name)
        else:
            module = importlib.import_module(f"memorability.stages.{_STEP_MODULES[step]}")
            getattr(module, step)(plan, *arguments)
    except (MemorabilityError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
