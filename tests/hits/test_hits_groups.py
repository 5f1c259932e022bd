"""Copies, artists and duets stay on one side, so noise is not taken for signal."""

import numpy as np
import pandas as pd
import pytest
from hits.noise_catalogues import noise
from hypothesis import given, settings
from hypothesis import strategies as st

from memorability.hits.catalogue import Catalogue, Popularity, load_catalogue
from memorability.hits.copies import song_codes
from memorability.hits.experiment import run_experiment, sets_and_groups
from memorability.hits.feature_sets import musical_sets
from memorability.hits.groups import Groups, draw_halvings
from memorability.study.credits import artist_keys
from memorability.study.params.hits import CatalogueSpec, Protocol

QUICK = Protocol(splits=2, permutations=199)


def songs_of(count, features=None, **columns):
    catalogue = Catalogue(
        "made", pd.DataFrame(index=range(count)), None, pd.DataFrame(features), **columns
    )
    return song_codes(catalogue, musical_sets(catalogue, {}), {})


@pytest.mark.parametrize(
    ("credit", "names"),
    [
        ("Drake Featuring Rihanna", "drake rihanna"),
        ("['Drake', \"Guns N' Roses\"]", "drake gunsnroses"),
        ('["Beyonc\\u00e9"]', "beyonce"),
        ("Lil Nas X & T .I. (ft. The Game)", "lilnasx ti game"),
        ("G-Eazy x Bebe Rexha Feat. X Ambassadors", "geazy beberexha xambassadors"),
        ("A;B, C and D With E vs. F", "a b c d e f"),
        ("Daft Punk", "daftpunk"),
        ("Little Feat", "littlefeat"),
        ("[dunkelbunt]", "dunkelbunt"),
        ("!!!", "!!!"),
        ("[]", ""),
    ],
)
def test_a_credit_names_each_of_its_artists(credit, names):
    assert artist_keys(credit) == names.split()


def test_a_guest_in_a_title_is_an_artist():
    assert artist_keys("Flume", "Say It (feat. Tove Lo) - Remix") == ["flume", "tovelo"]
    assert artist_keys("U2", "With or Without You") == ["u2"]


def test_versions_of_a_title_are_one_song_unless_other_artists_made_it():
    titles = [
        "Help!",
        "HELP - Single Version",
        "Help (Live)",
        "Help 2009 Remaster",
        "Help",
        "Helpless",
    ]
    assert songs_of(6, titles=titles).tolist() == [0, 0, 0, 0, 0, 1]
    artists = ["Beatles", "The Beatles", "X & Beatles", "Beatles", "Y", "Beatles"]
    related = {"artist": list(map(artist_keys, artists))}
    assert songs_of(6, titles=titles, related=related).tolist() == [0, 0, 0, 0, 1, 2]


def test_ids_and_lyrics_give_copies_away_and_placeholders_do_not():
    assert songs_of(3, ids=["a", "b", "a"]).tolist() == [0, 1, 0]
    assert songs_of(4, lyrics=["la " * 50, "LA " * 50, "none", "none"]).tolist() == [0, 0, 1, 2]
    assert songs_of(100, titles=["Untitled"] * 100).max() == 99


@pytest.mark.parametrize("width", [5, 12, 100])
@pytest.mark.parametrize("blur", [0, 0.03])
def test_features_give_copies_away(width, blur):
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(200), 3)
    values = rng.normal(size=(200, width))[truth] + blur * rng.normal(size=(600, width))
    codes = songs_of(600, values * np.geomspace(1, 1e5, width))
    assert (codes[::3] == codes[1::3]).all()
    assert (codes[::3] == codes[2::3]).all()
    assert codes.max() > 170


@pytest.mark.parametrize("width", [1, 3, 12])
def test_features_that_are_alike_by_chance_make_no_copies(width):
    rng = np.random.default_rng(0)
    assert songs_of(500, rng.normal(size=(500, width))).max() >= 497
    assert songs_of(500, rng.integers(2, size=(500, width))).max() == 499


def with_guests(rng, share, guests=1):
    casts = [
        [row // 5, *rng.integers(80, size=guests * (rng.random() < share))] for row in range(400)
    ]
    catalogue = Catalogue(
        "made", Popularity("plays", rng.random(400)).labels, related={"artist": casts}
    )
    return casts, catalogue, Groups(catalogue, np.arange(400))


def named(casts, side):
    return {number for row in np.flatnonzero(side) for number in casts[row]}


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1), st.floats(0, 0.7))
def test_no_artist_lies_on_both_sides_and_only_duets_are_set_aside(seed, share):
    casts, catalogue, groups = with_guests(np.random.default_rng(seed), share)
    for train, test in draw_halvings(catalogue, groups, QUICK)[0]:
        assert named(casts, train).isdisjoint(named(casts, test))
        assert all(len(casts[row]) > 1 for row in np.flatnonzero(~train & ~test))


def test_a_few_duets_join_their_artists_groups():
    casts, _, groups = with_guests(np.random.default_rng(0), 0.04)
    duets = [(row, cast[1]) for row, cast in enumerate(casts) if len(cast) > 1]
    assert len(duets) > 10
    assert all(groups.codes[row] == groups.codes[5 * guest] for row, guest in duets)


def test_where_no_split_can_part_the_artists_their_true_count_is_given():
    casts, catalogue, groups = with_guests(np.random.default_rng(0), 1, guests=4)
    for train, test in draw_halvings(catalogue, groups, QUICK)[0]:
        both = named(casts, train) & named(casts, test)
        assert groups.on_both_sides((train, test)) == len(both) > 0


def test_noise_with_copies_and_shared_artists_is_not_learnt_though_a_plain_split_learns_it(
    tmp_path,
):
    def learnt(catalogue, sets, groups):
        labels = run_experiment(catalogue, sets, groups, QUICK).labels
        return (labels.loc[labels["features"] != "dummy", "p_value"] <= 0.05).any()

    ours, plain = [], []
    for seed in range(8):
        noise(seed, songs=150).to_csv(tmp_path / "noise.csv", index=False)
        catalogue = load_catalogue(CatalogueSpec(table=str(tmp_path / "noise.csv")))
        sets, groups = sets_and_groups(catalogue, {})
        ours.append(learnt(catalogue, sets, groups))
        if seed < 2:
            bare = Catalogue("bare", catalogue.labels)
            plain.append(learnt(bare, sets, Groups(bare, np.arange(len(bare.labels)))))
    assert sum(ours) <= 1
    assert all(plain)
