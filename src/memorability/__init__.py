"""Measure, predict and explain what makes a piece of music stick."""

import importlib
from typing import TYPE_CHECKING, Any

from memorability.core.platforms import require_supported

if TYPE_CHECKING:
    from memorability.scoring.api import predict
    from memorability.scoring.comparing.api import compare
    from memorability.scoring.evaluating.api import evaluate

__all__ = ["compare", "evaluate", "predict"]
_PACKAGES = {"compare": "scoring.comparing", "evaluate": "scoring.evaluating", "predict": "scoring"}

require_supported()


def __getattr__(name: str) -> Any:
    # Every command and job imports this package, and most of them never need torch.
    if name in _PACKAGES:
        return getattr(importlib.import_module(f"memorability.{_PACKAGES[name]}.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
