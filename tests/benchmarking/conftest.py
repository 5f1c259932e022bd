import sys

import pytest


@pytest.fixture(autouse=True)
def _own_folder(tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        patch.setattr(sys, "path", [*sys.path])
        yield
