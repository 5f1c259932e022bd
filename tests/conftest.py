import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def _folder(variable):
    """Third-party files may be absent on a user's machine, but never in CI."""
    folder = os.environ.get(variable)
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    stop = pytest.fail if os.environ.get("MEMORABILITY_NO_SKIPS") else pytest.skip
    return stop(f"{variable} names no folder")


@pytest.fixture(scope="session")
def assets():
    return _folder("MEMORABILITY_ASSETS")


@pytest.fixture(scope="session")
def testdata():
    return _folder("MEMORABILITY_TESTDATA")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]
