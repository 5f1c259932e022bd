"""The workflow's part, and the committed results."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import spearmanr

from memorability.core.receipts import why_stale
from memorability.errors import AssetError, InputError
from memorability.hits import names, recipes
from memorability.hits.audio import describe
from memorability.hits.catalogue import load_catalogue
from memorability.hits.report import page, verdict
from memorability.hits.results import HitScores
from memorability.stages import hits as stages
from memorability.study.params.hits import CatalogueSpec, HitsParams
from memorability.study.params.load import load_params


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def params(root):
    return load_params(root / "params.yaml")


@pytest.fixture
def clone(root, tmp_path, monkeypatch):
    """The tracked files, with no assets and no work."""
    for folder in ("data", "results/hits", "results/features"):
        shutil.copytree(root / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MEMORABILITY_ASSETS", raising=False)


def fit_recipe(hits, name):
    dataset = hits.datasets[name]
    return recipes.fit_recipe(hits, dataset, list(recipes.feature_files(name, dataset).values()))


def stale(hits):
    receipts = {name: Path(f"results/hits/{name}/fit.receipt.json") for name in hits.datasets}
    return [name for name in receipts if why_stale(receipts[name], fit_recipe(hits, name))]


def test_the_tracked_fits_are_current_until_the_protocol_changes(clone, params):
    assert stale(params.hits) == []
    assert stale(params.hits.model_copy(update={"seed": 1})) == ["ytmm", "fma", "cal500"]


def test_a_fresh_clone_rebuilds_the_report_offline(clone, params):
    folder = Path("results/hits/ytmm")
    before = contents(folder)
    for name in names.REPORT_FILES:
        (folder / name).unlink()
    stages.report(
        hits=params.hits.model_copy(update={"datasets": {"ytmm": params.hits.datasets["ytmm"]}}),
        parts={name: one.components() for name, one in recipes.chosen_extractors(params).items()},
    )
    after = contents(folder)
    assert after.keys() == before.keys()
    assert all(
        after[path] == before[path] for path in before if path.suffix in (".csv", ".md", ".tex")
    )


def test_with_nothing_in_reach_a_stage_stops_and_keeps_its_files(clone, params):
    before, folder = contents("results"), Path("results/hits/fma")
    with pytest.raises(AssetError, match="MEMORABILITY_ASSETS"):
        stages.fit(
            scores=[folder / name for name in names.FIT_FILES],
            dataset=params.hits.datasets["fma"],
            protocol=params.hits,
            tables={},
        )
    assert contents("results") == before


def test_a_catalogues_audio_and_an_extractors_options_decide_its_table(recorded, params):
    dataset = CatalogueSpec(table="songs.csv", extractors=["whisper"])
    options = params.features["whisper"]
    recipe = recipes.audio_recipe(dataset, options)
    assert {"songs.csv", "-0.wav", "-43.wav"} <= set(recipe.files)
    other = recipes.audio_recipe(dataset, options.model_copy(update={"encoder": "other"}))
    assert other.state()["recipe"] != recipe.state()["recipe"]


def test_an_unknown_extractor_is_refused_by_name(params):
    hits = HitsParams(datasets={"own": CatalogueSpec(table="songs.csv", extractors=["wisper"])})
    with pytest.raises(InputError, match=r"extractor wisper, which is not among.*whisper"):
        recipes.chosen_extractors(params.model_copy(update={"hits": hits}))


def test_the_tracked_features_are_those_of_the_released_clips(assets, root, params, monkeypatch):
    monkeypatch.chdir(root)
    tracked = pd.read_parquet("results/hits/ytmm/audio_features.parquet").set_index("clip_id")
    recordings = load_catalogue(params.hits.datasets["ytmm"]).sounds
    assert list(tracked.index) == [one.id for one in recordings]
    row = describe(assets / recordings[0].file.name).iloc[0]
    assert row.to_dict() == pytest.approx(
        tracked.iloc[0].drop("recording").to_dict(), rel=1e-3, abs=1e-4
    )


def test_memorability_against_views_agrees_with_the_authors_scores(root):
    clips = pd.read_csv(root / "data/ytmm/clips.csv")
    both = clips.merge(pd.read_csv(root / "data/ytmm/published_scores.csv"))
    expected = spearmanr(both["score"], both["views"])
    (ours,) = pd.read_csv(root / "results/hits/ytmm/memorability.csv").itertuples()
    assert ours.spearman == pytest.approx(expected.statistic, abs=0.002)
    assert ours.p_value == pytest.approx(expected.pvalue, abs=0.04)
    assert ours.ci_low < ours.spearman < ours.ci_high


def test_gains_fall_in_the_chapters_bins(root):
    results = HitScores.read(root / "results/hits/ytmm")
    gains = [-0.01, 0, 9.99, 10, 49.99, 50, 75]
    made = replace(results, labels=pd.DataFrame({"features": "generic", "gain": gains}))
    table = page.gains_table(made).set_index(["features", "source"])
    assert table.loc[("generic", "ours")].tolist() == [2, 1, 0, 0, 1, 2, 1]
    assert (
        table.loc[("generic", "chapter")].sum() == table.loc[("specific", "chapter")].sum() == 632
    )


def test_unnamed_artists_are_told_when_only_the_dates_are_in_doubt(root):
    results = HitScores.read(root / "results/hits/fma")
    results.labels["found"] = False
    results.summary["forecast"]["future"]["reissues"] = 0.5
    assert next(verdict.short(results)).startswith("Doubt: The dates")
    assert any(line.startswith("No artist is named") for line in verdict.findings(results))


def test_the_verdict_follows_the_test_and_not_the_oracle(root):
    results = HitScores.read(root / "results/hits/fma")
    results.labels["found"] = results.labels["features"] == "human"
    assert (results.popularity["gain"] > 0).all()
    assert verdict.headline(results).startswith("There is no evidence")
    results.labels["found"] = True
    assert verdict.headline(results).startswith("Popularity can be learnt")
