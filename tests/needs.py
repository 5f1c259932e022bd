"""Skip a test that lacks an optional package or program, except where skips are forbidden."""

import os
import shutil
from importlib.util import find_spec

import pytest


def need(*, package=None, program=None):
    if (package and find_spec(package) is None) or (program and not shutil.which(program)):
        stop = pytest.fail if os.environ.get("MEMORABILITY_NO_SKIPS") else pytest.skip
        stop(f"it needs {' and '.join(filter(None, [package, program]))}")
