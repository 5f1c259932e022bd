"""Refuse a system that the dependencies do not support, before anything else can fail.

`make` runs this file with whichever Python it found, so it keeps to old syntax and imports nothing
from the package.
"""

import platform
import sys

PYTHONS = ("3.11", "3.12", "3.13")
SYSTEMS = (("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64"))


def require_supported() -> None:
    python = ".".join(platform.python_version_tuple()[:2])
    system = (platform.system(), platform.machine())
    if system not in SYSTEMS:
        way_out = {
            "Windows": "Install it under WSL 2, Windows' own Linux.",
            "Darwin": "On Apple silicon, use a Python built for arm64. On an Intel Mac, for which "
            "PyTorch has no build, use a Linux container or virtual machine.",
        }.get(system[0], "Use a Linux container or virtual machine.")
        sys.exit(
            "error: memorability runs on 64-bit Linux and on Macs with Apple silicon, "
            f"and this is {' '.join(system)}. {way_out}"
        )
    if python not in PYTHONS:
        sys.exit(
            f"error: memorability needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and {sys.executable} "
            f"is {python}. Install one of those and run `make PYTHON=python{PYTHONS[0]}`, or use "
            "`conda env create -f environment.yml`."
        )


if __name__ == "__main__":
    require_supported()
