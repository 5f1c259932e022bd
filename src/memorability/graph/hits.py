"""The stages of the Hit Song Science experiment."""

from memorability.graph.stage import Stage
from memorability.params.study import Params


def hits_stages(params: Params) -> list[Stage]:
    return []
