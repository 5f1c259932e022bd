"""Manifests, trial files, schedules and the file of proposed excerpts."""

import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorability.errors import InputError
from memorability.study import manifest as manifests
from memorability.study.excerpts import edited_times, excerpts_file, with_edits, write_proposals
from memorability.study.manifest import open_manifest, read_manifest
from memorability.study.trials import Trial, read_schedule, read_trials

CLEAN = """youtube_id,start_s,end_s,score,views,country,group
-o2qUD1g7xM,83.5,90.25,0.65,38319601,NA,Beyonc\xe9
thc1MtNagC8,1.1,6.2,0.125,1250,VN,Guns N' Roses
"""
SPREADSHEET = (
    "My clips;;;;;;\r\n;;;;;;\r\nYouTube ID;Start (s);END_S;Score;Views;Country;Group\r\n"
    "https://youtu.be/-o2qUD1g7xM?t=3;1:23,5;0:01:30,25;65%;38.319.601;NA;Beyonc\xe9\r\n;;;;;;\r\n"
    " thc1MtNagC8 ;1,1;6,2;0,125;1.250;VN;Guns\xa0N\u2019 Roses\r\n"
)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "clips.csv"

    def written(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        excerpts_file(path).unlink(missing_ok=True)
        return path

    return written


def values(path):
    return [replace(entry, place="") for entry in read_manifest(path)]


def test_a_clean_manifest_is_read_as_written(write):
    first, _ = read_manifest(write(CLEAN))
    assert (first.clip_id, first.start_s, first.end_s) == ("-o2qUD1g7xM", 83.5, 90.25)
    assert (first.score, first.views, first.country) == (0.65, 38_319_601, "NA")
    assert first.url == "https://www.youtube.com/watch?v=-o2qUD1g7xM"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((SPREADSHEET, encoding) for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16")),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", " , ").replace("\n", "\r"), "utf-8"),
        (CLEAN.replace("\n", ",\n"), "utf-8"),
        (CLEAN.replace("youtube_id,start_s,end_s", "Video ID,Start time,End (sec)"), "utf-8"),
        (unicodedata.normalize("NFD", CLEAN), "utf-8"),
        (CLEAN.replace("\n-o2", "\n'-o2").replace("83.5", '"83,5"'), "utf-8"),
    ],
    ids=lambda value: value[:9],
)
def test_a_manifest_as_people_save_it_equals_the_clean_one(write, text, encoding):
    assert values(write(text, encoding)) == values(write(CLEAN))


@given(
    st.from_regex(r"[A-Za-z0-9_-]{11}", fullmatch=True),
    st.sampled_from(
        [
            "{}",
            "youtu.be/{}?si=x",
            "https://www.youtube.com/watch?list=PL1&v={}&t=9s",
            "http://m.youtube.com/shorts/{}/",
            "https://music.youtube.com/watch?v={}#x",
        ]
    ),
)
def test_every_spelling_of_a_link_gives_its_id(write, video, link):
    (entry,) = read_manifest(write(f"url\n{link.format(video)}\n"))
    assert (entry.clip_id, entry.url) == (video, f"https://www.youtube.com/watch?v={video}")


def test_ids_stay_text_and_files_lie_beside_the_manifest(write):
    path = write("id,file\n00123,in\\a.wav\n1e5,b.wav\nNA,b.wav\n'=SUM(A1),b.wav\n,-c.mp3\n")
    entries = read_manifest(path)
    assert [entry.clip_id for entry in entries] == ["00123", "1e5", "NA", "=SUM(A1)", "-c"]
    assert entries[0].file == path.parent / "in/a.wav"


def test_a_column_with_the_proper_name_wins_over_an_alias(write):
    assert read_manifest(write("id,clip_id\n1,a\n"))[0].clip_id == "a"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("thc1MtNagC8", "#NAME?", "youtube_id '#NAME.' is a spreadsheet's error"),
        ("thc1MtNagC8", "-o2qUD1g7xM", "is also in .*row 2"),
        ("thc1MtNagC8", "https://www.youtube.com/playlist?list=PL1", "not a YouTube id"),
        ("thc1MtNagC8", "", "names no clip"),
        ("0.125", "high", "score 'high' is not a number"),
        ("6.2", "1", "not after start_s"),
        ("6.2", "", "end_s is empty"),
        ("6.2", "1.3", "0.2 s long"),
        ("1.1", "-1", "negative"),
        ("1.1", "1,1", "8 cells"),
    ],
)
def test_a_bad_row_is_named(write, old, new, cause):
    with pytest.raises(InputError, match=rf"clips\.csv, row 3: .*{cause}"):
        read_manifest(write(CLEAN.replace(old, new)))


