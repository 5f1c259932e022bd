import itertools
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from game.listening import LOGOS, listen, write_logos
from game.support import door_of, make_game, slots_by_item, write_tones
from typer.testing import CliRunner

from memorability.audio import copies
from memorability.cli.game import app
from memorability.errors import AudioError, InputError
from memorability.game.export import export
from memorability.game.folder import set_up
from memorability.game.listener_test import read_test
from memorability.game.results import Scoresheet
from memorability.game.schedule import foil_counts, listener_schedule
from memorability.game.sounds import LISTENING_RATE, foil
from memorability.game.summary import outline


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    base = tmp_path_factory.mktemp("test")
    files = write_logos(base / "logos")
    set_up(base / "game", {"clips": str(base / "logos"), "test": True})
    listen(base / "game", 30, dict(zip(LOGOS, [0.5, 1, 0.5, 0.4, 0.3], strict=True)))
    return base / "game", files


def test_five_logos_take_five_minutes_among_foils_of_their_lengths(played):
    with door_of(played[0]) as door:
        assert outline(door)["minutes"] == 5
    clips = Scoresheet(played[0]).design.clips
    lengths = [soundfile.info(file).duration for file in played[1]]
    assert [clip.seconds for clip in clips] == pytest.approx(lengths * 6, abs=0.001)


def test_everyone_hears_each_candidate_twice_and_each_takes_each_place_equally_often(played):
    hearings = Scoresheet(played[0]).hearings
    candidates = hearings[hearings["clip_id"].isin(LOGOS)]
    assert (pd.crosstab(candidates["participant"], candidates["clip_id"]) == 2).all(axis=None)
    assert (pd.crosstab(candidates["slot"], candidates["clip_id"]) == 6).all(axis=None)
    foils = hearings[~hearings["clip_id"].isin(LOGOS)]
    assert set(
        foils[foils.duplicated(["participant", "clip_id"])].groupby("participant").size()
    ) == {5}


def test_the_verdict_has_the_exports_recognition_and_knows_files_by_content(played, tmp_path):
    game, files = played
    renamed = shutil.copy(files[1], tmp_path / "final.wav")
    test = read_test(game, [files[0], renamed, *files[2:], tmp_path / "absent.wav"])
    scores = Scoresheet(game).scores.set_index("clip_id").loc[list(LOGOS), "recognition"]
    assert [one.value for one in test.outcome.candidates] == pytest.approx(list(scores), abs=1e-4)
    assert list(test.excerpts)[test.outcome.leader] == str(renamed)
    assert test.synthesised_foils and test.passed + test.failed == 30
    (tmp_path / files[2].name).write_bytes(files[2].read_bytes()[:-2])
    with pytest.raises(InputError, match="tested 1 of these files"):
        read_test(game, [files[0], tmp_path / files[2].name])


def test_a_played_test_goes_on_by_the_command_that_began_it(played):
    before = Scoresheet(played[0]).design
    set_up(played[0], {"clips": str(played[1][0].parent), "test": True})
    assert Scoresheet(played[0]).design == before


@pytest.mark.parametrize("candidates", range(2, 13))
def test_every_size_of_test_has_a_schedule(candidates):
    sizes = foil_counts(candidates)
    for foils, seed in itertools.product([*sizes[:3], sizes[-1]], range(3)):
        schedule = listener_schedule(candidates, foils, seed=seed)
        pairs = [one for one in slots_by_item(schedule).values() if one[0].role == "short"]
        assert len(pairs) == candidates and len(slots_by_item(schedule)) == candidates + foils
        assert all(2 <= first.slot <= second.slot - 3 for first, second in pairs)


@pytest.mark.parametrize("seconds", [0.5, 2])
def test_synthesised_foils_are_varied(seconds):
    sounds = [foil(seconds, np.random.default_rng([0, number])) for number in range(39)]
    prints = [copies.fingerprint(one, rate=LISTENING_RATE) for one in sounds]
    assert copies.copy_groups(prints) == list(range(39))
    strongest_hz = [np.abs(np.fft.rfft(one)).argmax() / seconds for one in sounds]
    assert np.ptp(np.log2(strongest_hz)) > 2


