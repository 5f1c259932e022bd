"""A paid study in Chromium: from a service's link and back, and the researcher's page."""

import io
import json
import re
import zipfile

import pandas as pd
import pytest
from game.browsing import (
    DESKTOP,
    Listener,
    count_beeps,
    noise_with_the_tone,
    press,
    see,
    set_volume,
)
from game.support import FLAWLESS, Client, Server, door_of, make_short_game, play, write_tones
from loopback import serving
from playwright.sync_api import expect

from memorability.game.results import Scoresheet
from memorability.game.settings import read_settings
from memorability.study.params.load import read_yaml

BEFORE = [
    {"id": "lessons", "text": "Have you had <b>lessons</b>?", "choices": ["Yes", "No"]},
    {"id": "styles", "text": "Which styles?", "choices": ["Pop", "Jazz"], "multiple": True},
]
AFTER = [
    {"id": "effort", "text": "How hard was it?", "scale": [1, 7], "ends": ["Easy", "Very hard"]},
    {"id": "remarks", "text": "Any remarks?", "required": False},
]


@pytest.fixture(scope="module")
def service():
    with serving() as site:
        yield site


@pytest.fixture(scope="module")
def server(tmp_path_factory, service):
    game = make_short_game(
        tmp_path_factory.mktemp("paid"),
        service="sona",
        contact="the lab <lab@example.org>",
        headphones="require",
        questions_before=BEFORE,
        questions_after=AFTER,
        completion_code="PAID",
        return_url=service.url("/credit?survey_code={id}&cc={code}"),
        declined_url=service.url("/declined?id={id}"),
        screened_out_url=service.url("/screened?id={id}"),
    )
    with Server(game) as running:
        yield running


def answer_questions_before(page):
    """With a second tab open, whose answers come too late."""
    see(page, "questions")
    page.get_by_label("No", exact=True).check()
    press(page, "Go on")
    expect(page.get_by_text("Please choose at least one.")).to_be_visible()
    expect(page.get_by_text("Have you had <b>lessons</b>?")).to_be_visible()
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("Pop").check()
    page.get_by_label("Jazz").check()
    for tab in page, other:
        press(tab, "Go on")
        see(tab, "instructions")
    expect(page.locator("#answered")).to_be_hidden()
    see(other, "answered")
    other.close()


def test_from_the_services_link_to_its_credit(page, server, service):
    page.goto(f"{server.url}/?participant=4711")
    see(page, "consent", "consent-headphones")
    press(page, "I agree")
    set_volume(page)
    count_beeps(page)
    see(page, "example")
    page.evaluate("longest = 5")
    press(page, "Play the example")
    for number in "123":
        expect(page.locator(".sounding")).to_have_text(number)
    page.evaluate("longest = 0.15")
    press(page, "Go on")
    for number in range(1, 7):
        expect(page.locator("#round")).to_have_text(f"Round {number} of 6")
        see(page, "noises")
        with page.expect_response("**/api/start"):
            press(page, "Play the noises")
        heard = noise_with_the_tone(page)
        if number == 3:
            page.reload()
            see(page, "noises", "noises-heard")
        expect(page.locator("#play-noises")).to_be_disabled()
        press(page, heard)
    answer_questions_before(page)

    client = Client(server)
    client.headers["Authorization"] = "Bearer " + page.evaluate(
        "JSON.parse(localStorage['memorability / 4711']).key"
    )
    client.answer("instructions", "go")
    for slot, answer in enumerate(["new"] * 5 + FLAWLESS, -5):
        client.answer(slot, answer).raise_for_status()
    press(page, "Start the practice")
    see(page, "questions", "questions-after")
    page.get_by_label("7").check()
    page.get_by_label("Any remarks?").press("Enter")
    page.get_by_label("Any remarks?").fill("=1+1 " + "語" * 490)
    press(page, "Go on")
    see(page, "done", "returning")
    page.wait_for_url(service.add("/credit?survey_code=4711&cc=PAID", b"Credited"))
    assert "Referer" not in dict(service.requests)["/credit?survey_code=4711&cc=PAID"]
    replies = Scoresheet(server.folder).replies["answer"].tolist()
    assert replies == ["No", "Jazz", "7", "=1+1 " + "語" * 490]


