from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from memorability.models.base import build_model
from memorability.models.evaluation import checks
from memorability.models.evaluation.audit import Audit, contiguous_folds
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.dataset import Dataset, load_dataset
from memorability.models.evaluation.folds import assign_folds
from memorability.models.evaluation.metrics import mean_scores
from memorability.models.gp import LayerGp

IDS = [f"clip{index:02}" for index in range(60)]
FOLDS = assign_folds(IDS, IDS, folds=5, repeats=1, seed=0)
TESTED = (FOLDS["fold"] == 0).to_numpy()
SVR = {"kind": "svr", "C": 1.0, "epsilon": 0.01}
MLP = {"kind": "mlp", "batch_norm": True, "dropout": [0.5, 0], "learning_rate": 1e-2, "patience": 2}
MODELS = [{"kind": "mean"}, SVR, MLP, {"kind": "gp", "side_weight": 0.25}]


def dataset(*, copies=3, width=12, signal=0.1):
    rng = np.random.default_rng(0)
    x, clip = rng.normal(size=(60, width)), np.repeat(np.arange(60), copies)
    score = 0.5 + signal * x[:, 0] + 0.05 * rng.normal(size=60)
    clips = pd.DataFrame({"clip_id": IDS, "score": score, "n_trials": 50, "group": range(60)})
    rows = x[clip] + 0.1 * rng.normal(size=(len(clip), width))
    clean = np.arange(len(clip)) % copies == 0
    return Dataset(clips, rows, clip, clean, list("x" * width), blocks=[[width // 2] * 2])


def first_fold(predictions):
    return predictions[predictions["fold"] == 0].set_index("clip_id")["y_pred"]


def run(data, options, **more):
    return cross_validate(data, FOLDS, build_model(options), seed=0, k=6, **more)


def with_other_test_labels(data):
    score = np.where(TESTED, 1 - data.y / 3 + data.x[data.clean, 7], data.y)
    return replace(data, clips=data.clips.assign(score=score))


@pytest.mark.parametrize("options", MODELS, ids=lambda options: options["kind"])
def test_a_test_folds_labels_change_none_of_its_predictions(options):
    before, after = run(dataset(), options), run(with_other_test_labels(dataset()), options)
    assert first_fold(after).equals(first_fold(before))
    assert not after["y_pred"].equals(before["y_pred"])


@pytest.mark.parametrize("options", MODELS, ids=lambda options: options["kind"])
def test_another_test_clips_features_change_no_prediction(options):
    data, changed = dataset(), np.flatnonzero(TESTED)[0]
    wild = replace(data, x=np.where((data.clip == changed)[:, None], 50.0, data.x))
    before, after = (first_fold(run(one, options)).drop(IDS[changed]) for one in (data, wild))
    assert after.equals(before)


@pytest.mark.parametrize("options", [SVR, MLP | {"hidden": [400, 400]}], ids=["svr", "large mlp"])
def test_workers_change_no_prediction(options):
    # One thread a process, as in the workflow's jobs.
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        assert run(dataset(), options, workers=2).equals(run(dataset(), options))


def test_shifted_copies_give_no_skill_on_noise():
    # A copy in the training set would give nearly 1.
    assert mean_scores(run(dataset(copies=11, signal=0), SVR))[0] < 0.3


def test_windows_pool_by_mean_or_maximum():
    data = replace(dataset(), clean=np.ones(180, bool))
    mean, maximum = (run(data, SVR, pool=pool)["y_pred"] for pool in ("mean", "max"))
    assert len(mean) == 60
    assert (maximum > mean).all()


def test_a_missing_clip_leaves_the_others_in_their_folds(tmp_path):
    table = pd.DataFrame({"clip_id": IDS[1:], "shift": 0, "a": np.arange(59.0)})
    table.to_parquet(tmp_path / "table.parquet")
    predictions = run(load_dataset(tmp_path / "table.parquet", dataset().clips), SVR)
    assert dict(predictions[["clip_id", "fold"]].values) == dict(
        FOLDS[["clip_id", "fold"]].values[1:]
    )


@given(
    st.lists(st.integers(0, 25), min_size=10, max_size=80), st.integers(2, 5), st.integers(0, 99)
)
def test_folds_test_each_clip_once_and_keep_groups_whole(groups, folds, seed):
    ids = [f"c{index}" for index in range(len(groups))]
    table = assign_folds(ids, groups, folds=folds, repeats=2, seed=seed)
    assert table.equals(assign_folds(ids[::-1], groups[::-1], folds=folds, repeats=2, seed=seed))
    for _, rows in table.groupby("repeat"):
        assert sorted(rows["clip_id"]) == sorted(ids)
        group = rows["clip_id"].map(dict(zip(ids, groups, strict=True)))
        assert rows.groupby(group)["fold"].nunique().max() == 1
        assert rows["fold"].nunique() == min(folds, len(set(groups)))
        assert np.ptp(rows["fold"].value_counts()) <= group.value_counts().max()


@pytest.mark.parametrize(("signal", "found"), [(0.1, True), (0, False)])
def test_the_permutation_test_tells_signal_from_noise(signal, found):
    data = dataset(copies=1, signal=signal)
    result = checks.permutation_and_coverage(data, FOLDS, LayerGp(), permutations=99, seed=0)
    assert (result["permutation_p"] <= 0.05) == found


def test_the_permutation_test_finds_an_effect_between_groups_of_unequal_size():
    groups, found = np.repeat(np.arange(16), np.arange(2, 18)), []
    ids = [f"c{index:03}" for index in range(len(groups))]
    folds = assign_folds(ids, groups, folds=4, repeats=1, seed=0)
    for rng in map(np.random.default_rng, range(5)):
        x = rng.normal(size=(16, 3))[groups] + 0.1 * rng.normal(size=(len(ids), 3))
        score = x[:, 0] + 0.3 * rng.normal(size=len(ids))
        clips = pd.DataFrame({"clip_id": ids, "score": score, "n_trials": 0, "group": groups})
        data = Dataset(clips, x, np.arange(len(ids)), np.ones(len(ids), bool), [])
        result = checks.permutation_and_coverage(data, folds, LayerGp(), permutations=199, seed=0)
        found.append(result["permutation_p"])
    assert np.median(found) < 0.04


def test_the_learning_curve_standardises_features_as_every_fit_does():
    data = dataset()
    in_other_units = replace(data, x=data.x * 10.0 ** np.arange(12))
    one, other = (
        checks.learning_curve(rows, FOLDS, build_model(SVR), seed=0)
        for rows in (data, in_other_units)
    )
    np.testing.assert_allclose(one, other, atol=1e-3)
    assert list(one["n_train"]) == [12, 24, 36]
    assert one["spearman"].iloc[-1] > 0.4


def test_the_authors_folds_leave_five_of_235_untested():
    folds = contiguous_folds([f"{index:03}" for index in range(235)], 10)
    assert list(folds["fold"].value_counts()) == [23] * 10
    assert folds["clip_id"].max() == "229"


def audit(data):
    return Audit(data, data, FOLDS, build_model(SVR), k=3, sweep=[3, 6, 9], seed=0)


@pytest.mark.parametrize("choice", ["select_on_all", "test_mean"])
def test_the_audits_leaks_do_let_test_labels_in(choice):
    data, choices = dataset(copies=1), frozenset({choice})
    before, after = (
        audit(one).predictions(choices) for one in (data, with_other_test_labels(data))
    )
    assert not first_fold(after).equals(first_fold(before))


def test_the_audit_starts_from_our_protocol_and_finds_skill_in_noise_by_leaking():
    data = dataset(copies=1, width=400, signal=0)
    ours = cross_validate(data, FOLDS, build_model(SVR), seed=0, k=3)
    assert audit(data).predictions(frozenset()).equals(ours)
    leaky = audit(data).predictions(frozenset({"select_on_all", "best_k"}))
    assert mean_scores(leaky)[0] > max(0.4, mean_scores(ours)[0])
