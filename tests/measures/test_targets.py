"""Any target, from any list of tables."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from memorability.errors import InputError
from memorability.models.base import build_model
from memorability.models.evaluation.checks import coverage_of
from memorability.models.evaluation.crossval import cross_validate
from memorability.models.evaluation.dataset import load_dataset
from memorability.models.evaluation.folds import assign_folds
from memorability.study.params.load import load_params

IDS = [f"clip{index:02}" for index in range(60)]
VALUES = np.random.default_rng(0).normal(size=(60, 4))
CLIPS = pd.DataFrame({"clip_id": IDS, "n_trials": np.nan, "group": range(60)}).assign(
    calm=3 + VALUES[:, 0] / 2 + VALUES[:, 3] / 2
)
FOLDS = assign_folds(IDS, IDS, folds=5, repeats=1, seed=0)


def table(path, columns, *, ids=IDS, shifts=(0,), **metadata):
    rows = pd.concat(
        pd.DataFrame(
            {"clip_id": IDS, "shift": shift} | {f"f{c}": VALUES[:, c] + shift for c in columns}
        )
        for shift in shifts
    )
    stored = pa.Table.from_pandas(rows[rows["clip_id"].isin(ids)][::-1], preserve_index=False)
    pq.write_table(stored.replace_schema_metadata(metadata), path)
    return path


def test_tables_are_joined_by_clip_and_shift_and_keep_their_blocks(tmp_path):
    layers = table(tmp_path / "a", [0, 1, 2], shifts=(0, 1, 2), blocks=json.dumps({"a": 2, "b": 1}))
    other = table(tmp_path / "b", [3], ids=IDS[1:], shifts=(1, 0))
    data = load_dataset([layers, other], CLIPS, target="calm", pitch_shift=True)
    assert data.blocks == [[2, 1], [1]]
    assert list(data.clips["clip_id"]) == IDS[1:]
    expected = VALUES[1:][data.clip] + ~data.clean[:, None]
    np.testing.assert_allclose(data.x, expected, atol=1e-6)
    assert len(data.x) == 2 * 59


def test_a_clip_with_no_label_for_the_target_is_left_out(tmp_path):
    clips = CLIPS.assign(calm=CLIPS["calm"].where(CLIPS.index != 7))
    data = load_dataset(table(tmp_path / "a", [0]), clips, target="calm")
    assert sorted(data.clips["clip_id"]) == IDS[:7] + IDS[8:]


@pytest.mark.parametrize(
    "model", [{"kind": "svr", "C": 1, "epsilon": 0.1}, {"kind": "gp", "side_weight": 0.15}]
)
def test_a_ratings_scale_changes_nothing_but_the_unit(tmp_path, model):
    def predicted(clips):
        data = load_dataset(table(tmp_path / "a", range(4)), clips, target="calm", is_rate=False)
        return cross_validate(data, FOLDS, build_model(model), seed=0)

    to_five, to_hundred = predicted(CLIPS), predicted(CLIPS.assign(calm=25 * CLIPS["calm"] - 25))
    np.testing.assert_allclose(to_hundred["y_pred"], 25 * to_five["y_pred"] - 25, atol=0.2)
    assert to_five["y_pred"].corr(to_five["y_true"]) > 0.8


def test_any_models_interval_is_set_by_other_folds():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"repeat": 0, "fold": np.arange(5000) % 5, "y_pred": 0.0})
    found = coverage_of(rows.assign(y_true=rng.normal(size=5000)))
    assert found == pytest.approx({"coverage": 0.9, "interval_half_width": 1.645}, abs=0.05)
    wild = rng.normal(size=5000) * np.where(rows["fold"] == 0, 1000, 1)
    assert coverage_of(rows.assign(y_true=wild))["coverage"] < 0.85


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pairs": [["best", "best_recognition"]]}, "different targets"),
        ({"experiments": {"melody": {"target": "calm"}}}, "no 'calm' among score, recognition"),
        ({"experiments": {"melody": {"features": ["melody", "x"]}}}, "no 'x' among"),
    ],
)
def test_a_wrong_target_or_table_is_named(root, change, cause):
    with pytest.raises(InputError, match=cause):
        load_params(root / "params.yaml", change)
