"""What must never lie on both sides of a fold."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from signals import encode
from studies.support import init, label, melody, prepare, scored, write

from memorability.audio.format import RATE
from memorability.errors import InputError
from memorability.models.evaluation.folds import assign_folds
from memorability.study.groups import entry_relations, named_groups
from memorability.study.inputs import StudyTables
from memorability.study.manifest import Entry
from memorability.study.notes import listed_clips, study_notes
from memorability.study.params.load import load_params, update_params
from memorability.study.params.study import Data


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
    with pytest.raises(InputError, match=r"3 groups are too few.*by recording put 4 of 12"):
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


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 40), st.integers(1, 12)), min_size=1)
)
def test_excerpts_are_joined_exactly_where_a_chain_of_overlaps_links_them(spans):
    entries = [
        Entry(str(index), "", url=url, start_s=start, end_s=start + length)
        for index, (url, start, length) in enumerate(spans)
    ]
    groups = [*named_groups(entries, {"passage": entry_relations(entries)["passage"]})]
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
    _, printed = init(tmp_path, table=scored(Artist=artists))
    assert "Artists with several clips: 3; none of these is split." in printed
    clips = label(tmp_path)
    assert clips["group"].nunique() == 9
    assert clips["folds"][["0", "1"]].nunique() == clips["folds"][["2", "3", "4"]].nunique() == 1


def test_one_artists_own_sounds_are_a_study(tmp_path):
    init(tmp_path, table=scored(artist="me"))
    assert label(tmp_path)["group"].nunique() == 12


def groups_of(folder, table, **data):
    table.to_csv(folder / "clips.csv", index=False)
    data = Data(name="", clips=str(folder / "clips.csv"), **data)
    return StudyTables(data).group_names({})


BANDS = [f"Band {index // 4}" for index in range(24)]


@pytest.mark.parametrize("column", ["track_artist", "Artist(s) name", "Performer", "Album", "song"])
def test_a_relation_holds_under_any_usual_name_beside_two_group_cells(tmp_path, column):
    table = scored(24, group=["cover", "", "", "", "cover", *[""] * 19], **{column: BANDS})
    assert sorted(groups_of(tmp_path, table).value_counts()) == [4, 4, 4, 4, 8]


@pytest.mark.parametrize("blank", ["", '"'])
def test_an_artist_typed_on_the_first_of_its_rows_stands_for_all(tmp_path, blank):
    artists = [blank if index % 4 else name for index, name in enumerate(BANDS)]
    groups = groups_of(tmp_path, scored(24, artist=artists))
    assert list(groups.factorize()[0]) == [index // 4 for index in range(24)]


def test_unknown_artists_join_nothing_and_are_counted(tmp_path):
    artists = ["Sia", "Sia", "Unknown", "unknown", "Various Artists", "#N/A", *[""] * 6]
    _, printed = init(tmp_path, table=scored(artist=artists, album="Greatest Hits"))
    assert "Clips whose artist is not known: 10 of 12." in printed
    assert label(tmp_path)["group"].nunique() == 11


def test_forty_excerpts_of_ten_songs_in_a_games_export_are_ten_groups(tmp_path):
    source = {
        "source": [f"{at // 4}.mp3" for at in range(40)],
        "source_start_s": [0, 9, 18, 27] * 10,
    }
    assert groups_of(tmp_path, scored(40, **source)).nunique() == 10


def test_a_chain_names_its_relations_and_one_can_be_waived(tmp_path):
    table = scored(24, artist=BANDS, album=[f"Split {(index + 2) // 4}" for index in range(24)])
    cause = r"by artist and album put 24 of 24 .* without artist, 4; without album, 4.*--unrelated"
    with pytest.raises(InputError, match=cause):
        groups_of(tmp_path, table)
    init(tmp_path, "--unrelated album", table)
    assert label(tmp_path)["group"].nunique() == 6


def test_what_is_said_of_the_grouping_is_counted_from_the_folds(tmp_path):
    params, _ = init(tmp_path, table=scored(24, artist=BANDS))
    label(tmp_path)
    with chdir(tmp_path / "study"):
        assert "Artists with several clips: 6; none of these is split." in study_notes(params)[0]
        folds = pd.read_csv("results/folds.csv")
        folds.loc[0, "fold"] += 1
        folds.to_csv("results/folds.csv", index=False)
        assert "6; 1 of these are split." in study_notes(params)[0]


def test_artists_in_the_audios_tags_hold_after_the_audio_is_gone(tmp_path):
    kinds = ["flac", "ogg", "mp3", "wav"]
    files = [f"{index}.{kinds[index % 4]}" for index in range(12)]
    for index, name in enumerate(files):
        with soundfile.SoundFile(tmp_path / name, "w", RATE, 1) as file:
            file.artist = f"Band {index // 2}"
            file.write(melody(index, 1))
    _, printed = init(tmp_path, table=scored(file=files))
    assert "Artists with several clips: 6;" in printed
    prepare(tmp_path)
    for name in files:
        (tmp_path / name).unlink()
    assert label(tmp_path)["group"].nunique() == 6


def test_the_folds_of_ytmm_are_the_tracked_ones(root):
    with chdir(root):
        params = load_params()
        groups = StudyTables(params.data).group_names(listed_clips())
    drawn = assign_folds(list(groups.index), list(groups), folds=10, repeats=3, seed=0)
    assert list(drawn["fold"]) == list(pd.read_csv(root / "results/folds.csv")["fold"])
