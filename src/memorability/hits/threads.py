"""Share independent tasks between cores. Their results do not depend on how many there are."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import joblib

from memorability.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    task: Callable[[Item], Result], items: Sequence[Item], label: str, *, at_most: int = 64
) -> list[Result]:
    """The task's result for each item. LOKY_MAX_CPU_COUNT limits the cores."""
    pool = ThreadPoolExecutor(max(1, min(joblib.cpu_count(), at_most)))
    try:
        return [job.result() for job in progress([pool.submit(task, one) for one in items], label)]
    finally:
        pool.shutdown(cancel_futures=True)
