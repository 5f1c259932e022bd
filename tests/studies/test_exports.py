"""From a played game to a study."""

import shutil

import numpy as np
import pytest
import soundfile
from game.support import door_of, make_game, play
from studies.support import init, label, melody, prepare, write

from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.core.files import read_json
from memorability.core.tables import read_csv
from memorability.game.export import export
from memorability.game.schedule import make_schedule


def played_export(folder, *, clips=12, people=12, **options):
    """Listeners recognise most repeats, and say Repeat to a fifth of the new clips."""
    for index in range(clips):
        write(folder / f"music/{index}.wav", melody(index, 3.5))
    rng = np.random.default_rng(0)
    with door_of(
        make_game(folder / "game", folder / "music", keep_guessers=True, **options)
    ) as door:
        for person in range(people):
            heard, answers = set(), []
            for slot in make_schedule(clips):
                again = slot.item in heard
                chance = again if slot.role == "vigilance" else 0.7 if again else 0.2
                answers.append("repeat" if rng.random() < chance else "new")
                heard.add(slot.item)
            play(door, f"p{person}", answers)
    export(folder / "game", folder / "export")
    return folder / "export"


@pytest.fixture(scope="module")
def stretched(tmp_path_factory):
    return played_export(tmp_path_factory.mktemp("played"))


@pytest.fixture
def exported(stretched, tmp_path):
    return shutil.copytree(stretched, tmp_path / "export")


def prepared(folder):
    """Each clip as it was heard, and as the study holds it."""
    prepare(folder)
    listed = read_json(folder / "study/results/features/clips.json")
    for row in read_csv(folder / "export/clips.csv").itertuples():
        ours = soundfile.read(folder / "study" / listed[row.clip_id]["file"])[0]
        yield decode(folder / "export" / row.file, rate=RATE), ours


@pytest.mark.parametrize("options", ["", "--trials export/trials.csv"])
def test_a_study_finds_the_exports_tables_and_has_the_games_measures(exported, tmp_path, options):
    params, printed = init(tmp_path, options, manifest="export/clips.csv")
    assert "export/first_hearings.csv" in printed
    assert "not used" not in printed
    assert params.recommended == ["best", "best_recognition", "best_false_alarms"]
    labels, games = label(tmp_path), read_csv(exported / "scores.csv").set_index("clip_id")
    for name in ("score", "false_alarm_rate", "recognition"):
        assert labels[name].to_dict() == pytest.approx(games[name].to_dict(), abs=1e-7)


def test_other_trials_do_not_get_the_exports_first_hearings(exported, tmp_path):
    shutil.copyfile(exported / "trials.csv", tmp_path / "pooled.csv")
    params, _ = init(tmp_path, "--trials pooled.csv", manifest="export/clips.csv")
    assert params.data.first_hearings is None


@pytest.mark.parametrize("removed", [[], ["export.json", "first_hearings.csv"]])
def test_stretched_clips_stay_as_they_were_heard(exported, tmp_path, removed):
    for name in removed:
        (exported / name).unlink()
    assert init(tmp_path, manifest="export/clips.csv")[0].audio.fit == "stretch"
    for heard, ours in prepared(tmp_path):
        assert np.corrcoef(heard, ours)[0, 1] > 0.999999


def test_clips_that_were_heard_at_their_own_speed_keep_it(tmp_path):
    played_export(tmp_path, own_speed=True)
    init(tmp_path, manifest="export/clips.csv")
    for heard, ours in prepared(tmp_path):
        stretch = heard[RATE : 2 * RATE]
        lag = np.correlate(ours[RATE - 500 : 2 * RATE + 500], stretch).argmax() - 500
        assert np.corrcoef(stretch, ours[RATE + lag :][:RATE])[0, 1] > 0.999
