"""The errors that a user can act on. The command line prints them without a traceback."""


class MemorabilityError(Exception):
    """The root of every error that this package raises on purpose."""


class InputError(MemorabilityError):
    """A manifest, table or parameter is wrong. The message names the file, row and cause."""


class AudioError(InputError):
    """Audio cannot be used. The message names the file and the cause."""


class AssetError(MemorabilityError):
    """A data set or checkpoint is missing or damaged. The message says where to get it."""
