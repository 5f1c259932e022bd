"""What is unsupported is refused at once, or gives way to what works."""

import os
import shutil
import subprocess
import sys

import pytest
import torch
from needs import need

from memorability.core.platforms import require_supported
from memorability.errors import AssetError
from memorability.features.networks import device
from memorability.features.parts.stems import spleeter_setup


@pytest.fixture
def pretend(monkeypatch):
    def system(name, machine, python="3.12"):
        monkeypatch.setattr("platform.system", lambda: name)
        monkeypatch.setattr("platform.machine", lambda: machine)
        monkeypatch.setattr("platform.python_version_tuple", lambda: (*python.split("."), "0"))

    return system


@pytest.mark.parametrize(
    ("system", "way_out"),
    [
        (("Windows", "AMD64"), "WSL 2"),
        (("Darwin", "x86_64"), "Intel Mac"),
        (("Linux", "armv7l"), "64-bit"),
        *((("Linux", "x86_64", python), "make PYTHON=") for python in ("3.10", "3.14", "3.15")),
    ],
)
def test_an_unsupported_system_is_told_the_way_out(pretend, system, way_out):
    pretend(*system)
    with pytest.raises(SystemExit, match=way_out):
        require_supported()


@pytest.mark.parametrize("system", [("Darwin", "arm64"), ("Linux", "aarch64")])
def test_spleeter_alone_is_refused_on_arm(pretend, system):
    pretend(*system)
    require_supported()
    with pytest.raises(AssetError, match="only on Linux with an x86-64"):
        spleeter_setup.ensure_environment()


def test_make_neither_makes_nor_keeps_an_environment_of_the_wrong_python(root, tmp_path):
    def make(*arguments):
        command = ["make", "platform", *arguments]
        variables = {"PATH": os.environ["PATH"]}
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    need(program="make")
    shutil.copy(root / "Makefile", tmp_path)
    (tmp_path / "src").symlink_to(root / "src")
    (tmp_path / "old").write_text("#!/bin/sh\necho unsupported >&2\nexit 1\n")
    (tmp_path / "old").chmod(0o755)
    assert "unsupported" in make("install", "PYTHON=./old").stderr
    assert not (tmp_path / ".venv").exists()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    assert make().returncode == make(f"PYTHON={sys.executable}").returncode == 0
    assert "rm -r .venv" in make("PYTHON=./old").stderr
    (tmp_path / ".venv/bin/python").unlink()
    (tmp_path / ".venv/bin/python").symlink_to(tmp_path / "old")
    assert "rm -r .venv" in make().stderr


def test_a_gpu_that_torch_has_no_kernels_for_gives_way_to_the_cpu(monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise torch.AcceleratorError("CUDA error: no kernel image is available\nFor debugging")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(device, "_gpu_works", device._gpu_works.__wrapped__)
    assert device.best_device().type == "cpu"
    assert "no kernel image" in caplog.text
