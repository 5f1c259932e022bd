"""Earlier releases, from git, for the tests of upgrades and for the benchmarks."""

import re
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path

# The release that first wrote each format of a project.
RELEASES = {1: "2d4bb22", 2: "8ab53ed"}


def unpack(commit, folder, *paths):
    command = ["git", "archive", commit, *paths]
    packed = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, check=True)
    with tarfile.open(fileobj=BytesIO(packed.stdout)) as archive:
        archive.extractall(folder, filter="data")
    # They were written for PyAV 18, and this environment has a later one.
    for file in folder.glob("src/memorability/audio/*.py"):
        text = file.read_text().replace('"r", kind, options,', '"r", format=kind, options=options,')
        file.write_text(re.sub(r',\s*metadata_errors="\w+"', "", text))
    return folder