def test_the_users_foils_may_lie_among_the_candidates(tmp_path):
    write_tones(tmp_path / "logos/foils", "abcdefghij")
    for name in "ab":
        (tmp_path / f"logos/foils/{name}.wav").rename(tmp_path / f"logos/{name}.wav")
    options = {"test": True, "foils": str(tmp_path / "logos/foils")}
    game = make_game(tmp_path / "game", tmp_path / "logos", **options)
    roles = {clip.clip_id: clip.fixed_role for clip in Scoresheet(game).design.clips}
    assert roles == {"a": "target", "b": "target"} | {f"foil/{one}": "foil" for one in "cdefghij"}
    with pytest.raises(InputError, match="no result yet"):
        read_test(game, sorted((tmp_path / "logos").glob("*.wav")))
    shutil.copy(tmp_path / "logos/a.wav", tmp_path / "logos/foils/c.wav")
    with pytest.raises(AudioError, match="same audio as 'a'"):
        make_game(game, tmp_path / "logos", **options)


def test_a_test_that_cannot_be_played_is_refused(tmp_path):
    one, five = write_tones(tmp_path / "one", "a"), write_tones(tmp_path / "five", "abcde")
    for source, options, message in [
        (one, {"test": True}, "takes 2 to 12 candidates, not 1"),
        (five, {}, "not 5. To find the best of a few, add --test"),
        (five, {"test": True, "foils": str(one)}, "need 6 to 235 foils, not 1"),
        (five, {"test": True, "foils": str(five)}, "foils, not 0"),
        (five, {"foils": str(one)}, "--foils needs --test"),
        (five, {"balance": "set"}, "this is a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            make_game(tmp_path / "game", source, **options)


def test_a_manifests_roles_and_columns_reach_the_deals_and_the_export(tmp_path):
    names = [f"c{number}" for number in range(16)]
    write_tones(tmp_path, names)
    manifest = pd.DataFrame(
        {
            "file": [f"{name}.wav" for name in names],
            "Role": ["Target"] * 8 + ["filler"] * 6 + ["vigilance"] * 2,
            "Set": ["high", "low"] * 8,
            "composer": "=Bach",
        }
    )
    manifest.to_csv(tmp_path / "clips.csv", index=False)
    game = make_game(tmp_path / "game", tmp_path / "clips.csv", balance="Set", items=8)
    listen(game, 4, {})
    trials = Scoresheet(game).hearings.query("role not in ('filler', 'vigilance')")
    assert set(trials["clip_id"]) == set(names[:8])
    low = trials["clip_id"].isin(names[1::2])
    assert list(low.groupby(trials["participant"]).mean()) == [0.5] * 4
    export(game, tmp_path / "out")
    exported = pd.read_csv(tmp_path / "out/clips.csv", index_col="clip_id")
    assert list(exported.loc["c1", ["set", "composer"]]) == ["low", "'=Bach"]

    manifest.assign(Set="low").to_csv(tmp_path / "clips.csv", index=False)
    with pytest.raises(InputError, match="would change its balance"):
        make_game(game, tmp_path / "clips.csv")
    with pytest.raises(InputError, match="no column mood to balance"):
        make_game(tmp_path / "other", tmp_path / "clips.csv", balance="mood")
    manifest.replace("vigilance", "catch").to_csv(tmp_path / "clips.csv", index=False)
    with pytest.raises(InputError, match="row 16: role 'catch' is not one of"):
        make_game(tmp_path / "other", tmp_path / "clips.csv")


def plan(*arguments):
    return CliRunner().invoke(app, ["plan", *map(str, arguments)], catch_exceptions=False).output


def test_a_plan_from_people_and_minutes():
    first, _, row, _ = plan("--people", 30, "--minutes", 5).splitlines()
    assert first == "5 candidates of 3 s and 25 foils take each listener about 5 min."
    assert 60 <= int(row.split()[1].rstrip("%")) <= 70
    assert "--items 22" in plan("--candidates", 5, "--people", 30, "--minutes", 4)
    with pytest.raises(InputError, match="at least 5 min"):
        plan("--candidates", 12, "--minutes", 3)
    as_published = plan("--clips", 235, "--people", 218)
    assert "About 163 will pass" in as_published and "consistency 0.83" in as_published
    assert "about 18 min" in plan("--clips", 235, "--people", 218, "--minutes", 20)
