"""A whole game in Chromium, disturbed at each of its screens, exports as an undisturbed one."""

import multiprocessing
import random
import re
import shutil

import httpx
import pytest
from game.browsing import (
    EAR,
    PHONE,
    beeps_in,
    last_sound,
    noise_with_the_tone,
    press,
)
from game.support import (
    FLAWLESS,
    SHORT_SCHEDULE,
    eventually,
    free_port,
    make_short_game,
)
from playwright.sync_api import expect

from memorability.core.tables import read_csv
from memorability.game.export import export
from memorability.game.server import serve

BEFORE = [{"id": "lessons", "text": "Lessons?", "choices": ["Yes", "No"]}]
AFTER = [{"id": "remarks", "text": "Remarks?"}]
THREE_STAGES = re.sub(
    r"(?m)^(\d),\d", lambda row: f"{row[1]},{'112333'[int(row[1])]}", SHORT_SCHEDULE
)
SENDING = re.compile("/api/(answer|join)$")
NOTING = """
new PerformanceObserver((list) => {
  window.noted ||= list.getEntries().some((entry) => entry.name.endsWith("/start"));
}).observe({ type: "resource" });
"""
# These tell when something happened, or that a clip was played again.
TIMES = ["response_ms", "median_response_ms", "answered_at", "joined_at", "last_answer_at"]
TIMES += ["minutes", "lag_s", "left_at", "hours_away", "replayed"]
# Each screen, the words that tell it from the one before, and the answer if it is no sound's.
COURSE = [
    ("consent", "", "I agree"),
    ("volume", "", "The volume is right"),
    ("beeps", "Round 1", "I hear nothing"),
    ("beeps", "Tries left: 2", None),
    *(("beeps", f"Round {number}", None) for number in (2, 3)),
    ("example", "", "Go on"),
    *(("noises", f"Round {number}", None) for number in range(1, 7)),
    ("questions", "Lessons?", "Go on"),
    ("instructions", "", "Start the practice"),
    *(("trial", f"Clip {number} of 5", "new") for number in range(1, 6)),
    ("ready", "", "Start the game"),
    *(("trial", f"Clip {number} of 6", FLAWLESS[number - 1]) for number in (1, 2)),
    ("break", "", "Go on"),
    ("trial", "Clip 3 of 6", FLAWLESS[2]),
    ("later", "", "Go on"),
    ("volume", "", "The volume is right"),
    ("instructions", "", "Start the game"),
    *(("trial", f"Clip {number} of 6", FLAWLESS[number - 1]) for number in (4, 5, 6)),
    ("questions", "Remarks?", "Go on"),
    ("done", "PAID", None),
]


class ForkedServer:
    """The real server in a process that has its imports already, since it starts many times."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url, self.forks = (
            f"http://127.0.0.1:{self.port}",
            multiprocessing.get_context("forkserver"),
        )
        self.forks.set_forkserver_preload(["memorability.game.server"])

    def start(self):
        self.process = self.forks.Process(target=serve, args=(self.folder, {"port": self.port}))
        self.process.start()
        with httpx.Client(trust_env=False, verify=False) as http:
            eventually(lambda: http.get(self.url))

    def kill(self):
        self.process.kill()
        self.process.join()


def reach(page, screen, words):
    """A page that was opened anew asks for a touch before it plays a clip."""
    wanted = page.locator(f"#{screen}:visible").filter(has_text=words)
    expect(wanted.or_(page.locator("#resume:visible"))).to_be_visible()
    if screen == "trial" and page.locator("#resume").is_visible():
        press(page, "Go on")
    expect(wanted).to_be_visible()


def prepare(page, screen, words, given):
    """Do all that a screen asks for but its last tap. Returns the button for that."""
    reach(page, screen, words)
    if screen == "trial":
        expect(button := page.locator(f"#answers [value={given}]")).to_be_enabled()
        return button
    if screen in ("volume", "beeps", "example", "noises"):
        page.locator(f"#{screen} [id^=play]").tap()
        by_ear = {"beeps": lambda _: beeps_in(last_sound(page)), "noises": noise_with_the_tone}
        given = given or str(by_ear[screen](page))
    elif words == "Lessons?":
        page.get_by_label("No", exact=True).check()
    elif words == "Remarks?":
        page.get_by_label(words).fill("None at all")
    button = page.get_by_role("button", name=given, exact=True)
    if screen != "done":
        expect(button).to_be_enabled()
    return button


def play(page, server, trouble):
    rng = random.Random(0)
    page.goto(link := f"{server.url}/?participant=p1")
    for screen, words, given in COURSE:
        button = prepare(page, screen, words, given)
        if trouble in ("reload", "back"):
            if screen == "noises":  # it is not played again once the server knows that it was heard
                page.wait_for_function("() => window.noted")
            if trouble == "back":
                page.goto(f"{server.url}/api/game")
            page.go_back() if trouble == "back" else page.reload()
            reach(page, screen, words)
            if screen not in ("noises", "questions"):
                button = prepare(page, screen, words, given)
        if screen == "done":
            return
        if trouble == "kill":
            server.kill()
        elif trouble == "outage":
            arrives = rng.random() < 0.5
            page.route(SENDING, lambda route, _, a=arrives: (a and route.fetch(), route.abort()))
        page.evaluate("window.noted = false")
        button.tap()
        if trouble in ("kill", "outage"):
            expect(page.locator("#offline")).to_be_visible()
            if closed := rng.random() < 0.5:
                page.goto("about:blank")
            server.start() if trouble == "kill" else page.unroute_all(behavior="ignoreErrors")
            if closed:
                page.goto(link)


def exported(browser, template, folder, trouble):
    server = ForkedServer(shutil.copytree(template, folder))
    server.start()
    try:
        with browser.new_context(viewport=PHONE, has_touch=True) as context:
            context.set_default_timeout(60_000)
            context.add_init_script(EAR + NOTING)
            play(context.new_page(), server, trouble)
    finally:
        server.kill()
    export(folder, folder / "export")
    return {
        path.name: read_csv(path, text=()).drop(columns=TIMES, errors="ignore").to_csv()
        for path in folder.glob("export/*.csv")
    }


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return make_short_game(
        tmp_path_factory.mktemp("template"),
        schedule=THREE_STAGES,
        headphones="require",
        completion_code="PAID",
        delay_hours={3: 1e-6},
        questions_before=BEFORE,
        questions_after=AFTER,
    )


@pytest.fixture(scope="module")
def undisturbed(browser, template):
    tables = exported(browser, template, template.with_name("undisturbed"), None)
    assert "p1,passed,6," in tables["participants.csv"]
    assert "None at all" in tables["questions.csv"]
    return tables


@pytest.mark.parametrize("trouble", ["reload", "back", "outage", "kill"])
def test_trouble_at_every_screen_changes_nothing(browser, template, undisturbed, tmp_path, trouble):
    assert exported(browser, template, tmp_path / "game", trouble) == undisturbed
