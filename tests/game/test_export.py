import json

import pytest
from game.support import FLAWLESS, door_of, make_short_game, play

from memorability.core.files import digest
from memorability.errors import InputError
from memorability.game.export import export
from memorability.game.planning import Evidence
from memorability.game.settings import Rules


def played_game(base):
    base.mkdir(exist_ok=True)
    game = make_short_game(base)
    (game / "consent.txt").write_text("text")
    with door_of(game) as door:
        play(door, "p1", FLAWLESS)
    return game


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_game_without_answers_exports_empty_tables_and_plans_nothing(tmp_path):
    game = make_short_game(tmp_path)
    for joined in 0, 1:
        summary = export(game, tmp_path / "out")
        assert f"{joined} participants" in summary
        assert "4 of 4 clips have no counted trial" in summary
        with pytest.raises(InputError, match="pilot's 0 trials"):
            Evidence(game)
        with door_of(game) as door:
            play(door, "p1", [])
    (tmp_path / "clips.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would replace clips.csv, "):
        export(game, tmp_path)


def test_an_edited_file_and_another_games_export_are_never_written_over(tmp_path):
    game, other, out = played_game(tmp_path), played_game(tmp_path / "other"), tmp_path / "out"
    export(game, out)
    table = out / "participants.csv"
    table.write_text(table.read_text().replace("\n", ",paid\n"))
    before = contents(out)
    with pytest.raises(InputError, match=r"would replace participants\.csv, "):
        export(game, out)
    with pytest.raises(InputError, match="holds the export of another game"):
        export(other, out)
    assert contents(out) == before
    table.rename(out / "paid.csv")
    export(game, out)
    assert contents(out)[out / "paid.csv"] == before[table]


def test_an_export_holds_the_clips_as_heard_and_none_that_left_it(tmp_path):
    game, out = played_game(tmp_path), tmp_path / "out"
    assert "gets at most 1." in export(game, out)
    (exported,) = (out / "audio").iterdir()
    assert exported.read_bytes() == (game / "clips" / exported.name).read_bytes()
    (out / "audio/mine.wav").touch()
    with door_of(game) as door:
        door.remove(door.find(name="p1"))
    export(game, out)
    assert [path.name for path in (out / "audio").iterdir()] == ["mine.wav"]
    assert json.loads((out / "export.json").read_text())["withdrawn"] == 1


def test_an_export_records_its_rules_and_the_consent_wording(tmp_path):
    export(played_game(tmp_path), tmp_path / "out", Rules(vigilance=0.7))
    record = json.loads((tmp_path / "out/export.json").read_text())
    assert (record["rules"]["vigilance"], record["rules"]["keep_guessers"]) == (0.7, False)
    assert record["consent"] == {digest("text"): "text"}
    assert digest("text") in (tmp_path / "out/participants.csv").read_text()
