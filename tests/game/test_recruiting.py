"""Settings, codes and returns, the headphone check, questions, wording and withdrawal."""

import io
import re

import numpy as np
import pytest
import soundfile
from game.support import FLAWLESS, door_of, join, make_short_game, play
from ruamel.yaml import YAML

from memorability.core.tables import read_csv
from memorability.errors import InputError
from memorability.game import headphones, ids
from memorability.game.export import export
from memorability.game.results import read_results
from memorability.game.roster import Refusal
from memorability.game.settings import Settings, read_settings, write_settings
from memorability.game.wording import read_wording

QUESTIONS = {
    "questions_before": [{"id": "years", "text": "Years?", "scale": [0, 3]}],
    "questions_after": [
        {"id": "styles", "text": "Styles?", "choices": ["=Pop", "Jazz"], "multiple": True},
        {"id": "remarks", "text": "Remarks?", "required": False},
    ],
}


@pytest.fixture
def game(tmp_path):
    return make_short_game(tmp_path)


def test_the_sample_settings_name_every_setting_with_its_default(tmp_path):
    write_settings(tmp_path, {})
    assert YAML().load(tmp_path / "settings.yaml").keys() == Settings.model_fields.keys()
    assert read_settings(tmp_path) == Settings()


def test_a_change_keeps_the_researchers_other_lines(tmp_path):
    path = tmp_path / "settings.yaml"
    path.write_bytes("\ufeff# Mine\r\ntitle: Étude  # why\r\ncompletion_code: '007'\r\n".encode())
    write_settings(tmp_path, {"open": False})
    assert path.read_text() == "# Mine\ntitle: Étude  # why\ncompletion_code: '007'\nopen: false\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("require_ids: true", "require_ids is no known key"),
        ("format: 2", "format: Input should be 1"),
        ("completion_code: 007", "completion_code: it must be text in quotes"),
        ("return_url: javascript:alert(1)", "starts with https://"),
        ("return_url: https://example.org/?a={ID}", "only {id} and {code}"),
        ("declined_url: https://example.org/?a={code}", "only those who finish"),
        ("service: sona\nreturn_url: https://example.org/?survey_code=XXXX", "{id} for XXXX"),
        ("headphones: yes", "'skip', 'record' or 'require'"),
        ("questions_after: [{id: a, text: A, scale: [5, 1]}]", "a scale counts up"),
        ("questions_after: [{id: a, text: A}, {id: a, text: B}]", "two questions have the id"),
    ],
)
def test_bad_settings_are_named(tmp_path, line, message):
    (tmp_path / "settings.yaml").write_text(line)
    with pytest.raises(InputError, match=f"settings.yaml: .*{re.escape(message)}"):
        read_settings(tmp_path)


def test_the_documented_settings_are_valid(tmp_path, root):
    pages = "".join(path.read_text() for path in (root / "docs").glob("game*.md"))
    examples = re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)
    assert len(examples) >= 4
    for example in examples:
        (tmp_path / "settings.yaml").write_text(example)
        assert read_settings(tmp_path) != Settings()


def test_people_from_prolific_share_one_code_by_default(game):
    with door_of(game) as door:
        unannounced = play(door, "5f" * 12, FLAWLESS)["code"]
        assert play(door, "p1", FLAWLESS)["code"] != play(door, "p2", FLAWLESS)["code"]
    with door_of(game, service="prolific") as door:
        end = play(door, "6a" * 12, FLAWLESS)
        assert end["code"] == unannounced == door.shared_code()
    assert end["url"] == f"https://app.prolific.com/submissions/complete?cc={unannounced}"


def test_each_ending_has_its_own_address(game):
    urls = {
        f"{end}_url": f"https://example.org/{end}/{{id}}" for end in ("declined", "screened_out")
    }
    urls["return_url"] = "https://example.org/?id={id}&cc={code}"
    with door_of(game, completion_code="A&B #1", **urls) as door:
        assert door.knock("p1")["url"] == "https://example.org/declined/p1"
        assert join(door, "k", "p1", heard_beeps=False)["url"].endswith("/screened_out/p1")
        assert play(door, "p2", FLAWLESS)["url"] == "https://example.org/?id=p2&cc=A%26B%20%231"


@pytest.mark.parametrize("name", ["47", "4711000", "1" * 20, "participant_2027_001", "7f3a9c"])
def test_short_and_counted_ids_need_a_resume_code(name):
    assert ids.needs_resume_code(name)


