"""librosa and numba's `njit`, made safe for parallel jobs. The package imports both from here.

Two processes that compile at once can leave a cache that crashes every later one (numba issue
10128). So ours take turns, and keep their cache apart from other programs, which do not.
"""

import librosa
from filelock import FileLock
from numba import njit
from numba.core import config, event

from memorability.core.downloads.assets import cache_folder

__all__ = ["librosa", "njit"]

_FOLDER = cache_folder() / "numba"


class _Turns(event.Listener):
    """Makes numba's compiler lock, which guards its cache, hold across processes."""

    def __init__(self) -> None:
        self.lock = FileLock(_FOLDER.with_suffix(".lock"))

    def on_start(self, _: event.Event) -> None:
        self.lock.acquire(poll_interval=0.02)

    def on_end(self, _: event.Event) -> None:
        self.lock.release()


# librosa loads its parts on first use, so nothing of it has been compiled yet.
config.CACHE_DIR = str(_FOLDER)  # type: ignore[attr-defined]
event.register("numba:compiler_lock", _Turns())
