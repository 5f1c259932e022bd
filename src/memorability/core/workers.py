"""Share tasks between threads, or processes that end with the job however it dies."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import joblib
from joblib import Parallel, delayed

from memorability.core.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_processes(
    task: Callable[[Item], Result], items: Sequence[Item], label: str, *, at_most: int
) -> list[Result]:
    """The task's result for each item. With one worker or one item, no process is started."""
    parallel = Parallel(
        min(at_most, len(items)),
        return_as="generator",
        max_nbytes=None,  # shared memory would outlive a killed run
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    finished = parallel(map(delayed(task), items))
    return [result for _, result in zip(progress(items, label), finished, strict=True)]


def _end_with(parent: int) -> None:
    """An orphan would hold its job's log open, and the workflow would wait for it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def in_threads(
    task: Callable[[Item], Result], items: Sequence[Item], label: str, *, at_most: int = 64
) -> list[Result]:
    """The task's result for each item. LOKY_MAX_CPU_COUNT limits the cores."""
    if (count := min(joblib.cpu_count(), at_most)) < 2:
        return [task(one) for one in progress(items, label)]
    pool = ThreadPoolExecutor(count)
    try:
        return [job.result() for job in progress([pool.submit(task, one) for one in items], label)]
    finally:
        pool.shutdown(cancel_futures=True)
