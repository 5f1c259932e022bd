"""Bring a project of format 1, which held a copy of the rules, to the present format."""

import shutil
from pathlib import Path

from memorability.core.checksums import checksum
from memorability.core.files import read_json, replacing, sha256
from memorability.projects.create import workflow_files
from memorability.resources import project_file
from memorability.study.params.load import PARAMS, REMOVE, load_params, update_params
from memorability.study.params.study import FORMAT

SAVED = Path("format-1-rules")


def upgrade() -> list[str]:
    """Upgrade the project in this folder if it is older. Returns what its user should know."""
    params = load_params()
    if params.format == FORMAT or project_file("params.yaml").samefile(PARAMS):
        return []
    released = read_json(Path(__file__).with_name("format1.json"))
    current = workflow_files()
    # A file that is already the present one was written by an upgrade that was interrupted.
    old = [
        path
        for path in map(Path, released["workflow"])
        if path.is_file() and path.read_bytes() != current.get(path)
    ]
    for path in old:
        if sha256(path) != released["workflow"][path.as_posix()]:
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
    _renew_shipped_results(released["results"])
    for name in ("work/receipts", "work/markers"):
        shutil.rmtree(name, ignore_errors=True)
    # Each feature table now records its own blocks.
    gone = [f"models.{name}.blocks" for name, one in params.models.items() if one.kind == "gp"]
    update_params(PARAMS, {"format": FORMAT} | dict.fromkeys(gone, REMOVE))
    notes = [f"This project now has format {FORMAT}, and loads the installed workflow."]
    if edited := [path for path in released["workflow"] if (SAVED / path).is_file()]:
        notes.append(
            f"You had changed {', '.join(edited)}. Your versions are saved in {SAVED}/, "
            "and are no longer used. Rules of your own go at the end of the Snakefile."
        )
    return notes


def _renew_shipped_results(released: dict[str, str]) -> None:
    """A copy of YTMM runs without audio, so it takes the tracked results that ship today."""
    for folder in filter(Path.is_dir, {Path(path).parent for path in released}):
        receipts = [path for path in released if Path(path).parent == folder]
        if all(
            checksum(Path(path)) in (released[path], checksum(project_file(path)))
            for path in receipts
        ):
            shutil.copytree(project_file(str(folder)), folder, dirs_exist_ok=True)
