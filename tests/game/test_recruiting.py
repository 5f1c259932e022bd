"""Settings, codes and returns, the headphone check, questions, and wording."""

import io
import re
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from fastapi.testclient import TestClient
from game.support import (
    FLAWLESS,
    Client,
    answer,
    door_of,
    join,
    make_short_game,
    pass_screens,
    play,
)
from ruamel.yaml import YAML

from memorability.core.tables import read_csv
from memorability.errors import InputError
from memorability.game import course
from memorability.game.app import create_app
from memorability.game.export import export
from memorability.game.results import Scoresheet
from memorability.game.roster import Refusal, needs_resume_code
from memorability.game.settings import Settings, read_settings, read_wording, write_settings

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
        ("delay_hours: {2: 721}", "less than or equal to 720"),
        ("conditions: {a: {seed: 1}}", "conditions.a.seed is no known key"),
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


def test_the_manuals_recipe_sends_each_ending_back_to_prolific(game, root):
    recipe = (root / "docs/game-recruiting.md").read_text().partition("### Prolific")[2]
    settings = re.search(r"```yaml\n(.*?)```", recipe, re.DOTALL)[1]
    write_settings(game, typed := YAML().load(settings))
    ends, names = {}, {end: f"{n}f" * 12 for n, end in enumerate(["finished", "deaf", "declined"])}
    with door_of(game) as door, TestClient(create_app(door, "token")) as http:
        site = SimpleNamespace(http=http)
        ends["finished"] = Client(site).start(names["finished"], FLAWLESS).state["url"]
        ends["declined"] = (
            Client(site).post("door", {"participant": names["declined"]}).json()["url"]
        )
        deaf = Client(site)
        deaf.join(names["deaf"])
        for given in "go", "0", "0", "0":
            deaf.post("answer", {"step": deaf.state["step"], "answer": given})
        ends["deaf"] = deaf.state["url"]
        assert Client(site).join().json()["reason"] == "no_id"
        parameter = re.search(r"/\?(\w+)=\{\{%PROLIFIC_PID%}}", recipe)[1]
        assert f'"{parameter.lower()}"' in http.get("/page/store.js").text
    assert ends == {
        "finished": f"https://app.prolific.com/submissions/complete?cc={typed['completion_code']}",
        "declined": typed["declined_url"],
        "deaf": typed["screened_out_url"],
    }
    assert len(set(ends.values())) == 3
    paid = Scoresheet(game).payments()[["participant", "status"]].values.tolist()
    assert paid == [[names["finished"], "passed"], [names["deaf"], "screened_out"]]


def test_each_ending_has_its_own_address(game):
    urls = {
        f"{end}_url": f"https://example.org/{end}/{{id}}" for end in ("declined", "screened_out")
    }
    urls["return_url"] = "https://example.org?id={id}&cc={code}"
    with door_of(game, completion_code="A&B #1", **urls) as door:
        assert door.knock("p1")["url"] == "https://example.org/declined/p1"
        assert press_always(door, "p1", "0")["url"].endswith("/screened_out/p1")
        assert play(door, "p2", FLAWLESS)["url"] == "https://example.org?id=p2&cc=A%26B%20%231"


@pytest.mark.parametrize(
    "name", ["47", "4711000", "1" * 20, "participant_2027_001", "7f3a9c", "guest.1"]
)
def test_short_and_counted_ids_need_a_resume_code(name):
    assert needs_resume_code(name)


def press_always(door, name, number):
    join(door, name, name)
    state = pass_screens(door, name, until="beeps")
    while state["screen"] == "beeps":
        state = door.answer(name, state["step"], number)
    return state


def test_a_guess_rarely_passes_the_sound_check_and_uses_no_place(game, monkeypatch):
    codes = (f"{number:08x}" for number in range(10**6))
    monkeypatch.setattr("secrets.token_hex", lambda _: next(codes))
    with door_of(game) as door:
        screens = [press_always(door, f"p{number}", "3")["screen"] for number in range(300)]
        assert door.places_taken() == screens.count("instructions") < 0.07 * 300
    assert set(screens) == {"instructions", "screened_out"}


def heard_tone(door, key, step):
    """Listen with two ears: find the noise whose channels differ, and check what differs."""
    sound, rate = soundfile.read(io.BytesIO(door.audio(key, step)))
    seconds = sound.reshape(5, rate, 2)
    noises, pauses = seconds[::2], seconds[1::2]
    (target,) = (at for at in range(3) if np.ptp(noises[at], axis=1).max() > 1e-3)
    left, right = np.fft.rfft(noises[target], axis=0).T
    opposed = np.flatnonzero((left * right.conj()).real < -0.5 * np.abs(left) ** 2)
    assert np.percentile(opposed, [5, 95]) == pytest.approx([567.6, 632.4], abs=5)
    assert np.ptp(np.std(noises, axis=1)) < 0.02 * np.std(noises), "one ear finds nothing"
    assert np.abs(pauses).max() < 1e-4
    return target + 1


