"""Skip a test that lacks an optional package or program, except where skips are forbidden."""

import os
import shutil
from importlib.util import find_spec

import pytest


def need(*, package, program=None):
    if find_spec(package) is None or (program and not shutil.which(program)):
        stop = pytest.fail if os.environ.get("MEMORABILITY_NO_SKIPS") else pytest.skip
        stop(f"it needs {package} of the paper extra" + (f", and {program}" if program else ""))