def heard_tones(door, key):
    """Listen with two ears: find the noise whose channels differ, and check what differs."""
    found = []
    for number in range(1, headphones.ROUNDS + 1):
        sound, rate = soundfile.read(io.BytesIO(door.referee.headphone_check(key, number)))
        noises = [sound[round(1.5 * at * rate) :][:rate] for at in range(3)]
        (target,) = (at for at in range(3) if np.ptp(noises[at], axis=1).max() > 1e-3)
        left, right = np.fft.rfft(noises[target], axis=0).T
        opposed = np.flatnonzero((left * right.conj()).real < -0.5 * np.abs(left) ** 2)
        assert np.percentile(opposed, [5, 95]) == pytest.approx([567.6, 632.4], abs=4)
        assert np.ptp(np.std(noises, axis=1)) < 0.01 * np.std(noises), "one ear finds nothing"
        found.append(target + 1)
    return found


@pytest.mark.parametrize(
    ("check", "status"), [("require", "screened_out"), ("record", "unfinished")]
)
def test_the_headphone_check_is_required_or_recorded(game, check, status):
    with door_of(game, headphones=check, max_participants=2) as door:
        with pytest.raises(Refusal, match="left out"):
            join(door, "lazy")
        first, *rest = heard_tones(door, "speakers")
        state = join(door, "speakers", "p1", noises=[first % 3 + 1, *rest])
        assert play(door, "p2", FLAWLESS, noises=heard_tones(door, "p2"))["code"]
        if check == "require":
            assert state == door.knock("p1") == {"screened_out": True, "url": None}
            assert join(door, "again", "p1", noises=heard_tones(door, "again")) == state
            assert door.knock("p3")["door"] == "new", "no place was used up"
            with pytest.raises(Refusal, match="screened out"):
                door.referee.audio("speakers", -5)
    people = read_results(game).participants
    assert people[["status", "headphones"]].values.tolist() == [[status, 5], ["passed", 6]]


def test_questions_are_asked_once_and_stay_text_in_the_export(game):
    remark = '=HYPERLINK("x"), "é"'
    with door_of(game) as door:
        play(door, "earlier", FLAWLESS)
    with door_of(game, **QUESTIONS) as door:
        assert "code" in door.knock("earlier")
        assert join(door, "p1", "p1")["questions"] == "before"
        with pytest.raises(Refusal, match="out of order"):
            play(door, "p1", [])
        for wrong in {}, {"years": []}, {"years": ["4"]}, {"years": ["1", "2"]}:
            with pytest.raises(Refusal, match="fit other questions"):
                door.referee.reply("p1", "before", wrong)
        for years in "0", "3":
            door.referee.reply("p1", "before", {"years": [years]})
        assert play(door, "p1", FLAWLESS).keys() == {"slot", "questions", "resume_code"}
        replies = {"styles": ["=Pop", "Jazz"], "remarks": [remark]}
        assert "code" in door.referee.reply("p1", "after", replies)
    export(game, game / "export")
    table = read_csv(game / "export/questions.csv", text=("answer",))
    assert table["answer"].tolist() == ["0", "=Pop", "Jazz", remark]
    assert table.iloc[0].tolist() == ["p1", "before", "years", "Years?", "0"]
    assert (game / "export/questions.csv").read_text().count("'=") == 2


def test_a_withdrawal_leaves_no_trace_and_frees_the_place(game):
    with door_of(game, max_participants=2, questions_after=QUESTIONS["questions_after"]) as door:
        for name in "stays", "withdraws":
            play(door, name, FLAWLESS)
            door.referee.reply(name, "after", {"styles": ["Jazz"], "remarks": [f"secret {name}"]})
        door.roster.remove("withdraws")
        stored = b"".join(path.read_bytes() for path in game.glob("game.db*"))
        assert (b"secret stays" in stored, b"withdraws" in stored) == (True, False)
        join(door)
    results = read_results(game)
    assert results.participants["participant"].tolist() == ["stays", "guest.3"]
    assert (len(results.hearings), len(results.replies), results.withdrawn) == (6, 2, 1)


def test_a_translation_may_be_partial_and_must_keep_its_blanks(tmp_path):
    english, path = read_wording(tmp_path), tmp_path / "wording.yaml"
    path.write_text('direction: rtl\nagree: "أوافق"\n', encoding="utf-8-sig")
    assert read_wording(tmp_path) == english | {"direction": "rtl", "agree": "أوافق"}
    for line, message in [
        ('stage: "Étape {numéro}"', "stage must have {number} and {total}"),
        ("agre: Oui", "agre is no known key"),
        ("agree:", "agree is empty"),
    ]:
        path.write_text(line, encoding="utf-8")
        with pytest.raises(InputError, match=f"wording.yaml: {message}"):
            read_wording(tmp_path)
