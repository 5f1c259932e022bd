"""What a project needs so that `dvc repro` and Snakemake agree."""

import os
import sys
from pathlib import Path

from memorability.core import checksums
from memorability.core.files import digest, write_text
from memorability.core.own_code import source_files
from memorability.errors import InputError, MemorabilityError
from memorability.hits.recipes import audio_recipe
from memorability.resources import project_file
from memorability.study.excerpts import excerpts_file
from memorability.study.inputs import study_entries
from memorability.study.params.load import PARAMS, load_params, read_yaml
from memorability.study.params.study import Params

FINGERPRINT = "work/fingerprint.txt"


def forced_outputs() -> list[str]:
    """The outputs of the stage that `dvc repro --force` is running, if it is."""
    if not (stage := os.environ.get("DVC_STAGE")):
        return []
    import psutil
    from dvc.cli import parse_args

    # DVC tells a stage its name, but not that it was forced.
    for words in (parent.cmdline() for parent in psutil.Process().parents()):
        if "dvc" in (names := [Path(word).name for word in words[:3]]):
            if not getattr(parse_args(words[names.index("dvc") + 1 :]), "force", False):
                break
            return _outputs(read_yaml(Path("dvc.yaml"))["stages"].get(stage, {}))
    return []


def _outputs(stage: dict) -> list[str]:
    """DVC writes an output as a path, or as a mapping from the path to its options."""
    return [one if isinstance(one, str) else next(iter(one)) for one in stage.get("outs", [])]


def project_pipeline() -> dict:
    """DVC cannot see the installed package or the user's audio, so it watches a fingerprint."""
    pipeline = read_yaml(project_file("dvc.yaml"))
    del pipeline["stages"]["summaries"]  # of the product itself
    made = [path for stage in pipeline["stages"].values() for path in _outputs(stage)]
    for stage in pipeline["stages"].values():
        # DVC refuses a key that the file lacks, and a project may leave out whole sections.
        stage["params"] = [{str(PARAMS): None}]
        stage["deps"] = [FINGERPRINT, *(one for one in stage["deps"] if one in made)]
    fingerprint = {
        "cmd": f"python -m {__spec__.name}",
        "always_changed": True,
        "outs": [{FINGERPRINT: {"cache": False}}],
    }
    stages = {"fingerprint": fingerprint} | pipeline["stages"]
    # The repository's plots name figures and experiments that a study may lack.
    return {"stages": stages, "plots": ["results/figures"]}


def named_files(params: Params) -> list[str]:
    """Every file or folder of the user's that a run reads."""
    files = ["Snakefile", *params.data.tables(), excerpts_file(Path(params.data.clips))]
    files += [entry.file for entry in study_entries(params.data) if entry.file]
    for options in params.features.values():
        files += [*options.paths(), *options.hub_models()]
    for model in params.models.values():
        files += source_files(getattr(model, "regressor", "").rpartition(":")[0])
    for dataset in params.hits.datasets.values():
        files += filter(None, [*dataset.tables, dataset.trials, *audio_recipe(dataset).files])
    return list(map(str, files))


def write_fingerprint() -> None:
    params = load_params()
    if ".dvc" in Path.cwd().parts and not Path(params.data.clips).exists():
        raise InputError(
            f"DVC runs --temp and queued experiments in a copy of the repository, and "
            f"{params.data.clips} lies outside it or is not committed. Run `dvc exp run` without "
            "them, or give your tables' full paths under `data` in params.yaml"
        )
    files = named_files(params)
    package, rules = Path(__file__).parents[1], project_file("workflow")
    code = sorted([*package.rglob("*.py"), *package.rglob("*.toml"), *rules.rglob("*.*")])
    code = [file for file in code if file.suffix != ".pyc"]
    checksums.recall()
    state = [list(map(checksums.checksum, code)), checksums.checksums(files)]
    write_text(Path(FINGERPRINT), digest(state) + "\n")
    checksums.remember()


if __name__ == "__main__":
    try:
        write_fingerprint()
    except (MemorabilityError, OSError) as error:
        sys.exit(f"error: {error}")
