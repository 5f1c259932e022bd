"""Make a project: a folder in which `memorability run`, `snakemake` and `dvc repro` all work."""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ruamel.yaml import YAML

from memorability.core.receipts import RECORD
from memorability.errors import InputError
from memorability.projects.dvc import project_pipeline
from memorability.resources import project_file
from memorability.study.params.load import PARAMS, REMOVE, load_params, read_yaml, update_params

if TYPE_CHECKING:  # it loads FFmpeg, which `memorability run` should not wait for
    from memorability.projects.own import OwnStudy

_SNAKEFILE = b"""# This project runs the installed workflow. Its settings are in params.yaml.
# Rules of your own go at the end.

from memorability.resources import project_file


include: project_file("Snakefile")


# Snakemake takes no default target from an included file.
rule project:
    default_target: True
    input:
        rules.all.input,
"""
_YTMM = ("data/ytmm/**/*", "results/features/**/*", "results/hits/**/*", f"results/{RECORD}")
_WITH_PAPER_ROWS = {"full", "paper"}
_GIT_FILES = {
    ".gitignore": [
        "/.snakemake/",
        "/work/*",
        "!/work/*.dvc",
        "/downloads/",
        "/dvc_plots/",
        ".*.partial*",
    ],
    # Receipts hold checksums, so line endings must survive a checkout.
    ".gitattributes": ["* -text"],
}


def create_project(folder: Path, study: "OwnStudy | None", presets: list[str]) -> list[str]:
    """With no `study`, for YTMM. A bad input leaves nothing behind; no file is replaced.

    Returns what the user should know about how the study was read.
    """
    changes = {}
    if study:
        template = read_yaml(project_file(str(PARAMS)), with_comments=True)
        changes = study.changes(template, folder, paper_rows=bool(_WITH_PAPER_ROWS & set(presets)))
    for preset in presets:
        changes |= _preset(preset)
    # What one preset removes stays removed, though another would set one of its keys.
    removed = tuple(f"{key}." for key, value in changes.items() if value == REMOVE)
    changes = {key: value for key, value in changes.items() if not key.startswith(removed)}
    with tempfile.TemporaryDirectory() as scratch:
        draft = shutil.copyfile(project_file(str(PARAMS)), Path(scratch) / PARAMS)
        update_params(draft, changes)
        if "light" in presets:
            update_params(draft, _without_whisper(read_yaml(draft)))
        notes = study.checked_notes(load_params(draft)) if study else []
        files = {PARAMS: draft.read_bytes(), Path(".dvcignore"): b".*.partial*\n"}
    files |= workflow_files() | ({} if study else _shipped(*_YTMM))
    # A run writes under results, so nothing of the user's may lie there.
    results = [path for path in folder.glob("results/**/*") if path.is_file()]
    if taken := list(filter(Path.exists, [*map(folder.joinpath, sorted(files)), *results])):
        raise InputError(f"{taken[0]} exists already; choose another folder")
    for path, content in sorted(files.items()):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    set_up_git(folder)
    _start_dvc(folder)
    return notes


def set_up_git(folder: Path) -> None:
    """Our lines go first, so that the user's own overrule them."""
    for name, lines in _GIT_FILES.items():
        present = (folder / name).read_bytes() if (folder / name).exists() else b""
        if lines[0].encode() not in present:
            (folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode() + present)


def workflow_files() -> dict[Path, bytes]:
    """The files by which Snakemake and DVC find the installed workflow."""
    pipeline = io.BytesIO()
    YAML().dump(project_pipeline(), pipeline)
    own = {Path("Snakefile"): _SNAKEFILE, Path("dvc.yaml"): pipeline.getvalue()}
    return own | _shipped("profiles/**/*.yaml")


def _shipped(*patterns: str) -> dict[Path, bytes]:
    root = project_file("")
    found = [file for pattern in patterns for file in root.glob(pattern) if file.is_file()]
    return {file.relative_to(root): file.read_bytes() for file in found}


def _preset(name: str) -> dict[str, Any]:
    known = {file.stem: file for file in sorted(project_file("workflow/presets").glob("*.yaml"))}
    if name not in known:
        raise InputError(f"there is no preset {name!r}; choose from {', '.join(known)}")
    return dict(read_yaml(known[name]))


def _without_whisper(params: dict[str, Any]) -> dict[str, Any]:
    """Put musicnn wherever Whisper is named. A preset's file cannot: the names vary by study."""
    changes: dict[str, Any] = {"features.whisper": REMOVE}
    entries = {f"experiments.{name}": one for name, one in params["experiments"].items()}
    entries |= {f"hits.datasets.{name}": one for name, one in params["hits"]["datasets"].items()}
    for place, entry in entries.items():
        key = "features" if "method" in entry else "extractors"
        if "whisper" in entry.get(key, []):
            changes[f"{place}.{key}"] = [one.replace("whisper", "musicnn") for one in entry[key]]
            if "method" in entry:
                changes[f"{place}.method"] = entry["method"].replace("Whisper", "musicnn")
    return changes


def _start_dvc(folder: Path) -> None:
    from dvc.repo import Repo
    from scmrepo.git import Git

    if not (folder / ".git").exists():
        Git.init(str(folder.resolve()))
    if not (folder / ".dvc").exists():
        with contextlib.closing(Repo.init(str(folder))) as repo, repo.config.edit() as config:
            config["core"]["analytics"] = False  # DVC reports its use unless told not to
