import numpy as np
import pandas as pd
import pytest
from projects import keep_experiments, sh

from memorability.models.evaluation.dataset import load_dataset
from memorability.study.params.load import update_params

TABLES = [
    "handcrafted",
    "handcrafted_windows",
    "melody",
    "chroma",
    "mfcc",
    "convnet",
    "whisper",
    "transformer",
]


@pytest.fixture(scope="module")
def dozen(built_once, assets):
    return built_once("dozen", lambda folder: run_a_dozen(folder, assets))


def run_a_dozen(folder, assets):
    """The first twelve clips, from raw audio to tables."""
    folder.mkdir()
    sh(folder, "memorability init .")
    clips = pd.read_csv(folder / "data/ytmm/clips.csv", dtype=str, keep_default_na=False)[:12]
    clips.to_csv(folder / "data/ytmm/clips.csv", index=False)
    for file in (folder / "data/ytmm/trials.csv", folder / "data/ytmm/first_hearings.csv"):
        rows = pd.read_csv(file)
        rows[rows["youtube_id"].isin(clips["youtube_id"])].to_csv(file, index=False)
    keep_experiments(folder, "mean", "ehc_svr", "ehc_mlp_ps", "transformer", "best")
    changes = {"cv.folds": 3, "hits.datasets": {}, "features.transformer.max_shift": 1}
    changes |= {"audit.experiments": ["ehc_svr"], "selection.experiments": ["ehc_svr"]}
    changes |= {"selection.sweep": [20], "audit.extra_splits": 1}
    changes |= {"models.mlp.max_epochs": 5, "models.head.max_epochs": 5}
    update_params(folder / "params.yaml", changes)
    sh(folder, "snakemake --cores 1 features results/tables/table3.csv", assets=assets)


@pytest.mark.parametrize("name", TABLES)
def test_features_from_raw_audio_equal_the_tracked_ones(dozen, root, name):
    clips = pd.read_csv(dozen / "results/labels.csv")
    file = f"results/features/{name}.parquet"
    fresh, tracked = (load_dataset(one / file, clips, pitch_shift=True) for one in (dozen, root))
    expected = tracked.x
    if name == "transformer":  # the slowest ran with the nearest shifts only
        keys = pd.read_parquet(root / file, columns=["clip_id", "shift"])
        expected = expected[keys[keys["clip_id"].isin(clips["clip_id"])]["shift"].abs() <= 1]
    assert fresh.names == tracked.names
    # In units of each feature's SD. Rubber Band may place an onset otherwise on another processor.
    errors = np.abs(fresh.x - expected) / (expected.std(axis=0) + 1e-3)
    assert errors[fresh.clean].max() < 0.05
    assert np.median(errors) < 0.01


def test_the_tables_state_their_clips(dozen):
    for name in ("table3", "table4", "audit", "best"):
        assert set(pd.read_csv(dozen / f"results/tables/{name}.csv")["n"]) == {12}
