"""Probabilities, their reasons, and the test on the future, on catalogues whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from memorability.features.extraction.cache import Sound
from memorability.features.extraction.table import FeatureTable
from memorability.hits import forecast
from memorability.hits.catalogue import Catalogue, Popularity
from memorability.hits.feature_sets import musical_sets
from memorability.hits.future import try_the_future
from memorability.hits.groups import Groups
from memorability.hits.results import HitScores
from memorability.study.params.hits import Protocol


def made(features, counts, **columns):
    popularity = Popularity("plays", counts)
    return Catalogue("made", popularity.labels, popularity, pd.DataFrame(features), **columns)


def held_out(catalogue):
    groups = Groups(catalogue, np.arange(len(catalogue.labels)))
    is_hit = catalogue.labels["popularity high"].to_numpy()
    titles, importance, summary = forecast.hold_out(musical_sets(catalogue, {}), is_hit, groups, 0)
    return is_hit, HitScores(None, None, summary, importance, titles)


def future(catalogue, songs=None):
    groups = Groups(catalogue, np.arange(len(catalogue.labels)) if songs is None else songs)
    return try_the_future(
        catalogue, musical_sets(catalogue, {}), groups, Protocol(permutations=199)
    )


@pytest.mark.parametrize("most", [5_000, 300])
def test_probabilities_are_near_the_true_ones_for_rare_hits(most, monkeypatch):
    monkeypatch.setattr(forecast, "MOST_OF_A_CLASS", most)
    rng = np.random.default_rng(0)
    features = rng.normal(size=(4000, 3))
    true = expit(1.5 * features[:, 0] - 2.2)
    sets, train = musical_sets(made(features, true), {}), np.arange(4000) < 2000
    model = forecast.Forecast(sets, rng.random(4000) < true, np.arange(4000), train, rng)
    ours = model.probabilities(sets, ~train)
    assert ours.mean() == pytest.approx(true[~train].mean(), abs=0.02)
    assert np.abs(ours - true[~train]).mean() < 0.06


def test_importance_finds_a_range_and_a_pair_that_no_single_feature_shows():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(600, 5))
    _, band = held_out(made(features, -np.abs(features[:, 3])))
    assert band.summary["single"] == {
        "features": "supplied",
        "feature": "3",
        "auc": pytest.approx(1, abs=0.01),
    }
    assert band.importance.loc[0, ["feature", "hits_have_it"]].tolist() == [
        "3",
        "in a narrow range",
    ]
    is_hit, pair = held_out(made(features, 1.0 * (features[:, 0] * features[:, 1] > 0)))
    assert pair.summary["single"]["auc"] < 0.58
    assert pair.summary["auc"] == pytest.approx(
        roc_auc_score(is_hit, pair.held_out["probability"]), abs=0.01
    )
    importance = pair.importance.set_index("feature")["importance"]
    assert importance[["0", "1"]].min() > 0.35 > 0.03 > importance[["2", "3", "4"]].abs().max()


def test_the_best_of_many_noise_features_is_not_chosen_on_the_titles_that_score_it():
    rng = np.random.default_rng(0)
    is_hit, noise = held_out(made(rng.normal(size=(300, 400)), rng.random(300)))
    assert noise.summary["single"]["auc"] < 0.6
    assert roc_auc_score(is_hit, noise.held_out["probability"]) < 0.58
    assert noise.importance["feature"].str.fullmatch(r"\d+( to \d+)?").all()
    assert len(noise.importance) <= 64


def test_the_future_tells_a_lasting_rule_from_a_fashion_and_from_a_drift():
    rng = np.random.default_rng(0)
    features, years = rng.normal(size=(600, 3)), np.repeat(np.arange(2000, 2010), 60)
    dates, luck = 10_000.0 * years, rng.normal(size=600)
    lasting = future(made(features, 2 * features[:, 0] + luck + years, dates=dates))
    assert (lasting["from"], lasting["trained_on"], lasting["later"]["titles"]) == (
        "2007",
        420,
        180,
    )
    assert lasting["later"]["auc"] > 0.75
    assert lasting["later"]["p_value"] <= 0.05
    fashion = future(
        made(features, np.where(years < 2007, 2, -2) * features[:, 0] + luck, dates=dates)
    )
    assert fashion["later"]["auc"] < 0.3
    drift = future(made(features / 5 + years[:, None], luck + years, dates=dates))
    assert drift["later"]["p_value"] > 0.05


def test_the_future_leaves_out_reissues_and_tests_new_artists_apart():
    rng = np.random.default_rng(0)
    years = np.repeat([2000.0, 2001, 2002, np.nan], [300, 120, 180, 5])
    artists = np.where(np.arange(605) < 510, np.arange(605) % 30, np.arange(605))
    features = rng.normal(size=(605, 10))[artists] + 0.2 * rng.normal(size=(605, 10))
    catalogue = made(
        features,
        rng.normal(size=605)[artists],
        dates=10_000 * years,
        related={"artist": artists[:, None].tolist()},
    )
    songs = np.unique(
        np.where(np.arange(605) // 10 == 42, np.arange(605) - 420, np.arange(605)),
        return_inverse=True,
    )[1]
    found = future(catalogue, songs)
    assert (found["undated"], found["later"]["titles"], found["new_artists"]["titles"]) == (
        5,
        170,
        90,
    )
    assert found["later"]["auc"] > 0.7
    assert found["new_artists"]["p_value"] > 0.05
    assert future(replace(catalogue, dates=np.full(605, 2e7)))["later"] is None


def test_a_feature_table_gives_each_titles_plain_rows_in_its_blocks(tmp_path):
    rows = pd.DataFrame(np.arange(4.0)[:, None] + np.zeros(300))
    rows = rows.assign(shift=[0, 0, 1, 0], augmented=[False, False, False, True])
    tables = [
        FeatureTable.of(["a"] * 4, rows).stored,
        FeatureTable.of(["b"] * 3, rows.iloc[1:]).stored,
    ]
    table = pa.concat_tables(tables).replace_schema_metadata(
        {"blocks": '{"low": 100, "high": 200}'}
    )
    sounds = [Sound(name, tmp_path, "") for name in "ba"]
    catalogue = Catalogue("made", pd.DataFrame(index=range(2)), sounds=sounds)
    (ours,) = musical_sets(catalogue, {"extracted_encoder": FeatureTable(table)}).values()
    assert ours.to_numpy().tolist() == [[1] * 300, [0.5] * 300]
    assert list(ours) == ["low"] * 100 + ["high"] * 200
