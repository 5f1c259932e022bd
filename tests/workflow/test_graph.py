"""The rules, what reaches them, and whether dvc.yaml and the manual agree with them."""

import os
import re
import shutil
import tomllib
from contextlib import chdir
from importlib.metadata import version
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from packaging.requirements import Requirement
from packaging.version import Version
from projects import clone, edit, jobs, sh, stale
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, DAGSettings, ResourceSettings

from memorability.study.params.load import read_yaml, update_params
from memorability.study.params.study import Params


@pytest.fixture
def folder(fresh, tmp_path):
    return shutil.copytree(fresh, tmp_path / "copy")


@pytest.fixture(scope="module")
def pipeline(root):
    return read_yaml(root / "dvc.yaml")["stages"]


@pytest.fixture(scope="module")
def graph_with(fresh, root, pipeline, tmp_path_factory):
    """The jobs under some settings, each with the first stage of dvc.yaml that runs it."""
    folder = shutil.copytree(fresh, tmp_path_factory.mktemp("graph") / "copy")
    targets = {stage: declared["cmd"].split()[-1] for stage, declared in pipeline.items()}

    def in_the_repository(path):
        """A rule names the package's own files by where this process imported it."""
        full = (folder / path).resolve()
        return str(full.relative_to(folder if full.is_relative_to(folder) else root.resolve()))

    def graph(config):
        found = {}
        with chdir(folder), patch.dict(os.environ), SnakemakeApi() as api:
            loaded = api.workflow(ResourceSettings(cores=1), ConfigSettings(config=config))
            loaded.dag(DAGSettings(targets=targets.values())).printd3dag()
            dag = loaded._workflow.dag
            for stage, target in targets.items():
                [goal] = [job for job in dag.jobs if job.name == target]
                for job in set(dag.bfs(dag.dependencies, goal)) - {goal}:
                    described = SimpleNamespace(
                        stage=stage,
                        inputs=list(map(in_the_repository, job.input)),
                        outputs=list(map(str, job.output)),
                        params=repr(list(job.params)),
                        records=[job.log, job.benchmark],
                    )
                    found.setdefault((job.name, *job.wildcards), described)
        return found

    return graph


@pytest.fixture(scope="module")
def graph(graph_with):
    return graph_with({})


def covers(folders, path, separator="/"):
    return any(f"{path}{separator}".startswith(f"{folder}{separator}") for folder in folders)


def test_the_tracked_results_are_current_and_small(root, tmp_path):
    sh(clone(tmp_path), f"python {root}/.ci/check_tracked.py")
    assert sum(file.stat().st_size for file in (root / "results/features").iterdir()) < 25e6


def test_every_job_keeps_a_log_and_a_benchmark(graph):
    assert [name for name, job in graph.items() if not all(job.records)] == []


def test_dvc_watches_each_jobs_code_and_inputs_and_owns_its_outputs(graph, pipeline):
    for name, job in graph.items():
        if name == ("short_audio",):  # it runs only on request, so DVC takes its table as given
            continue
        declared = pipeline[job.stage]
        outs = [path for entry in declared["outs"] + declared.get("metrics", []) for path in entry]
        assert all(covers([*outs, "work"], path) for path in job.outputs), name
        rules = ["src/memorability", "workflow/rules"]
        for path in job.inputs + rules:
            assert covers([*declared["deps"], *outs, "work"], path), (name, path)


def test_dvc_watches_every_section_of_the_parameters(pipeline):
    watched = {key for stage in pipeline.values() for key in stage["params"]}
    assert watched >= Params.model_fields.keys() - {"format"}


