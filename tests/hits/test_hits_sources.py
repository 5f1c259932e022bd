import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

from memorability.errors import InputError
from memorability.hits import sheet
from memorability.hits.catalogue import load_catalogue
from memorability.hits.experiment import fit
from memorability.hits.scores import area_under_roc
from memorability.study.params.hits import ROLES, CatalogueSpec, Protocol


@pytest.fixture
def read(tmp_path):
    def read(table, encoding="utf-8", **keys):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "songs.csv").write_bytes(text.encode(encoding))
        return load_catalogue(CatalogueSpec(table=str(tmp_path / "songs.csv"), **keys))

    return read


def test_a_spreadsheets_catalogue_reads_as_the_clean_one(read, songs):
    saved = songs.assign(
        popularity=[f"{count:,}".replace(",", ".") for count in songs["popularity"]],
        label_loud=songs["label_loud"].map({0: "FALSE", 1: "TRUE"}),
    ).rename(columns=lambda name: name.title().replace("_", ": "))
    text = saved.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    clean, other = read(songs), read(f"My songs\r\n\r\n{text};;;\r\n", "utf-8-sig")
    pd.testing.assert_frame_equal(other.labels, clean.labels)
    assert other.titles == clean.titles == songs["title"].tolist()
    assert (other.supplied == songs.filter(like="feature_")).all(axis=None)
    assert clean.labels["popularity high"].sum() == 80
    assert clean.labels["popularity high"][songs["popularity"].idxmax()]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=8), st.sampled_from([",.", ";,", "\t."])
)
def test_features_survive_any_dialect(read, values, marks):
    table = pd.DataFrame({"id": range(len(values)), "feature_x": values})
    text = table.to_csv(index=False, sep=marks[0], decimal=marks[1])
    assert read(text).supplied["feature_x"].tolist() == values


@pytest.mark.parametrize("cells", ["Low HIGH medium", "4.125 4.5 4.25", "999 1.200.000 1.001"])
def test_popularity_is_words_fractions_or_counts(read, cells):
    labels = read(
        "id,plays\n" + "".join(map("{},{}\n".format, "abc", cells.split())), popularity="Plays"
    ).labels
    assert labels.to_numpy().argmax(axis=1).tolist() == [0, 2, 1]


def test_tags_artists_and_unused_columns(read, songs):
    got = read(
        songs.assign(
            genre=["Rock; Pop", "\uff52ock.", ""] * 80,
            tags=["once"] + [""] * 239,
            artist=["ABBA", " abba", "NA", "", "", "00123"] * 40,
            mood=1999,
        )
    )
    assert got.labels.iloc[:, 5:].sum().to_dict() == {"genre pop": 80, "genre rock": 160}
    assert got.credits[:6] == [["abba"], ["abba"], [], [], [], ["00123"]]
    assert got.unused == ["mood"]


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("id", "#NAME?", "spreadsheet's error"),
        ("popularity", "", "popularity is empty"),
        ("popularity", "many", "not a number"),
        ("label_loud", "2", "not 1 or 0"),
        ("feature_a", "loud", "not a number"),
        ("feature_a", "1e200", "beyond the limit"),
    ],
)
def test_a_bad_cell_is_refused_by_row(read, songs, column, cell, cause):
    table = songs.astype(str)
    table.loc[5, column] = cell
    with pytest.raises(InputError, match=rf"songs\.csv, row 7: .*{cause}"):
        read(table)


@pytest.mark.parametrize("column", ["popularity", "feature_a"])
def test_a_row_of_totals_is_no_title(read, songs, column):
    table = songs[["title", column]]
    total = pd.DataFrame([{"title": "Summe", column: round(table[column].sum(), 4)}])
    with pytest.raises(InputError, match=r"songs\.csv, row 242: it holds the total"):
        read(pd.concat([table, total]))


def test_a_row_of_totals_is_found_beside_a_column_of_words(read, songs):
    table = songs[["feature_a"]].assign(feature_mode=["Major", "Minor"] * 120)
    with pytest.raises(InputError, match="row 242: it holds the total"):
        read(pd.concat([table, pd.DataFrame({"feature_a": [round(table["feature_a"].sum(), 4)]})]))


@pytest.mark.parametrize("role", [*ROLES, "features"])
def test_a_missing_column_is_refused_with_its_option_and_the_tables_columns(read, role):
    given = {role: ["Nope"] if role == "features" else "Nope"}
    with pytest.raises(InputError, match=rf"no column nope.*--{role}\b.*: uri, bpm, target$"):
        read("URI,BPM,Target\na,120,1\n", **given)


