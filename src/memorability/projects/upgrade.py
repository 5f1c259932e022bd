"""Bring an earlier release's project up to date. One of format 1 held a copy of the rules."""

import shutil
from pathlib import Path

from memorability.core import receipts
from memorability.core.checksums import checksum
from memorability.core.files import read_json, replacing, sha256
from memorability.projects.create import set_up_git, workflow_files
from memorability.resources import project_file
from memorability.study.params.load import PARAMS, REMOVE, load_params, update_params
from memorability.study.params.study import FORMAT

SAVED = Path("format-1-rules")
# The checksums of files that earlier releases put into projects.
_RELEASED = Path(__file__).with_name("released.json")


def upgrade() -> list[str]:
    """Upgrade the project in this folder if it is older. Returns what its user should know."""
    params = load_params()
    if project_file("params.yaml").samefile(PARAMS):
        return []
    set_up_git(Path())
    renew_shipped_results()
    if params.format == FORMAT:
        return []
    released = read_json(_RELEASED)["format 1 workflow"]
    current = workflow_files()
    # A file that is already the present one was written by an upgrade that was interrupted.
    old = [
        path
        for path in map(Path, released)
        if path.is_file() and path.read_bytes() != current.get(path)
    ]
    for path in old:
        if sha256(path) != released[path.as_posix()]:
            (SAVED / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, SAVED / path)
    for path, content in current.items():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    for path in set(old) - current.keys():
        path.unlink()
    for folder in sorted([Path("workflow"), *Path("workflow").rglob("*/")], reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
    for name in ("work/receipts", "work/markers"):
        shutil.rmtree(name, ignore_errors=True)
    # Each feature table now records its own blocks.
    gone = [f"models.{name}.blocks" for name, one in params.models.items() if one.kind == "gp"]
    update_params(PARAMS, {"format": FORMAT} | dict.fromkeys(gone, REMOVE))
    notes = [f"This project now has format {FORMAT}, and loads the installed workflow."]
    if edited := [path for path in released if (SAVED / path).is_file()]:
        notes.append(
            f"You had changed {', '.join(edited)}. Your versions are saved in {SAVED}/, "
            "and are no longer used. Rules of your own go at the end of the Snakefile."
        )
    return notes


def renew_shipped_results() -> None:
    """A copy of YTMM runs without audio, so it swaps a release's tracked results for today's."""
    released = read_json(_RELEASED)["receipts"]
    for folder in {Path(path).parent for path in released}:
        old = [one for one in folder.glob("*.receipt.json") if _is_as_released(one, released)]
        for receipt in project_file(str(folder)).glob("*.receipt.json") if old else ():
            if (ours := folder / receipt.name) in old or not ours.exists():
                # The receipt goes last, so an interrupted swap is made again.
                for path in [*receipts.outputs(receipt), str(ours)]:
                    if ours in old or not Path(path).exists():
                        with replacing(Path(path)) as scratch:
                            shutil.copyfile(project_file(path), scratch)


def _is_as_released(receipt: Path, released: dict[str, list[str]]) -> bool:
    return checksum(receipt) in released.get(receipt.as_posix(), []) and all(
        checksum(Path(path)) in (signed, checksum(project_file(path)))
        for path, signed in read_json(receipt)["outputs"].items()
    )
