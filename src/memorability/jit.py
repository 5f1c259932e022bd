"""Keep parallel jobs from corrupting numba's cache, which they do if they fill it at once."""

from functools import cache

from filelock import FileLock
from numba.core import event

from memorability.data.assets import cache_folder


class _Turns(event.Listener):
    def __init__(self) -> None:
        cache_folder().mkdir(parents=True, exist_ok=True)
        self.lock = FileLock(cache_folder() / "numba.lock")

    def on_start(self, _: event.Event) -> None:
        self.lock.acquire(poll_interval=0.005)

    def on_end(self, _: event.Event) -> None:
        self.lock.release()


@cache
def compile_in_turns() -> None:
    """Make numba's compiler lock, which guards its cache, hold across processes too."""
    event.register("numba:compiler_lock", _Turns())