def test_a_checksum_and_a_group_column_are_checked(write):
    with pytest.raises(InputError, match=r"row 2: clip_sha256 .* not 64"):
        read_manifest(write("clip_id,clip_sha256\na,9.1E+63\n"))
    with pytest.raises(InputError, match="no column artist"):
        open_manifest(write(CLEAN), group="artist")


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Start (mm:ss),End (mm:ss)", "1:23.5,1:30"),
        ("Start time (sec),End time (sec)", "83.5,90"),
        ("from,to", "1:23.5,90"),
        ("Onset (s),Offset (s)", "83.5,90"),
        ("start_ms,end_ms", "83500,90000"),
        ("Onset (ms),Offset (ms)", "83500,90000"),
        ("start,end,onset_frame", "83.5,90,7"),
    ],
)
def test_times_are_used_under_their_usual_names(write, header, cells):
    (entry,) = read_manifest(write(f"file,{header}\na.wav,{cells}\n"))
    assert (entry.start_s, entry.end_s) == (83.5, 90)


@pytest.mark.parametrize(
    "header",
    [
        "from",
        "onset",
        "start_ms",
        "offset",
        "start_frame",
        "clip_start",
        "t0",
        "timestamp",
        "tstart",
    ],
)
def test_other_columns_that_may_hold_times_are_refused_by_name(write, header):
    with pytest.raises(InputError, match=f"its column {header} may hold the times"):
        read_manifest(write(f"file,{header},duration\na.wav,83.5,6\n"))


def test_columns_that_hold_no_times_are_listed_as_unused(write):
    manifest = open_manifest(write("file,from,Start year,trend,onset_rate\na.wav,UK,1999,3,4.5\n"))
    assert manifest.others == ["from", "start_year", "trend", "onset_rate"]


def test_files_of_one_name_get_distinct_ids_which_trials_find(write):
    files = ["rock/93.mp3", "pop/93.mp3", "pop/7.mp3", "pop/7.wav", "pop/8.mp3"]
    ids = [entry.clip_id for entry in read_manifest(write("\n".join(["file", *files])))]
    assert ids == ["rock/93", "pop/93", "pop/7.mp3", "pop/7.wav", "8"]
    trials = write("file,hit\n" + "".join(f"{file},1\n" for file in files))
    assert list(read_trials(trials, known=ids)["clip_id"]) == ids


@pytest.mark.parametrize("footer", ["```", "Total,,0.7", "Mean:,,0.35\nSD,,0.1\n```", ",TOTAL,0.7"])
def test_a_closing_fence_or_row_of_totals_is_no_clip(write, footer):
    rows = "clip_id,file,score\nsum,,0.1\ntotal,total.wav,0.6\n"
    manifest = open_manifest(write(f"```csv\n{rows}{footer}\n"))
    assert [entry.clip_id for entry in manifest.entries] == ["sum", "total"]
    assert manifest.table.notes[-1].endswith("row 5 is a closing line, not a clip.")


def test_too_many_clips_are_refused(write, monkeypatch):
    monkeypatch.setattr(manifests, "MAX_CLIPS", 1)
    with pytest.raises(InputError, match="limit of 1 clips"):
        read_manifest(write(CLEAN))


def test_the_studys_own_tables_have_their_published_sizes(root):
    entries = read_manifest(root / "data/ytmm/clips.csv")
    trials = read_trials(root / "data/ytmm/trials.csv", known={one.clip_id for one in entries})
    assert (len(entries), len(trials)) == (235, 17_713)
    assert sum(entry.clip_id.startswith("-") for entry in entries) == 2
    assert sum(entry.accompaniment_only for entry in entries) == 16
    assert len(read_schedule(root / "data/ytmm/schedule.csv")) == 405


