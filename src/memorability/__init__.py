"""Measure, predict and explain what makes a piece of music stick."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memorability.scoring.api import predict

__all__ = ["predict"]


def __getattr__(name: str) -> Any:
    # Every command and job imports this package, and most of them never need torch.
    if name == "predict":
        from memorability.scoring.api import predict

        return predict
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
