"""Make a project: a folder in which `memorability run`, `snakemake` and `dvc repro` all work."""

import contextlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from memorability.data.manifest import read_manifest
from memorability.data.sheets import column_name
from memorability.data.study import check_study, count_groups, study_entries
from memorability.errors import InputError
from memorability.graph import paths
from memorability.params.load import PARAMS, load_params, read_yaml, update_params
from memorability.resources import project_file

_WORKFLOW = ("Snakefile", "params.yaml", "profiles", "workflow")
_YTMM = ("data", "results/features", "results/hits")
# Spearman is taken inside each fold, and means little among fewer clips.
_CLIPS_A_FOLD = 8
_UNTRACKED = "/.snakemake/\n/work/*\n!/work/*.dvc\n/downloads/\n/dvc_plots/\n.*.partial*\n"


@dataclass(frozen=True)
class OwnStudy:
    manifest: Path
    trials: Path | None = None
    schedule: Path | None = None
    group: str = "group"

    def data_keys(self, *, seen_from: Path) -> dict[str, str | None]:
        """The tables as `data` in params.yaml names them, for a project in some folder."""
        tables = {"clips": self.manifest, "trials": self.trials, "schedule": self.schedule}
        return {
            key: Path(os.path.relpath(path.resolve(), seen_from.resolve())).as_posix()
            if path
            else None
            for key, path in tables.items()
        }


def create_project(folder: Path, study: OwnStudy | None, presets: list[str]) -> None:
    """With no `study`, for YTMM. A bad input leaves nothing behind; no file is replaced."""
    changes = _study_params(study, folder) if study else {}
    for preset in presets:
        changes |= _preset(preset)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        for name in _WORKFLOW + (() if study else _YTMM):
            source = project_file(name)
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, draft / name)
        update_params(draft / PARAMS, changes)
        if study:
            _check(study, draft / PARAMS)
        _write_dvc_pipeline(draft / "dvc.yaml")
        (draft / ".dvcignore").write_text(".*.partial*\n", encoding="utf-8")
        _move_in(draft, folder)
    with (folder / ".gitignore").open("a", encoding="utf-8") as file:
        file.write(f"\n{_UNTRACKED}")
    _start_dvc(folder)


def _preset(name: str) -> dict[str, Any]:
    known = {file.stem: file for file in sorted(project_file("workflow/presets").glob("*.yaml"))}
    if name not in known:
        raise InputError(f"there is no preset {name!r}; choose from {', '.join(known)}")
    return dict(read_yaml(known[name]))


def _study_params(study: OwnStudy, folder: Path) -> dict[str, Any]:
    """The user's tables stay where they are, so that their file paths and later edits hold."""
    entries = read_manifest(study.manifest, group_column=column_name(study.group))
    folds = min(10, max(3, len(entries) // _CLIPS_A_FOLD), count_groups(entries))
    return {f"data.{key}": path for key, path in study.data_keys(seen_from=folder).items()} | {
        "data.name": folder.resolve().name,
        "data.paper": None,
        "data.group": study.group,
        "audio.source": "manifest",
        "features.handcrafted.tags": "none",
        "features.handcrafted.recorded_tags": None,
        "cv.folds": max(2, folds),
        # It asks how the paper's figures came about, which is a question about YTMM.
        "audit.experiments": [],
        "hits.datasets": {},
    }


def _check(study: OwnStudy, params_file: Path) -> None:
    params = load_params(params_file)
    data = params.data.model_copy(update=study.data_keys(seen_from=Path()))
    params = params.model_copy(update={"data": data})
    check_study(params, study_entries(params))


def _write_dvc_pipeline(path: Path) -> None:
    """DVC cannot see the installed package or the user's audio, so it watches a fingerprint."""
    pipeline = read_yaml(project_file("dvc.yaml"))
    stages = pipeline["stages"]
    for stage in stages.values():
        own = [one for one in stage["deps"] if one.startswith(("results", "workflow"))]
        stage["deps"] = [str(paths.FINGERPRINT), *own]
    fingerprint = {
        "cmd": "python -m memorability.stages fingerprint",
        "always_changed": True,
        "outs": [{str(paths.FINGERPRINT): {"cache": False}}],
    }
    YAML().dump(pipeline | {"stages": {"fingerprint": fingerprint} | stages}, path)


def _move_in(draft: Path, folder: Path) -> None:
    files = [path.relative_to(draft) for path in sorted(draft.rglob("*")) if path.is_file()]
    if taken := [file for file in files if (folder / file).exists()]:
        raise InputError(f"{folder / taken[0]} exists already; choose another folder")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(draft / file, folder / file)


def _start_dvc(folder: Path) -> None:
    from dvc.repo import Repo
    from scmrepo.git import Git

    if not (folder / ".git").exists():
        Git.init(str(folder.resolve()))
    if not (folder / ".dvc").exists():
        with contextlib.closing(Repo.init(str(folder))) as repo, repo.config.edit() as config:
            config["core"]["analytics"] = False  # DVC reports its use unless told not to