def test_those_who_decline_or_cannot_hear_return_by_other_addresses(page, server, service):
    page.goto(f"{server.url}/?participant=21")
    press(page, "I do not agree")
    see(page, "stopped", "declined")
    expect(page.locator("#return")).to_have_attribute("href", service.url("/declined?id=21"))

    page.reload()
    press(page, "I agree")
    page.locator("#volume summary").tap()
    see(page, "volume", "volume-help")
    press(page, "Go on")
    for tries in 3, 2, 1:
        expect(page.locator("#beeps-wrong")).to_contain_text(f"Tries left: {tries}")
        see(page, "beeps", f"beeps-{tries}")
        press(page, "Play beeps")
        press(page, "I hear nothing")
    see(page, "stopped", "screened-out")
    page.reload()
    page.locator("#return").tap()
    page.wait_for_url(service.add("/screened?id=21", b"Noted"))


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("participant=p.01", "is not valid"),
        ("PROLIFIC_PID={{%PROLIFIC_PID%}}", "is not valid"),
        ("participant=", "lacks your participant id"),
        ("participant=late", "takes no more participants"),
    ],
)
def test_a_link_that_leads_nowhere_says_so_at_once(page, server, query, words):
    server.researcher("recruitment", {"open": False, "max_participants": 9})
    page.goto(f"{server.url}/?{query}")
    expect(page.locator("#reason")).to_contain_text(words)
    see(page, "stopped", "shut")
    expect(page.locator("#contact")).to_contain_text("the lab <lab@example.org>")
    server.researcher("recruitment", {"open": True, "max_participants": 9})


def test_the_preview_skips_ahead_and_stores_nothing(page, server):
    before = (server.folder / "game.db-wal").read_bytes()
    assert server.token not in server.shown["Preview"]
    page.goto(server.shown["Preview"])
    see(page, "consent", "preview")
    for place, screen in {
        "Headphone check": "example",
        "Questions after": "questions",
        "Screened out": "stopped",
        "End": "done",
        "Questions before": "questions",
        "Before stage 2": "break",
        "Last clip": "resume",
    }.items():
        page.locator("#preview summary").tap()
        page.get_by_role("link", name=place, exact=True).tap()
        see(page, screen, f"preview-{screen}")
    press(page, "Go on")
    Listener(page).answer("Clip 6 of 6")
    see(page, "questions", "preview-questions-after")
    assert (server.folder / "game.db-wal").read_bytes() == before
    assert page.evaluate("localStorage.length") == 0


def test_every_screen_in_a_right_to_left_language(page, tmp_path, root):
    scale = {"id": "a", "text": "Spotify رأيك في", "scale": [0, 10], "ends": ["سهل", "صعب"]}
    more = [{"id": "b", "text": "اختر", "choices": ["نعم", "لا"]}, {"id": "c", "text": "رأيك؟"}]
    game = make_short_game(
        tmp_path,
        title="لعبة",
        headphones="record",
        instructions="استمع جيدا",
        conditions={"soon": {}, "late": {"delay_hours": {2: 24}}},
        questions_after=[scale, *more],
    )
    english = read_yaml(root / "src/memorability/game/wording.yaml")
    arabic = {key: re.sub(r"(?<![{\w])[A-Za-z']+", "كلمة", text) for key, text in english.items()}
    arabic |= {"language": "ar", "direction": "rtl", "question": "</script>هل سمعته؟"}
    (game / "wording.yaml").write_text(json.dumps(arabic | {"back_to_volume": "retired"}))
    (game / "consent.txt").write_text("# دراسة\n\nSpotify ليس له علاقة بهذه الدراسة.")

    def look(screen):
        see(page, screen, f"rtl-{screen}")
        words = page.locator("main").inner_text().replace(server.url, "")
        assert set(re.findall("[a-z]{3,}", words.partition("/preview/")[0])) <= {"potify", "script"}

    def jump(place):
        page.goto(f"{server.shown['Preview']}?at={place}")
        return page.locator("section:visible:not(#loading)").get_attribute("id")

    with Server(game) as server:
        page.goto(f"{server.url}/?participant=1")
        look("consent")
        expect(page.locator("#consent-text p")).to_have_css("direction", "rtl")
        page.locator("[value=agree]").tap()
        look("volume")
        page.route("**/api/answer", lambda route: route.abort())
        for button in "#play-tune", "#volume-done":
            page.locator(button).tap()
        look("offline")
        banner, heading = (page.locator(one).bounding_box() for one in ("#offline", "h1:visible"))
        assert banner["y"] + banner["height"] <= heading["y"]
        page.unroute("**/api/answer")
        look("beeps")
        page.evaluate("localStorage.clear()")
        page.reload()
        look("elsewhere")

        pauses = set()
        for _ in range(2):
            pauses.add(screen := jump("Before stage 2"))
            look(screen)
        assert pauses == {"break", "later"}
        for place in "Practice", "Game", "End", "Screened out", "Headphone check":
            look(jump(place))
        for button in "#play-example", "#example-done":
            page.locator(button).tap()
        look("noises")
        look(jump("Last clip"))
        page.locator("#resume button").tap()
        expect(page.locator("#prompt")).to_have_text(arabic["question"])
        look("trial")
        new, repeat = (page.locator(f"[value={one}]").bounding_box() for one in ("new", "repeat"))
        assert new["x"] > repeat["x"]
        page.locator("[value=new]").tap()
        page.locator("#questions button").tap()
        expect(page.locator("#asked [role=alert]:visible")).to_have_count(3)
        look("questions")
        targets = [label.bounding_box() for label in page.locator(".scale label").all()]
        assert min(box[side] for box in targets for side in ("width", "height")) >= 44