def test_columns_are_found_by_option_by_pattern_or_by_their_usual_names(read):
    table = "Track Name,artist(s)_name,mfcc 1,mfcc 2,Explicit,feature_x,Release Date,Plays\n"
    table += "Help,Beatles,1,2,False,3,1965-07-19,7\n"
    got = read(table, popularity="plays", features=["MFCC*", "explicit"])
    assert got.supplied.iloc[0].to_dict() == {"explicit": 0, "mfcc_1": 1, "mfcc_2": 2}
    assert (got.titles, got.credits, got.dates, got.unused) == (
        ["Help"],
        [["beatles"]],
        [19650719],
        ["feature_x"],
    )
    assert "plays" not in read(table, popularity="plays", features=["*"]).supplied
    with pytest.raises(InputError, match="plays is the popularity, so it cannot be a feature"):
        read(table, popularity="plays", features=["plays"])


@pytest.mark.parametrize(
    "cells", ["0 1 1", "No YES yes", "FALSE TRUE TRUE", "flop hit hit", "low high high", "-1 1 1"]
)
def test_a_yes_or_no_column_is_one_label(read, cells):
    labels = read("top\n" + cells.replace(" ", "\n"), popularity="top").labels
    assert labels.to_dict("list") == {"popularity high": [False, True, True]}


def test_lists_of_genres_give_plain_labels(read, songs):
    cells = [
        "['pop', 'rock']",
        '["Pop", "drum, bass"]',
        "[]",
        "['rock' \"rock 'n' roll\"]",
        "{pop,rock}",
        "pop",
    ]
    got = read(songs[["id"]].assign(genres=cells * 40)).labels.sum().to_dict()
    assert got == {
        "genre drum, bass": 40,
        "genre pop": 160,
        "genre rock": 120,
        "genre rock 'n' roll": 40,
    }


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["1999", "2001.0", "", "unknown"], [19990000, 20010000, np.nan, np.nan]),
        (["1999-05-31", "2001/01/02 10:00", "0"], [19990531, 20010102, np.nan]),
        (["36311", "36893"], [19990531, 20010102]),
        (
            ["1999-05-31", "01/02/2001", "20030405", "May 2004"],
            [19990000, 20010000, 20030000, 20040000],
        ),
    ],
)
def test_dates_are_as_fine_as_all_of_them_allow(read, cells, dates):
    np.testing.assert_array_equal(read(pd.DataFrame({"id": 1, "date": cells})).dates, dates)


def test_a_named_column_of_dates_must_hold_years(read):
    with pytest.raises(InputError, match="row 2: out '1/2/99' holds no year"):
        read("id,out\na,1/2/99\n", year="out")


def test_limits_are_checked(read, songs, monkeypatch):
    with pytest.raises(InputError, match="2,001 labels; the limit is 2,000"):
        read("id," + ",".join(f"label_{n}" for n in range(2001)) + "\n1\n")
    monkeypatch.setattr(sheet, "MAX_TITLES", 100)
    with pytest.raises(InputError, match="limit of 100 titles"):
        read(songs)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda songs: songs[:30], "30 titles give no label"),
        (lambda songs: songs[["title"]].assign(plays=1), "--popularity.*not used: plays"),
        (lambda songs: songs[["id", "popularity"]], "nothing to learn from"),
        (lambda songs: songs[["id", "label_odd"]].assign(popularity=1), "nothing to learn from"),
        (lambda songs: songs.assign(artist=["a", "b"] * 120), "2 artists"),
    ],
)
def test_a_catalogue_that_cannot_answer_says_why(read, songs, change, cause):
    with pytest.raises(InputError, match=rf"songs\.csv: .*{cause}"):
        fit(read(change(songs)), {}, Protocol())


@pytest.mark.parametrize(
    ("keys", "cause"), [({}, "table must"), ({"source": "fma", "artist": "x"}, "artist means")]
)
def test_a_data_sets_keys_must_fit_its_source(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        CatalogueSpec(**keys)


def test_fma_has_its_published_shape(assets):
    fma = load_catalogue(CatalogueSpec(source="fma"))
    assert fma.supplied.shape == (4802, 8)
    assert fma.labels[["genre rock", "genre hip-hop"]].sum().tolist() == [3892, 910]
    speechiness = fma.supplied["speechiness"].to_numpy()
    assert area_under_roc(fma.labels["genre hip-hop"].to_numpy(), speechiness) > 0.8


def test_cal500s_later_rows_are_paired_as_a_model_of_its_first_rows_expects(assets):
    cal500 = load_catalogue(CatalogueSpec(source="cal500"))
    assert (cal500.supplied.shape, cal500.labels.shape) == ((440, 68), (440, 174))
    features, labels = scale(cal500.supplied), (cal500.labels - cal500.labels.mean()).to_numpy()
    fit = Ridge(300).fit(features[:150], labels[:150]).predict(features) @ labels.T
    for rows in np.arange(150, 438).reshape(6, -1):
        assert np.argmax([fit[rows, rows + shift].mean() for shift in range(-2, 3)]) == 2