@pytest.mark.parametrize(
    ("key", "value", "rules"),
    [
        ("seed", 1, "label cross_validate tables"),
        ("selection.k", 10, "cross_validate tables"),
        ("cv.folds", 5, "label tables"),
        ("rows.unit", "windows", "plan cross_validate tables"),
        ("audio.rubberband", "pyrubberband", "cut plan cross_validate tables"),
        ("audio.source", "youtube", "cut cross_validate tables"),
        ("audio.allow_missing", True, "cut tables"),
        ("data.group", "country", "label tables"),
        ("features.whisper.encoder", "openai/whisper-base", "plan cross_validate tables"),
        ("models.svr.C", 2, "cross_validate tables"),
        ("explain.background", 5, "explain tables"),
        ("best.permutations", 99, "check tables"),
        ("pairs", [["mean", "ehc_svr"]], "tables"),
        ("hits.splits", 3, "hits_fit"),
    ],
)
def test_a_parameter_reaches_its_rules_in_both_front_ends(
    graph, graph_with, pipeline, key, value, rules
):
    for part in reversed(key.split(".")):
        value = {part: value}
    after = graph_with(value)
    changed = [name for name in graph.keys() & after if graph[name].params != after[name].params]
    costly = {"cut", "plan", "cross_validate", "hits_fit"}
    reached, expected = {name[0] for name in changed}, set(rules.split())
    assert reached & (costly | expected) == expected
    assert all(covers(pipeline[graph[name].stage]["params"], key, ".") for name in changed)


def test_published_values_change_no_model(graph, graph_with):
    without = graph_with({"data": {"paper": None}})
    assert "results/short_audio.csv" in graph["train",].inputs
    assert without["train",].inputs == graph["train",].inputs


def test_the_rules_are_the_same_whatever_is_stale(folder):
    rules = sh(folder, "snakemake --list-rules")
    assert {"acquire", "extract_whisper", "merge", "cross_validate", "page"} <= set(rules.split())
    update_params(folder / "params.yaml", {"features.mfcc.max_shift": 1})
    (folder / "results/features/whisper.parquet").unlink()
    assert sh(folder, "snakemake --list-rules") == rules


def test_the_manual_shows_the_rule_graph_that_its_command_draws(folder, root):
    def edges(drawing):
        names = dict(re.findall(r"(id\d+)\[(\w+)\]", drawing))
        return {(names[a], names[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", drawing)}

    manual = (root / "docs/architecture.md").read_text()
    drawn = edges(sh(folder, re.search(r"^snakemake .*--rulegraph.*", manual, re.MULTILINE)[0]))
    assert {("acquire", "cut"), ("merge", "cross_validate"), ("tables", "page")} <= drawn
    assert edges(manual) == drawn


@pytest.mark.parametrize(
    ("file", "old", "new", "table", "why"),
    [
        ("study/params/features.py", "max_shift + 1))", "max_shift))", "handcrafted", "settings"),
        ("core/downloads/assets.toml", "caf89f81", "00000000", "convnet", "assets"),
    ],
)
def test_code_and_checksums_outside_an_extractor_make_its_table_stale(
    folder, root, file, old, new, table, why
):
    edit(folder / "src/memorability" / file, old, new)
    printed = sh(folder, f"python {root}/.ci/check_tracked.py", fails=True)
    assert stale(printed)[f"results/features/{table}.parquet"] == f"its {why} changed"


def test_forcing_all_reaches_the_tracked_results(folder):
    assert {"acquire", "merge mfcc", "mood"} <= jobs(sh(folder, "snakemake -n --forceall features"))


def test_a_reworded_error_makes_nothing_stale(folder):
    edit(folder / "src/memorability/audio/decode.py", "it is not readable audio", "it is no sound")
    assert "Nothing to be done" in sh(folder, "snakemake --dry-run features")


def test_a_fit_follows_the_features_that_are_about_to_change(folder):
    (folder / "results/hits/ytmm/audio_features.parquet").write_text("replaced")
    planned = jobs(sh(folder, "snakemake --dry-run hits"))
    assert {"hits_audio ytmm", "hits_fit ytmm", "hits_report"} <= planned


def test_a_report_item_with_no_caption_stops_the_run(folder):
    (folder / "src/memorability/report/tables/forgotten.py").touch()
    assert "forgotten.py needs the caption" in sh(folder, "snakemake --dry-run", fails=True)


def test_the_rules_reach_snakemakes_private_parts_through_the_adapter_alone(root):
    rules = "".join(file.read_text() for file in (root / "workflow/rules").iterdir())
    assert re.findall(r"\bworkflow\.\w+(?!\w*\")", rules) == []


@pytest.mark.parametrize("library", ["snakemake", "dvc"])
def test_a_library_whose_private_parts_we_call_is_held_to_the_tested_version(root, library):
    needs = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    [allowed] = [one.specifier for one in map(Requirement, needs) if one.name == library]
    major, minor, *_ = Version(version(library)).release
    assert version(library) in allowed
    assert f"{major}.{minor + 1}" not in allowed
