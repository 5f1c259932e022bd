import numpy as np
import pandas as pd
import pytest
from measurements import claims, model_claims
from measurements.claim_rows import Row, write_rows

from memorability.core.tables import read_csv
from memorability.models.evaluation.checks import fit_to_many
from memorability.models.evaluation.crossval import cross_validate, splits
from memorability.models.evaluation.dataset import Dataset
from memorability.models.evaluation.evidence import Estimate, shuffles
from memorability.models.evaluation.folds import read_clips
from memorability.models.evaluation.metrics import judge
from memorability.models.gp import LayerGp


def test_every_tracked_claim_keeps_its_limits(root):
    table = read_csv(root / "results/claims/claims.csv")
    assert not (table["coverage"] < 0.92).any()
    assert not (table["false_positives"] >= 0.08).any()
    assert not ((table["stated"] - table["came_true"]).abs() > 0.0501).any()
    models = table[table["part"] == "models"]
    assert (models["n"].min(), models["n"].max()) == (16, 1000)
    assert (models["groups"].min(), models["groups"].max()) == (4, 200)
    assert models.dropna(subset="false_positives")["runs"].min() >= 400
    assert (models.query("groups < 8")["withheld"].dropna() == 1).all()


def test_no_tracked_interval_is_much_wider_than_it_need_be(root):
    table = read_csv(root / "results/claims/claims.csv")
    assert table[table["width"] > 1.5].empty


def test_the_page_names_each_limit_that_a_row_breaks(tmp_path):
    part, table, page = (tmp_path / name for name in ("models.csv", "claims.csv", "README.md"))
    sound = Row("a claim", "noise", 16, 4, 400, coverage=0.92, width=1.5, false_positives=0.0)
    write_rows(part, [sound, Row("a claim", "noise", 16, None, 400, coverage=0.9, width=1.6)])
    claims.join(parts=[part], table=table, page=page)
    assert list(read_csv(table)["misses"].fillna("")) == ["", "coverage, width"]
    assert "1 of 2 rows keep" in page.read_text()
    assert "| noise | 16 | 4 | 400 | 0.920 | 1.500 | 0.000 |" in page.read_text()


def test_a_row_counts_what_its_columns_say():
    values = np.random.default_rng(0).normal(size=20_000)
    found = [Estimate(one, one - 1, one + 1, 0.01 if one > 1 else 0.5) for one in values]
    row = model_claims.interval_row("", model_claims.Design(16, 8), "noise", found, truth=0)
    measured = (row.coverage, row.width, row.false_positives)
    assert measured == pytest.approx((0.683, 1 / 1.96, 0.159), abs=0.01)


def test_the_simulations_shortcuts_equal_cross_validation():
    study = model_claims.Study(model_claims.Design(30, 10), np.random.default_rng(0))
    ratings = study.ratings(np.array([0.6, 0.6]))
    quick = study.held_out(ratings)[1]
    plain = cross_validate(study.data(ratings[:, 1]), study.folds, LayerGp(), seed=0)
    pd.testing.assert_frame_equal(quick[plain.columns], plain, check_dtype=False, atol=1e-6)


def test_about_five_of_100_tables_of_noise_pass_on_ytmm(root):
    files = root / "results/labels.csv", root / "results/folds.csv"
    clips, folds, rng = read_clips(*files), read_csv(files[1]), np.random.default_rng(0)
    rows, groups = np.arange(len(clips)), clips.set_index("clip_id")["group"]
    data = Dataset(clips, rng.normal(size=(len(rows), 100)), rows, rows >= 0, [])
    # Moving the labels against one table is far cheaper than drawing a table for each run.
    labels, held_out = data.y[shuffles(groups.to_numpy(), 99, rng)].T, []
    for fold in splits(data, folds, seed=0):
        predicted = fit_to_many(data, labels, LayerGp(), fold.train).predict(data.x[fold.test])
        keys = {"repeat": fold.repeat, "fold": fold.fold, "run": np.arange(100)}
        keys |= {"clip_id": groups.index.to_numpy()[fold.test, None], "y_true": labels[fold.test]}
        keys |= {"y_pred": predicted}
        columns = dict(zip(keys, np.broadcast_arrays(*keys.values()), strict=True))
        held_out.append(pd.DataFrame({name: one.ravel() for name, one in columns.items()}))
    found = [judge(own, groups) for _, own in pd.concat(held_out).groupby("run")]
    assert sum(not one.low <= 0 <= one.high for one in found) <= 9
