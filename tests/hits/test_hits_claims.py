"""What the command may claim, and what it must doubt or refuse, on catalogues of known truth."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from memorability.errors import InputError
from memorability.hits.catalogue import load_catalogue
from memorability.study.params.hits import CatalogueSpec


def by_band(seed=0, bands=40, each=8):
    """Each band has its own sound and its own following, and neither tells the other."""
    rng, band = np.random.default_rng(seed), np.repeat(range(bands), each)
    values = rng.normal(size=(bands, 7))[band] + 0.3 * rng.normal(size=(len(band), 7))
    table = pd.DataFrame(
        values.round(3), columns=["popularity", *(f"feature_{n}" for n in "abcdef")]
    )
    return table, pd.Series([f"Band {number}" for number in band])


def scored(folder="songs_hits"):
    return pd.read_csv(f"{folder}/scored.csv")


def load(table, **keys):
    table.to_csv("songs.csv", index=False)
    return load_catalogue(CatalogueSpec(table="songs.csv", **keys))


@pytest.mark.parametrize(
    "columns",
    [
        lambda names: {"artist": names.mask(names.duplicated(), "")},
        lambda names: {"album_name": names},
        lambda names: {"artist": [f"Guest {row}" for row in names.index], "album": names},
    ],
    ids=["artists on their first rows", "albums", "compilations"],
)
def test_noise_by_artist_or_album_gives_no_evidence(command, columns):
    table, names = by_band()
    table.assign(**columns(names)).to_csv("songs.csv", index=False)
    assert command("songs.csv").startswith("There is no evidence")
    assert pd.read_csv("songs_hits/held_out.csv").groupby(names)["fold"].nunique().max() == 1


def test_artists_that_are_mostly_unknown_are_a_doubt_before_the_verdict(command):
    table, names = by_band()
    table.assign(artist=names.where(names.index < 40, "")).to_csv("songs.csv", index=False)
    said = command("songs.csv")
    assert said.startswith("Doubt: 280 titles name no artist")
    assert "lies on one side of every" not in said.replace("copies lie", "")


def test_artists_in_the_audios_tags_count(command):
    for name in "ab":
        with soundfile.SoundFile(f"{name}.flac", "w", 8000, 1) as file:
            file.artist = "The Band"
            file.write(np.zeros(8000))
    assert load(pd.DataFrame({"file": ["a.flac", "b.flac"]})).credits == [["band"], ["band"]]


@pytest.mark.parametrize("column", ["peakPos", "number"])
def test_a_rank_needs_its_direction_and_the_verdict_names_the_hits(command, songs, column):
    chart = songs.filter(like="feature_")
    chart[column] = (chart["feature_a"].rank(ascending=False, method="first") + 1) // 2
    chart.to_csv("songs.csv", index=False)
    Path("new.csv").write_text("feature_a,feature_b,feature_c\n1.5,0,0\n-1.5,0,0\n")
    options = ["songs.csv", "--popularity", column, "--score", "new.csv"]
    with pytest.raises(InputError, match=r"like a rank, from 1 to 120.*--lower-is.*--higher-is"):
        command(*options)
    for option, hits, best in (("lower", "1 to 40", 0), ("higher", "81 to 120", 1)):
        said = command(*options, f"--{option}-is-better")
        assert f"Hits are the 80 titles whose {column.lower()} is {hits}," in said
        assert scored()["probability"][best] > 0.9 > 0.1 > scored()["probability"][1 - best]


def test_counts_and_scores_are_no_ranks_and_zero_is_no_place(command):
    rng = np.random.default_rng(0)
    for name, values in (("popularity", rng.integers(1, 101, 500)), ("x", rng.geometric(0.1, 500))):
        hits = load(pd.DataFrame({name: values}), popularity=name).labels["popularity high"]
        assert hits[values.argmax()]
    with pytest.raises(InputError, match="row 5: rank '0' would be the best rank"):
        load(pd.DataFrame({"rank": [1, 2, 3] + [0] * 9}), popularity="rank", lower_is_better=True)


def test_hits_and_flops_from_other_artists_are_a_doubt_before_the_verdict(command, songs):
    order = songs["popularity"].rank(method="first").astype(int) - 1
    songs.assign(artist=order // 4).to_csv("songs.csv", index=False)
    doubt, claim, *_ = command("songs.csv").splitlines()
    assert doubt.startswith("Doubt: Hits and other titles may have been sampled apart: only 0")
    assert claim.startswith("Popularity can be learnt")
    songs.assign(artist=songs.index // 4).to_csv("songs.csv", index=False)
    assert command("songs.csv").startswith("Popularity can be learnt")


@pytest.mark.parametrize("marked", [False, True])
def test_dates_of_reissues_are_a_doubt_before_the_claim(command, marked):
    """The feature is a song's age. Old flops come out again late, among new songs that all sell."""
    rng = np.random.default_rng(0)
    year, again = rng.integers(1990, 2020, 400), rng.random(400) < 0.25
    table = pd.DataFrame({"feature_a": year + rng.normal(0, 2, 400), "artist": range(400)})
    again &= year < 2005
    table["popularity"] = (~again & (rng.random(400) < (year - 1985) / 35)).astype(int)
    table["year"] = np.where(again, rng.integers(2014, 2020, 400), year)
    table["title"] = [
        f"{row}{' - Remaster' * int(marked and row % 2 and old)}" for row, old in enumerate(again)
    ]
    table.to_csv("songs.csv", index=False)
    said = command("songs.csv")
    sign = "plainly old songs" if marked else "easier to tell"
    assert said.index("Doubt: The dates may be those of") < said.index(sign) < said.index("learnt")
    assert "The past tells" not in said


