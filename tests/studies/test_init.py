"""What `init` makes of a user's tables."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from studies.support import init, label, melody, prepare, scored, write

from memorability.errors import AudioError, InputError
from memorability.study.inputs import check_study, study_entries
from memorability.study.measures.labels import measures_summary
from memorability.study.notes import study_notes
from memorability.study.params.load import load_params, update_params
from memorability.study.params.runs import all_runs

RATED = scored(**{"Calmness (1-5)": np.linspace(1, 5, 12), "Größe": range(0, 120, 10)})


def test_each_named_column_is_a_target_on_its_own_scale_and_all_share_features(tmp_path):
    params, printed = init(tmp_path, "--target 'Calmness (1-5)' --target Größe", RATED)
    assert "not used: score." in printed
    runs = all_runs(params)
    best = [runs[name] for name in params.recommended]
    assert [(run.target, run.is_rate) for run in best] == [
        ("calmness_1_5", False),
        ("grösse", False),
    ]
    assert best[0].tables == best[1].tables
    labels = label(tmp_path)
    assert list(labels.loc["11", ["calmness_1_5", "grösse"]]) == [5, 110]
    assert "score" not in labels


def test_a_score_outside_0_to_1_is_a_rating(tmp_path):
    params, printed = init(tmp_path, table=scored(score=range(0, 96, 8)))
    assert not params.target_of("best").is_rate
    assert "score runs from 0 to 88, so it is a rating" in printed


def test_a_later_slip_in_a_hit_rate_is_named(tmp_path):
    params, _ = init(tmp_path, table=scored())
    scored(score=[65, *np.linspace(0, 1, 11)]).to_csv(tmp_path / "clips.csv", index=False)
    with chdir(tmp_path / "study"), pytest.raises(InputError, match="row 2: score 65 is not betw"):
        check_study(params, study_entries(params.data))


@pytest.mark.parametrize("name", ["memorability", "onset", "ps", "false_alarms"])
def test_a_rating_may_have_a_name_that_means_something_else_here(tmp_path, name):
    table = RATED.drop(columns="score").assign(**{name: range(12)})
    params, _ = init(tmp_path, f"--target Größe --target {name} --preset full", table)
    assert [params.target_of(one).name for one in params.recommended] == ["grösse", name]
    assert params.experiments["ehc_svr_ps"].pitch_shift
    assert label(tmp_path)[name]["7"] == 7


def test_a_clip_may_lack_one_of_its_ratings(tmp_path):
    table = RATED.assign(liking=["", "NA", *range(10)])
    _, printed = init(tmp_path, "--target Größe --target liking", table)
    assert "Clips with no liking, which its models leave out: 2." in printed
    assert label(tmp_path)["liking"].count() == 10


@pytest.mark.parametrize(
    ("options", "table", "cause"),
    [
        ("--target calm", RATED, "no column calm to predict, only file, score, calmness_1_5"),
        ("--target file", RATED, "the column file has another use"),
        ("--target n_trials", scored(n_trials=range(12)), "n_trials has another use"),
        ("--target a", scored(a=3), "every clip has the same a, 3"),
        ("--target a", scored(a=["", *range(11)]), "row 2: it has no a"),
        ("", RATED.drop(columns="score"), "row 2: it has no score.*--target"),
        ("", scored(score=0.5), "every clip has the same score"),
        ("", scored(start=0, end=30), "row 2: the excerpt is 30 s long.*--whole-tracks"),
        ("--trials hits.csv", scored(), r"hits\.csv: every clip has the same score, 1,"),
    ],
)
def test_a_study_that_cannot_work_is_refused_and_leaves_nothing(tmp_path, options, table, cause):
    table[["file"]].assign(hit=1).to_csv(tmp_path / "hits.csv", index=False)
    with pytest.raises(InputError, match=cause):
        init(tmp_path, options, table)
    assert not (tmp_path / "study").exists()


def test_first_hearings_go_with_scores_that_the_manifest_gives(tmp_path):
    firsts = scored()[["file"]].assign(n_new=range(20, 8, -1), n_repeat=range(12))
    firsts.to_csv(tmp_path / "firsts.csv", index=False)
    params, _ = init(tmp_path, "--first-hearings firsts.csv", scored())
    assert params.recommended == ["best", "best_recognition", "best_false_alarms"]
    labels = label(tmp_path).loc["6"]
    assert [labels["false_alarm_rate"], labels["recognition"]] == pytest.approx([0.3, 0.2])
    # With no n_trials the measures can be compared, but their noise is unknown.
    counts = firsts.assign(clip_id=[str(index) for index in range(12)])
    measures = measures_summary(label(tmp_path).reset_index(), counts, seed=0)
    assert measures["with_score"].notna().all()
    assert measures["noise_ceiling"].isna().all()


def test_false_alarms_that_never_came_get_no_model(tmp_path):
    scored()[["file"]].assign(n_new=9, n_repeat=0).to_csv(tmp_path / "firsts.csv", index=False)
    params, printed = init(tmp_path, "--first-hearings firsts.csv", scored())
    assert params.recommended == ["best", "best_recognition"]
    assert "no model of false_alarm_rate" in printed


@pytest.fixture
def long_files(tmp_path):
    for index in range(12):
        write(tmp_path / f"{index}.wav", melody(index, 14 if index < 2 else 1))
    return tmp_path


@pytest.mark.parametrize(
    ("options", "unit"),
    [
        ("--target Größe", "track"),
        ("--whole-tracks", "track"),
        ("--target Größe --excerpts", "clip"),
        ("", "clip"),
    ],
)
def test_a_long_file_is_described_whole_or_its_cut_is_announced(long_files, options, unit):
    params, printed = init(long_files, options, RATED)
    assert (params.audio.unit, params.audio.fit) == (unit, "natural")
    assert ("described whole" if unit == "track" else "no times: 2. Of each, only") in printed


def test_the_results_say_which_files_were_cut_and_which_columns_were_not_used(long_files):
    params, _ = init(long_files, table=RATED)
    prepare(long_files)
    label(long_files)
    with chdir(long_files / "study"):
        unused, cut = study_notes(params)
    assert unused.endswith("not used: calmness_1_5, grösse.")
    assert cut.startswith("Long files with no times: 2.")
    assert len(pd.read_csv(long_files / "clips.excerpts.csv")) == 2


def test_a_silent_or_tiny_track_is_named_by_its_row(long_files):
    write(long_files / "3.wav", np.zeros(400_000))
    write(long_files / "4.wav", melody(4, 0.2))
    init(long_files, "--whole-tracks", RATED)
    with pytest.raises(AudioError, match=r"row 5: .*3\.wav: it is silent\n.*row 6: .*0\.20 s long"):
        prepare(long_files)


@pytest.mark.parametrize(
    ("presets", "has", "lacks"),
    [
        ("", set(), {"transformer", "ehc_mlp", "ehc_svr_ps", "ehc_svr_k20"}),
        ("quick", set(), {"transformer", "ehc_mlp"}),
        ("full", {"transformer_ps", "convnet_mlp", "ehc_mlp_k20"}, set()),
        ("paper", {"transformer_ps", "convnet_mlp", "ehc_mlp_k20"}, set()),
        ("quick paper", {"ehc_svr_ps", "ehc_mlp_k20"}, {"transformer", "convnet_mlp"}),
        ("paper quick", {"ehc_svr_ps", "ehc_mlp_k20"}, {"transformer", "convnet_mlp"}),
    ],
)
def test_the_papers_rows_are_one_preset_away(tmp_path, presets, has, lacks):
    params, _ = init(tmp_path, " ".join(f"--preset {name}" for name in presets.split()), scored())
    runs = all_runs(params)
    assert has | {"best", "melody"} <= runs.keys()
    assert not lacks & runs.keys()
    assert params.features.keys() == {
        table for one in params.experiments.values() for table in one.features
    }
    assert ("handcrafted" in params.features) == bool(params.rival_of("best")) == bool(has)
    assert (params.handcrafted.stems == "spleeter") == ("paper" in presets)


def test_parameters_without_the_new_keys_keep_stretched_clips(tmp_path):
    init(tmp_path, table=scored())
    update_params(tmp_path / "study/params.yaml", {"audio.fit": "REMOVE", "audio.unit": "REMOVE"})
    audio = load_params(tmp_path / "study/params.yaml").audio
    assert (audio.unit, audio.fit) == ("clip", "stretch")
