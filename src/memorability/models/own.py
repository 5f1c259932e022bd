"""The user's choice of scikit-learn regressor: MODULE:NAME, a class or a function."""

from typing import Any

from memorability.core.own_code import OwnCode
from memorability.errors import InputError


def build(*, regressor: str, **settings: Any) -> Any:
    module, _, name = regressor.rpartition(":")
    if not module:
        raise InputError(
            f"regressor: {regressor} must be MODULE:NAME, such as sklearn.linear_model:RidgeCV"
        )
    code = OwnCode(module)
    with code.running(f"building {regressor}"):
        model = getattr(code.module, name)(**settings)
    if not all(hasattr(model, method) for method in ("fit", "predict", "get_params")):
        raise InputError(
            f"{regressor} gave {type(model).__name__}, which is no scikit-learn regressor"
        )
    return model
