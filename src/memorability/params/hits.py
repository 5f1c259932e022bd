"""The `hits` section."""

from memorability.params.base import Section


class HitsParams(Section):
    pass
