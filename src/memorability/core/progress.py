"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
_LOG_EVERY_S = 15


def progress(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Yield the items. Work that ends within moments prints nothing."""
    if sys.stderr.isatty():
        yield from tqdm(items, desc=label, delay=1, leave=False)
        return
    started = reported = time.monotonic()
    for done, item in enumerate(items):
        if (now := time.monotonic()) - reported > _LOG_EVERY_S:
            line = tqdm.format_meter(done, len(items), now - started, ncols=0, prefix=label)
            print(line, file=sys.stderr, flush=True)
            reported = now
        yield item
