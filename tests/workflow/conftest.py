"""The projects that these tests share. Each is built once, and copied by a test that changes it."""

import shutil

import pytest
from projects import clone, keep_experiments, quick_study, sh, take_features_as_current

from memorability.study.params.load import update_params


@pytest.fixture(scope="session")
def fresh(built_once):
    """A clone that has never run."""
    return built_once("fresh", lambda folder: take_features_as_current(clone(folder)))


@pytest.fixture(scope="session")
def small(built_once, fresh):
    """The same with a few quick experiments."""

    def build(folder):
        shutil.copytree(fresh, folder)
        shutil.rmtree(folder / "results/hits")
        keep_experiments(folder, "mean", "ehc_svr", "chroma_mlp")
        changes = {"models.baseline_mlp.max_epochs": 5, "hits.datasets": {}}
        update_params(folder / "params.yaml", changes)

    return built_once("small", build)


@pytest.fixture(scope="session")
def finished_clone(built_once, small):
    def build(folder):
        shutil.copytree(small, folder)
        sh(folder, "git init -q && dvc init -q && dvc repro && git add . && git commit -qm a")

    return built_once("clone", build)


@pytest.fixture(scope="session")
def new_study(built_once):
    """A project of 16 tones that has never run."""
    return built_once("new_study", quick_study)


@pytest.fixture(scope="session")
def finished_study(built_once, new_study, assets):
    def build(folder):
        sh(shutil.copytree(new_study, folder), "memorability run --cores 1", assets=assets)

    return built_once("study", build)
