"""Measure, predict and explain what makes a piece of music stick."""

import importlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memorability.core.platforms import require_supported

if TYPE_CHECKING:
    from memorability.scoring.api import predict
    from memorability.scoring.comparing.verdict import Comparison
    from memorability.scoring.evaluating.api import evaluate
    from memorability.scoring.model_file import AnyPath

__all__ = ["compare", "evaluate", "predict"]
_PACKAGES = {"evaluate": "scoring.evaluating", "predict": "scoring"}

require_supported()


def compare(
    files: "AnyPath | Iterable[AnyPath]", *, listeners: "AnyPath | None" = None, **options: Any
) -> "Comparison":
    """Rank audio files, and those in folders, by `target`: recognition, if the model has it.

    `listeners` is the folder of a listener test, whose verdict then comes first. `out` names an
    HTML page to write, with any `title`, `client` and `notes`, and `teasers` a folder for each
    track's teasers. `names` maps files to what they are called. `model`, `encoder`, `trust_code`
    and `on_error` are as in `predict`.
    """
    from memorability.scoring.comparing import api

    if listeners is not None:
        from memorability.game.listener_test import read_test

        options["read_test"] = partial(read_test, Path(listeners))
    return api.compare(files, **options)


def __getattr__(name: str) -> Any:
    # Every command and job imports this package, and most of them never need torch.
    if name in _PACKAGES:
        return getattr(importlib.import_module(f"memorability.{_PACKAGES[name]}.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
