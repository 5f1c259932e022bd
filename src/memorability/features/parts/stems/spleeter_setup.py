"""Spleeter's environment and model, each built once in the download cache."""

import platform
import re
import shutil
import subprocess
import sys
import tarfile
import uuid
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from memorability.core.downloads.assets import cache_folder, fetch, registry
from memorability.core.files import sha256
from memorability.errors import AssetError
from memorability.resources import project_file
from memorability.study.params.features import HandcraftedOptions

ARCHIVE = "spleeter/4stems.tar.gz"
# The four networks' float32 variables. No whole checkpoint can be smaller.
WEIGHT_BYTES = 157_000_000


def require_platform() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise AssetError(
            "Spleeter's pinned TensorFlow runs only on Linux with an x86-64 processor. Run this on "
            "such a machine, or name no spleeter in params.yaml: see docs/paper-preset.md"
        )


def ensure_environment() -> Path:
    """The Python program of an environment that holds the pinned Spleeter."""
    require_platform()
    pins = project_file("workflow/envs/spleeter.txt")
    folder = cache_folder() / "spleeter" / f"environment-{sha256(pins)[:12]}"
    python = Path("bin/python")

    def install(scratch: Path) -> None:
        base = sys.executable if sys.version_info[:2] == (3, 11) else shutil.which("python3.11")
        if not base:
            raise AssetError("Spleeter needs Python 3.11: install it, with python3.11 on the PATH")
        print(f"Installing Spleeter (2 GB, once) in {folder}", file=sys.stderr, flush=True)
        _run(base, "-I", "-m", "venv", scratch)
        pip = ["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-compile"]
        _run(scratch / python, *pip, "--no-deps", "--only-binary=:all:", "--requirement", pins)

    # The program is a link, which dangles once the Python that made it has been removed.
    return _built_once(folder, install, proof=python) / python


def model_folder(options: HandcraftedOptions) -> Path:
    """A checked folder with the four-stem model: the user's, or the unpacked archive."""
    require_platform()
    if options.spleeter_model:
        folder = Path(options.spleeter_model).absolute()
    else:
        name = f"4stems-{str(registry()[ARCHIVE].sha256)[:12]}"
        folder = _built_once(cache_folder() / "spleeter" / name, _unpack, proof=Path("checkpoint"))
    checkpoint(folder)
    return folder


def checkpoint(folder: Path) -> Path:
    """What the names of the folder's checkpoint files start with, as TensorFlow wants it."""
    try:
        state = (folder / "checkpoint").read_text(encoding="utf-8")
        named = re.search(r'^model_checkpoint_path: "(?:.*[/\\])?(.+)"', state, re.MULTILINE)
        if named and (folder / f"{named[1]}.index").stat().st_size:
            shards = (file for file in folder.iterdir() if file.name.startswith(f"{named[1]}.data"))
            if sum(file.stat().st_size for file in shards) >= WEIGHT_BYTES:
                return folder / named[1]
    except (OSError, UnicodeError) as error:
        raise bad_model(folder) from error
    raise bad_model(folder)


def bad_model(folder: Path) -> AssetError:
    return AssetError(
        f"{folder} holds no whole four-stem Spleeter model: a file is missing or damaged. "
        f"Get {registry()[ARCHIVE].url} and unpack it there."
    )


def _unpack(scratch: Path) -> None:
    scratch.mkdir()
    # Only plain files, by their bare names: tarfile's own filter is missing before Python 3.11.4.
    with tarfile.open(fetch(ARCHIVE)) as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                (scratch / Path(member.name).name).write_bytes(content.read())


def _built_once(folder: Path, build: Callable[[Path], None], *, proof: Path) -> Path:
    """Build a folder under another name and rename it, so that a half-built one is never seen."""
    if (folder / proof).exists():
        return folder
    with FileLock(f"{folder}.lock"):
        if not (folder / proof).exists():
            for left_over in [folder, *folder.parent.glob(f"{folder.name}.partial-*")]:
                shutil.rmtree(left_over, ignore_errors=True)
            # A name of its own, since the installer of a killed job may still be writing.
            scratch = Path(f"{folder}.partial-{uuid.uuid4().hex}")
            try:
                build(scratch)
                scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return folder


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise AssetError(
            "Spleeter could not be installed. It needs the network and 3 GB of disk. "
            f"The installer said:\n{(done.stdout + done.stderr)[-1500:]}"
        )