def attempt_headphones(door, name, *, wrong):
    join(door, name, name)
    state = pass_screens(door, name, until="example")
    assert heard_tone(door, name, state["step"]) == 2
    state = door.answer(name, state["step"], "go")
    for number in range(course.ROUNDS):
        tone = heard_tone(door, name, state["step"])
        given = tone % 3 + 1 if number < wrong else tone
        state = door.answer(name, state["step"], str(given))
    return state["screen"]


@pytest.mark.parametrize(
    ("check", "screen", "status"),
    [("require", "screened_out", "screened_out"), ("record", "instructions", "unfinished")],
)
def test_the_headphone_check_has_two_attempts(game, check, screen, status):
    with door_of(game, headphones=check) as door:
        assert [attempt_headphones(door, "p1", wrong=n) for n in (2, 1)] == ["example", screen]
        assert attempt_headphones(door, "p2", wrong=1) == "example"
        for name in "p2", "p3":
            assert attempt_headphones(door, name, wrong=0) == "instructions"
        code = door.state("p1")["resume_code"]
        join(door, "another browser", "p1", resume_code=code)
        assert pass_screens(door, "another browser", until="instructions")["screen"] == screen
    people = Scoresheet(game).participants
    assert (people["status"][0], people["headphones"].tolist()) == (status, [5, 6, 6])


def test_a_place_is_held_from_consent(game):
    with door_of(game, max_participants=1) as door:
        assert door.knock("p1")["screen"] == door.knock("p2")["screen"] == "consent"
        join(door, "p1", "p1")
        with pytest.raises(Refusal, match="no more participants"):
            join(door, "p2", "p2")
    with door_of(game, open=False) as door:
        assert play(door, "p1", FLAWLESS)["code"]


def test_questions_are_asked_once_and_stay_text_in_the_export(game):
    remark = '=HYPERLINK("x"), "é"'
    with door_of(game) as door:
        play(door, "earlier", FLAWLESS[:5])
    with door_of(game, **QUESTIONS) as door:
        assert answer(door, "earlier", 5, "repeat")["screen"] == "done"
        with pytest.raises(Refusal, match="out of order: you are at before"):
            play(door, "p1", [])
        for wrong in {}, {"years": []}, {"years": ["4"]}, {"years": ["1", "2"]}, "go":
            with pytest.raises(Refusal, match="no answer to step before"):
                door.answer("p1", "before", wrong)
        for _ in range(2):
            door.answer("p1", "before", {"years": ["0"]})
        with pytest.raises(Refusal, match="already has another answer"):
            door.answer("p1", "before", {"years": ["3"]})
        assert "code" not in play(door, "p1", FLAWLESS)
        left = Scoresheet(game).payments().fillna("").iloc[1].tolist()
        assert left[:4] == ["p1", "unfinished", "at the closing questions", ""]
        replies = {"styles": ["=Pop", "Jazz"], "remarks": [remark]}
        assert "code" in door.answer("p1", "after", replies)
    assert "2 passed" in export(game, game / "export")
    table = read_csv(game / "export/questions.csv", text=("answer",))
    assert table["answer"].tolist() == ["0", "=Pop", "Jazz", remark]
    assert table.iloc[0, :5].tolist() == ["p1", "before", "years", "Years?", "0"]
    assert table["choices"][1] == '["=Pop", "Jazz"]'
    assert (game / "export/questions.csv").read_text().count("'=") == 2


def test_an_answer_keeps_the_whole_question_that_was_shown(game):
    hard = {"id": "q", "text": "How hard?", "scale": [1, 5], "ends": ["Easy", "Hard"]}
    easy = {"id": "q", "text": "How easy?", "scale": [1, 7]}
    with door_of(game, questions_after=[hard]) as door:
        shown = play(door, "early", FLAWLESS)
    with door_of(game, questions_after=[easy]) as door:
        assert door.state("early") == shown
        play(door, "late", FLAWLESS)
        for name in "early", "late":
            door.answer(name, "after", {"q": ["5"]})
    export(game, game / "export")
    table = read_csv(game / "export/questions.csv", text=("ends",))
    assert table[["text", "scale", "ends"]].fillna("").values.tolist() == [
        ["How hard?", "[1, 5]", '["Easy", "Hard"]'],
        ["How easy?", "[1, 7]", ""],
    ]


def test_keywords_may_be_capitalised_and_a_wording_may_be_empty(tmp_path):
    (tmp_path / "settings.yaml").write_text("service: Prolific\nheadphones: REQUIRE")
    assert read_settings(tmp_path) == Settings(service="prolific", headphones="require")
    english = read_wording(tmp_path)
    for text, direction in ("# all English", "ltr"), ("direction: RTL", "rtl"):
        (tmp_path / "wording.yaml").write_text(text)
        assert read_wording(tmp_path) == english | {"direction": direction}


def test_mturk_is_no_service_to_choose(tmp_path):
    with pytest.raises(InputError, match="'none', 'prolific' or 'sona'"):
        read_settings(tmp_path, {"service": "mturk"})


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
