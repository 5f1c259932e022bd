"""What must never lie on both sides of a fold."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from signals import encode
from studies.support import init, label, melody, prepare, scored, write

from memorability.audio.format import RATE
from memorability.errors import InputError
from memorability.study.groups import fold_groups
from memorability.study.manifest import Entry
from memorability.study.notes import study_notes
from memorability.study.params.load import update_params


def test_twelve_files_listed_twice_make_twelve_groups(tmp_path):
    files = [f"{index % 12}.wav" for index in range(24)]
    init(tmp_path, "--group clip_id", scored(24, clip_id=range(24), file=files))
    clips = label(tmp_path)
    assert clips["group"].nunique() == 12
    assert all(clips["folds"][f"{one}"] == clips["folds"][f"{one + 12}"] for one in range(12))


@pytest.mark.parametrize("fit", ["natural", "stretch"])
def test_copies_in_another_format_level_or_cut_share_a_fold(tmp_path, fit):
    tunes = [melody(index, 6) for index in range(9)]
    for index, samples in enumerate(tunes):
        write(tmp_path / f"{index}.wav", samples)
    write(tmp_path / "quiet.flac", 0.1 * tunes[0])
    encode(tmp_path / "coded.mp3", soxr.resample(tunes[1], RATE, 48_000), "libmp3lame")
    write(tmp_path / "later.wav", tunes[2][2 * RATE :])
    files = [f"{index}.wav" for index in range(9)] + ["quiet.flac", "coded.mp3", "later.wav"]
    params, _ = init(tmp_path, table=scored(file=files))
    update_params(tmp_path / "study/params.yaml", {"audio.fit": fit})
    prepare(tmp_path)
    clips = label(tmp_path)
    assert clips["group"].nunique() == 9
    assert list(clips["folds"][["quiet", "coded", "later"]]) == list(
        clips["folds"][["0", "1", "2"]]
    )
    with chdir(tmp_path / "study"):
        assert "3; coded (of 1), later (of 2), quiet (of 0)" in study_notes(params)[-1]


def test_a_study_of_three_recordings_is_refused_once_its_audio_shows_that(tmp_path):
    for index in range(12):
        write(tmp_path / f"{index}.wav", melody(index % 3, 2) / (1 + index))
    init(tmp_path, table=scored())
    prepare(tmp_path)
    with pytest.raises(InputError, match=r"3 groups are too few.*copies of one recording"):
        label(tmp_path)


def excerpts(files, starts):
    rows = [(f"{file}-{at}", f"{file}.wav", at, at + 5) for file in range(files) for at in starts]
    table = pd.DataFrame(rows, columns=["clip_id", "file", "start_s", "end_s"])
    return table.assign(score=np.linspace(0, 1, len(table)))


@pytest.mark.parametrize(
    ("starts", "options"), [([0, 1, 2, 3], ""), ([0, 4, 8, 12], "--group clip_id"), ([0, 60], "")]
)
def test_excerpts_of_one_song_share_a_fold(tmp_path, starts, options):
    init(tmp_path, options, excerpts(8, starts))
    clips = label(tmp_path)
    assert clips["group"].nunique() == 8
    assert (clips.groupby(clips.index.str[0])["folds"].nunique() == 1).all()


def test_one_long_file_of_many_sounds_is_still_a_study(tmp_path):
    init(tmp_path, table=excerpts(1, range(0, 60, 5)))
    assert label(tmp_path)["group"].nunique() == 12


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 40), st.integers(1, 12))))
def test_excerpts_are_joined_exactly_where_a_chain_of_overlaps_links_them(spans):
    entries = [
        Entry(str(index), "", url=url, start_s=start, end_s=start + length)
        for index, (url, start, length) in enumerate(spans)
    ]
    groups = fold_groups(entries, "group")
    for one, first in zip(entries, groups, strict=True):
        same = [other for other in entries if other.url == one.url]
        for other in same:
            between = range(
                min(one.start_s, other.start_s) + 1, max(one.start_s, other.start_s) + 1
            )
            linked = all(any(by.start_s < at < by.end_s for by in same) for at in between)
            assert (first == groups[entries.index(other)]) == linked


def test_an_artist_column_is_the_group_unasked_and_guests_count(tmp_path):
    artists = ["ABBA", "Abba", "Sia", "Zedd feat. Sia", "Zedd", *"ABCDEFG"]
    params, printed = init(tmp_path, table=scored(Artist=artists))
    assert params.data.group == "artist"
    assert "same artist stay in one fold" in printed
    clips = label(tmp_path)
    assert clips["group"].nunique() == 9
    assert clips["folds"][["0", "1"]].nunique() == clips["folds"][["2", "3", "4"]].nunique() == 1


def test_one_artists_own_sounds_are_a_study_and_the_column_is_listed(tmp_path):
    _, printed = init(tmp_path, table=scored(artist="me"))
    assert "not used: artist." in printed
