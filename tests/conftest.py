import os
import shutil
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

# Idle threads of torch and BLAS would spin, on a core that the other worker needs.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_THREAD_TIMEOUT="4")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def _process_state():
    torch, matplotlib = sys.modules.get("torch"), sys.modules.get("matplotlib")
    state = {"denormal numbers": sys.float_info.min / 2 > 0, "folder": Path.cwd()}
    if torch:
        state["gradients"] = torch.is_grad_enabled()
        state["cuDNN"] = torch.backends.cudnn.conv.fp32_precision
    if matplotlib:
        state["plot style"] = {**matplotlib.rcParams.find_all("^(?!backend)")}
    return state


@pytest.fixture(autouse=True)
def _leaves_the_process_as_it_was():
    """A leak would fail some later test, and only in some orders."""
    before = _process_state()
    yield
    after = _process_state()
    assert [name for name in before if before[name] != after[name]] == []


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
def built_once(tmp_path_factory):
    """Build a folder once for all of a run's workers. Tests copy it before they change it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, build):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                shutil.rmtree(base / name, ignore_errors=True)
                build(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return folder


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]