@given(
    st.lists(st.tuples(st.sampled_from(["007", "1e5", "-a"]), st.booleans(), st.integers(1, 999))),
    st.sampled_from([("0", "1"), ("FALSE", "TRUE"), ("no", "Yes"), ("0,0", "1,0")]),
)
def test_trials_are_the_same_however_a_hit_is_spelt(write, trials, words):
    trials = [("a", True, 1), *trials]
    lines = "".join(f"{clip};{words[hit]};{interval}\r\n" for clip, hit, interval in trials)
    path = write("Clip;Hit;Interval\r\n" + lines, "utf-8-sig")
    assert list(read_trials(path).itertuples(index=False)) == [Trial(*trial) for trial in trials]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("clip_id,hit\nb,1", "'b' is not in the manifest"),
        ("clip_id,hit\na,2", "hit '2' is not 1 or 0"),
        ("clip_id,correct\na,1", "it needs hit, and the header names no such column"),
        ("clip_id,hit,interval\na,1,0", "interval '0' is too short"),
        ("clip_id,hit,participant\na,1,", "participant is empty"),
        ("clip_id,hit,role\na,1,vigilance", "role 'vigilance' is not one of"),
    ],
)
def test_a_bad_trial_is_named(write, text, cause):
    with pytest.raises(InputError, match=f"row 2: .*{cause}"):
        read_trials(write(text), known={"a"})


def test_a_schedule_with_a_gap_is_refused(write):
    with pytest.raises(InputError, match="row 3: slot '2' is out of turn"):
        read_schedule(write("slot,stage,item,role\n0,1,0,filler\n2,1,1,filler\n"))


@pytest.fixture
def proposed(write):
    path = write("clip_id\n00123\n=SUM(A1)\n")
    write_proposals(path, {"00123": (0.5, 6.25), "=SUM(A1)": (0.0, 4.0)})
    return path


def change(manifest, *replacements):
    text = excerpts_file(manifest).read_text()
    for old, new in replacements:
        text = text.replace(old, new, 1)
    excerpts_file(manifest).write_text(text)


def test_an_edit_outlives_new_proposals(proposed):
    assert edited_times(proposed) == {}
    change(proposed, ("6.25", "0:08.5"))
    write_proposals(proposed, {"00123": (1.0, 7.0), "=SUM(A1)": (1.0, 5.0)})
    assert edited_times(proposed) == {"00123": (0.5, 8.5)}
    assert "\n'=SUM(A1),1.0,5.0,1.0,5.0\n" in excerpts_file(proposed).read_text()


def test_a_column_of_notes_outlives_new_proposals(proposed):
    change(proposed, ("end_s\n", "end_s,notes\n"), ("6.25\n", '6.25,"loud, late"\n'))
    write_proposals(proposed, {"00123": (1.0, 7.0), "new": (0.0, 5.0)})
    lines = excerpts_file(proposed).read_text().splitlines()
    assert lines[0].endswith(",notes")
    assert lines[1::2] == ['00123,1.0,7.0,1.0,7.0,"loud, late"', "new,0.0,5.0,0.0,5.0,"]


def test_saving_in_a_spreadsheet_is_no_edit_and_is_not_undone(proposed):
    file = excerpts_file(proposed)
    saved = file.read_text().replace(",", ";").replace(".0", "").replace(".", ",")
    file.write_text(saved, encoding="utf-8-sig")
    write_proposals(proposed, {"00123": (0.5, 6.25)})
    assert edited_times(proposed) == {}
    assert file.read_text(encoding="utf-8-sig") == saved


def test_deleting_every_row_drops_the_edits(proposed):
    excerpts_file(proposed).write_text("clip_id,start_s,end_s,proposed_start_s,proposed_end_s\n")
    assert edited_times(proposed) == {}


@pytest.mark.parametrize(
    ("replacements", "cause"),
    [
        ([("00123", "123"), ("6.25", "8")], "the edited clip '123' is not in"),
        ([("'=SUM(A1)", "00123")], "row 3: clip_id '00123' is there twice"),
        ([("6.25", "0.2")], "row 2: end_s .* is not after"),
    ],
)
def test_an_edit_is_never_lost_in_silence(proposed, replacements, cause):
    change(proposed, *replacements)
    with pytest.raises(InputError, match=cause):
        with_edits(read_manifest(proposed), proposed)