def test_new_songs_in_other_units_or_with_gaps_get_no_probability(command, songs):
    songs = songs.assign(feature_b=(230_000 + 60_000 * songs["feature_b"]).clip(30_000))
    songs = songs.assign(feature_c=(50 + 15 * songs["feature_c"]).clip(0).mask(songs.index < 1, 0))
    songs[:200].to_csv("songs.csv", index=False)
    new = songs[200:].drop(columns="popularity")
    for rows, column, unit in ((1, "feature_b", 1000), (40, "feature_c", 100)):
        new.assign(**{column: new[column] / unit})[:rows].to_csv("new.csv", index=False)
        assert f"most often in {column}. Are" in command("songs.csv", "--score", "new.csv")
        assert scored()["probability"].isna().all()
        assert set(scored()["verdict"]) == {"unlike the catalogue"}
    new.assign(feature_a=new["feature_a"].mask(new.index == 201)).to_csv("new.csv", index=False)
    command("songs.csv", "--score", "new.csv")
    assert scored()["probability"].isna().tolist() == [False, True] + [False] * 38


def test_known_songs_are_marked_and_known_labels_give_the_accuracy(command, songs):
    songs[:180].to_csv("songs.csv", index=False)
    songs[170:].assign(id=range(70)).to_csv("new.csv", index=False)
    said = command("songs.csv", "--score", "new.csv")
    assert scored()["in_catalogue"].tolist() == [1] * 10 + [0] * 60
    is_hit = songs["popularity"][180:] >= songs["popularity"][:180].nlargest(60).min()
    right = ((scored()["probability"][10:] > 0.5) == is_hit.to_numpy()).mean()
    assert right > 0.8
    assert f"the 60 songs that are new and whose popularity is given: {right:.0%}" in said


def test_what_the_reader_made_of_new_songs_is_told(command, songs):
    songs[:200].to_csv("songs.csv", index=False)
    songs.loc[200, "feature_a"] = -999
    songs[200:].to_csv("new.csv", index=False)
    assert "-999 lies far off the scale" in command("songs.csv", "--score", "new.csv")


def test_a_folder_holds_one_run(command, songs):
    songs.to_csv("songs.csv", index=False)
    songs[:3].to_csv("new.csv", index=False)
    command("songs.csv", "--score", "new.csv")
    assert set(scored()["verdict"]) == {"learnt"}
    songs.assign(popularity=songs["popularity"].to_numpy()[::-1]).to_csv("songs.csv", index=False)
    assert command("songs.csv").startswith("There is no evidence")
    assert not Path("songs_hits/scored.csv").exists()


def test_a_streaming_services_cells_are_read_with_a_note(command, songs):
    lists = (1000 * np.exp(songs["feature_b"])).astype(int)
    table = songs.assign(
        feature_a=songs["feature_a"].astype(str).mask(songs.index % 24 == 7, "NA"),
        feature_b=lists.map("{:,}".format),
        feature_c=np.where(songs["feature_c"] > 0, "Minor", "Major"),
        feature_d=["1"] + ["#N/A"] * 239,
    )
    got, kept = load(table), songs.index % 24 != 7
    assert got.supplied["feature_b"].tolist() == lists[kept].tolist()
    assert got.supplied["feature_c"].tolist() == (songs["feature_c"] > 0)[kept].tolist()
    Path("new.csv").write_text("feature_a,feature_b,feature_c\n1.5,900,minor\n")
    said = command("songs.csv", "--score", "new.csv")
    assert "10 of 240 rows have no value of feature_a, first at songs.csv, row 9" in said
    assert "most rows have no value: feature_d" in said
    assert scored()["probability"][0] > 0.8


def test_files_of_further_titles_or_further_columns_are_one_catalogue(command, songs):
    whole = load(songs)
    songs[:100].to_csv("a.csv", index=False)
    songs[100:].iloc[:, ::-1].to_csv("b.csv", index=False, sep="\t")
    songs.filter(regex="^(?!feature)").to_csv("chart.csv", index=False)
    songs.filter(regex="^id|feature")[::-1].to_csv("sound.csv", index=False)
    for files in (["a.csv", "b.csv"], ["sound.csv", "chart.csv"]):
        both = load_catalogue(CatalogueSpec(table=files))
        pd.testing.assert_frame_equal(both.supplied, whole.supplied)
        pd.testing.assert_frame_equal(both.labels, whole.labels)
    command("a.csv", "b.csv")
    assert json.loads(Path("a_hits/summary.json").read_bytes())["titles"] == 240
    songs[100:].assign(label_odd=2).to_csv("b.csv", index=False)
    with pytest.raises(InputError, match=r"^b\.csv, row 2: label_odd"):
        command("a.csv", "b.csv")


def test_with_no_features_the_numeric_columns_are_proposed_at_once(command, songs):
    table = songs.rename(columns=lambda name: name.removeprefix("feature_")).assign(url="x")
    with pytest.raises(InputError, match=r"--features a,b,c$"):
        load(table)