def downloaded(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path().read_bytes()


def test_the_researchers_page_is_fit_for_paying_people(page, tmp_path):
    audio = write_tones(tmp_path / "audio", ["<i>a", "b", "c", "d"])
    with Server(make_short_game(tmp_path, audio)) as server:
        for number in range(1, 13):
            Client(server).start(f"p{number}", FLAWLESS if number % 4 else ["new"] * 6)
        quitter = Client(server).start("quitter", ["new"])
        page.clock.install()
        page.goto(f"{server.url}/researcher")
        page.locator("#token").fill("wrong")
        press(page, "Open")
        expect(page.locator("#refusal")).to_contain_text("not the researcher's token")
        page.goto(f"{server.url}/researcher#{server.token}")
        see(page, "overview")
        assert page.locator("#figures dd").all_inner_texts()[:4] == ["13", "12", "75%", "9"]
        press(page, "Clip")
        first_clip = page.locator("#clips tbody tr").first.locator("td").all_inner_texts()
        assert (first_clip[0], first_clip[-3:-1]) == ("<i>a", ["0.00", "1.00"])

        names = page.locator("#participants td:first-child")
        press(page, "Participant")
        expect(names).to_have_text([*(f"p{number}" for number in range(1, 13)), "quitter"])
        page.locator("#status").select_option("failed")
        expect(page.locator(".badge")).to_have_text(["failed: vigilance"] * 3)
        page.locator("#search").fill("P12")
        expect(names).to_have_text(["p12"])
        page.locator("#search").fill("")
        assert downloaded(page, "Download these ids") == b"p4\np8\np12\n"
        page.locator("#status").select_option("")

        names.last.select_text()
        quitter.answer(1)
        Client(server).start("newcomer")
        page.clock.fast_forward(30_000)
        expect(names).to_have_count(14)
        assert page.evaluate("getSelection().toString()") == "quitter"
        expect(page.locator("#participants tbody tr").last).to_contain_text("2 / 6")
        page.locator("#search").fill(quitter.state["resume_code"])
        expect(names).to_have_text(["quitter"])
        page.locator("#search").fill("")

        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Remove p1")
        expect(names).to_have_count(13)
        payments = pd.read_csv(io.BytesIO(downloaded(page, "Download payment list")))
        assert payments["participant"].tolist() == [f"p{number}" for number in range(2, 13)]
        whole, tables = (
            set(zipfile.ZipFile(io.BytesIO(downloaded(page, label))).namelist())
            for label in ("Download export", "Download tables only")
        )
        assert ("trials.csv" in tables, len(whole - tables)) == (True, 4)

        page.locator("#close").dblclick()
        expect(page.locator("#notice")).to_contain_text("Recruitment is closed")
        assert (Client(server).join().status_code, read_settings(server.folder).open) == (
            403,
            False,
        )
        server.researcher("recruitment", {"open": True})  # from another tab
        page.locator("#places").fill("20")
        press(page, "Set places")
        expect(page.locator("#notice")).to_have_text("Recruitment is open; 13 of 20 places taken.")


def test_the_researchers_page_keeps_120_participants_in_reach(page, tmp_path):
    game = make_short_game(tmp_path, headphones="record", conditions={"slow": {}, "quick": {}})
    with door_of(game) as door:
        for number in range(120):
            name = f"{number:024x}".replace("0", "a") if number % 2 else f"p{number}"
            play(door, name, (FLAWLESS if number % 7 else ["new"] * 6)[: 6 if number % 5 else 2])
    page.set_viewport_size(DESKTOP)
    with Server(game) as server:
        page.goto(server.shown["Researcher"])
        see(page, "overview", "overview-120")
    expect(page.locator("#participants tbody tr")).to_have_count(120)
    for words in f"{server.url}/", "vigilance of 60%":
        expect(page.locator("#settings")).to_contain_text(words)
    remove, frame = (page.locator(one).first.bounding_box() for one in ("td button", ".scroll"))
    assert remove["x"] + remove["width"] <= frame["x"] + frame["width"] <= DESKTOP["width"]
    assert page.locator("#clips").bounding_box()["y"] < 2 * DESKTOP["height"]
