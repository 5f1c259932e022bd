"""Playing in Chromium, through whatever goes wrong on a participant's side."""

import re
from urllib.parse import urlsplit

import pytest
from game.browsing import PHONE, Listener, count_beeps, go_on_as, press, see, set_volume
from game.support import FLAWLESS, Client, Server, make_short_game
from playwright.sync_api import expect

from memorability.game.results import Scoresheet

CONSENT = "# Étude <b>1</b>\nFirst line\nsecond line\n\n<script>document.write('run')</script>"


@pytest.fixture(scope="module")
def server(tmp_path_factory, testdata):
    base = tmp_path_factory.mktemp("page")
    songs = sorted((testdata / "music").glob("[HK]*.ogg"))
    rows = [f"<i>{number}</i>,{song},3,8" for number, song in enumerate(songs)]
    (base / "list.csv").write_text("\n".join(["clip_id,file,start_s,end_s", *rows]))
    game = make_short_game(base, base / "list.csv", gap_s=0.3, break_s=3)
    (game / "consent.txt").write_text(CONSENT, encoding="utf-8")
    with Server(game, "--completion-code", "C0DE<1>") as running:
        yield running


def hearings_of(server, name):
    return Scoresheet(server.folder).hearings.query(f"participant == '{name}'")


def start_practice(page):
    """From here on, `prompts` lists what the trial screen has said."""
    see(page, "instructions")
    press(page, "Start the practice")
    page.evaluate(
        """const prompt = document.getElementById("prompt"); window.prompts = [];
        new MutationObserver(() => prompts.push(prompt.textContent))
          .observe(prompt, { childList: true });"""
    )


def play_practice(page, listener):
    start_practice(page)
    for number in range(1, 6):
        listener.answer(f"Clip {number} of 5")
    see(page, "ready")
    assert sum(text.startswith("Right") for text in page.evaluate("prompts")) == 5
    levels = [sum(sound["loudness"]) / 100 for sound in page.evaluate("sounds.slice(-10)")]
    assert max(levels[1::2]) < min(levels[::2]) / 2, "softer noise follows every clip"


def test_a_whole_game_survives_a_reload_a_call_a_lost_reply_and_a_killed_server(page, server):
    requested = []
    page.on("request", lambda request: requested.append(request.url.partition("/api/")[2]))
    page.goto(f"{server.url}/?PROLIFIC_PID=p_01&STUDY_ID=7")
    see(page, "consent")
    assert page.locator("#consent-text > *").all_inner_texts() == [
        "Étude <b>1</b>",
        "First line\nsecond line",
        "<script>document.write('run')</script>",
    ]
    press(page, "I agree")
    set_volume(page)
    count_beeps(page)
    listener = Listener(page)
    play_practice(page, listener)
    press(page, "Start the game")
    listener.answer("Clip 1 of 6", by_touch=True)

    interrupted = listener.hear("Clip 2 of 6")
    see(page, "trial")
    assert page.locator("[value=skipped]").bounding_box()["y"] < PHONE["height"] - 50
    sounds = [path for path in requested if re.fullmatch(r"audio/-?\d+", path)]
    assert sounds == [f"audio/{slot}" for slot in range(-5, 3)], "each once, and one ahead"
    page.reload()
    see(page, "resume")
    press(page, "Go on")
    assert listener.hear("Clip 2 of 6") == pytest.approx(interrupted, rel=0.03, abs=1e-3)

    page.route("**/api/answer", lambda route: (route.fetch(), route.abort()), times=1)
    listener.answer("Clip 2 of 6")
    listener.answer("Clip 3 of 6", by_touch=True)
    see(page, "break")

    page.evaluate("longest = 5")
    press(page, "Go on")
    listener.hear("Clip 4 of 6")
    page.evaluate("longest = 0.15; audio.suspend()")
    see(page, "interrupted")
    press(page, "Tap to go on")
    listener.hear("Clip 4 of 6")
    server.kill()
    listener.answer("Clip 4 of 6")
    see(page, "offline")
    server.start()
    listener.hear("Clip 5 of 6")
    expect(page.locator("#offline")).to_be_hidden()

    page.route("**/api/answer", lambda route: route.abort())
    page.keyboard.press("k")
    see(page, "offline")
    page.goto("about:blank")
    page.unroute("**/api/answer")
    page.goto(f"{server.url}/?participant=p_01")
    press(page, "Go on")
    listener.answer("Clip 6 of 6")
    for _ in range(2):
        see(page, "done")
        expect(page.locator("#code")).to_have_text("C0DE<1>")
        page.reload()

    hearings = hearings_of(server, "p_01")
    assert hearings["answer"].tolist() == ["new", "new", "repeat", "new", "known", "repeat"]
    assert hearings["replayed"].tolist() == [0, 1, 0, 1, 0, 0]
    assert (hearings["response_ms"] > 0).all()
    trials = Scoresheet(server.folder).trials.query("participant == 'p_01'")
    assert trials[["hit", "interval"]].values.tolist() == [[1, 4]]


def test_declining_stores_nothing(page, server):
    page.goto(f"{server.url}/?participant=unwilling")
    press(page, "I do not agree")
    see(page, "leave", "declined")
    kept = "[localStorage.length, sessionStorage.length, history.state, document.cookie]"
    assert page.evaluate(kept) == [0, 0, None, ""]
    assert "unwilling" not in Scoresheet(server.folder).participants["participant"].tolist()


def test_a_double_tap_answers_nothing_and_the_screen_stays_awake(page, server):
    page.add_init_script(
        "navigator.wakeLock.request = async (kind) => { window.awake = kind; return {}; }"
    )
    go_on_as(page, server, Client(server).start("tapper", ["new"]), "tapper")
    see(page, "resume")
    assert page.evaluate("document.activeElement.textContent") == "Welcome back"
    page.evaluate(
        """longest = 5;
        setInterval(() => sounds.length && document.querySelector("[value=new]").click(), 10);"""
    )
    press(page, "Go on")
    expect(page.locator("#prompt")).to_have_text("Keep listening")
    assert hearings_of(server, "tapper")["response_ms"].iloc[1] >= 450
    assert page.evaluate("awake") == "screen"


def test_a_sound_whose_clock_stands_still_asks_for_a_tap(page, server):
    go_on_as(page, server, Client(server).start("called", ["new"]), "called")
    page.evaluate("longest = 5")
    press(page, "Go on")
    Listener(page).answer("Clip 2 of 6")
    page.evaluate("audio.onstatechange = null; audio.suspend()")
    press(page, "Tap to go on")
    Listener(page).hear("Clip 3 of 6")


def test_a_second_tab_shows_the_break_that_the_first_has_reached(page, tmp_path):
    with Server(make_short_game(tmp_path, break_s=600)) as server:
        first_tab = Client(server).start("two", ["new"])
        go_on_as(page, server, first_tab, "two")
        see(page, "resume")
        playing = page.context.new_page()
        playing.goto(page.url)
        press(playing, "Go on")
        Listener(playing).hear("Clip 2 of 6")
        for slot in 1, 2:
            first_tab.answer(slot, "known")
        press(page, "Go on")
        playing.keyboard.press("n")
        for tab in page, playing:
            expect(tab.locator("#countdown")).to_contain_text(":")
            expect(tab.locator("#break-done")).to_be_disabled()
        assert page.evaluate("sounds.length") == 0


def test_another_browser_needs_the_resume_code_for_the_game_and_for_its_code(new_page, server):
    first, second, third = new_page(), new_page(), new_page()
    client = Client(server).start("4711", FLAWLESS[:2])
    go_on_as(first, server, client, "4711")
    press(first, "Go on")
    Listener(first).hear("Clip 3 of 6")
    code = first.locator("#resume-code").inner_text().split()[-1]
    assert first.url.endswith(f"#{code}")

    second.goto(f"{server.url}/?participant=4711")
    for typed, screen in ("12345678", "wrong-code"), (code, "volume"):
        second.locator("#typed-code").fill(typed)
        press(second, "Go on here")
        see(second, screen)
    set_volume(second)
    Listener(second).answer("Clip 3 of 6")
    press(second, "Go on")
    first.keyboard.press("n")
    see(first, "reload", "moved")
    for number in 4, 5, 6:
        Listener(second).answer(f"Clip {number} of 6")
    see(second, "done")
    third.goto(f"{server.url}/?participant=4711")
    see(third, "lock", "elsewhere")
    assert "C0DE" not in third.content()
    press(first, "Reload the page")
    press(first, "Go on here")
    expect(first.locator("#code")).to_have_text("C0DE<1>")
    assert hearings_of(server, "4711")["replayed"].tolist() == [0, 0, 1, 0, 0, 0]


def test_bad_replies_are_tried_again_with_advice(page, server):
    login = {"content_type": "text/html", "body": "<h1>Sign in</h1>"}
    faults = [None, login | {"status": 404}, login, {"status": 404, "json": {"detail": "No"}}]

    def misbehave(route):
        if not faults:
            route.continue_()
        elif fault := faults.pop(0):
            route.fulfill(**fault)

    page.set_viewport_size({"width": 640, "height": 360})
    page.clock.install()
    page.route("**/api/audio/1", misbehave)
    go_on_as(page, server, Client(server).start("hotel", ["new"]), "hotel")
    with page.expect_request("**/api/audio/1"):
        press(page, "Go on")
    page.clock.fast_forward(10_000)
    see(page, "offline", "landscape")
    banner = page.locator("#offline").bounding_box()
    assert banner["y"] + banner["height"] < page.locator("#answers").bounding_box()["y"]
    Listener(page).hear("Clip 2 of 6")
    assert not faults


def test_a_slow_line_shows_progress(page, server):
    line = {"offline": False, "latency": 0, "downloadThroughput": 1e5, "uploadThroughput": 1e5}
    go_on_as(page, server, Client(server).start("slow", ["new"]), "slow")
    see(page, "resume")
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", line)
    press(page, "Go on")
    expect(page.locator("#clip-progress[value^='0.']")).to_be_visible()
    see(page, "trial", "slow")
    Listener(page).hear("Clip 2 of 6")


def test_blocked_storage_is_named_and_a_reload_keeps_the_place(page, server):
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })"
    )
    page.goto(server.url)
    see(page, "no-storage")
    press(page, "I agree")
    set_volume(page)
    count_beeps(page)
    see(page, "instructions")
    page.reload()
    start_practice(page)
    Listener(page).hear("Clip 1 of 5")
    page.keyboard.press("k")
    expect(page.locator("#position")).to_have_text("Clip 2 of 5")
    assert [text for text in page.evaluate("prompts") if text.startswith("Not")] == [
        "Noted. That answer is for music that you knew before the game."
    ]


@pytest.mark.parametrize(
    "query",
    [
        "wave=2?PROLIFIC_PID={id}&STUDY_ID=1",
        "PROLIFIC_PID={id}?STUDY_ID=1",
        "PROLIFIC_PID={{%PROLIFIC_PID%}}&PROLIFIC_PID={id}",
    ],
)
def test_a_garbled_link_behind_a_proxy_gives_its_id(page, server, query):
    def strip_the_path(route):
        path = urlsplit(route.request.url).path
        if not path.startswith("/study"):
            return route.fulfill(status=404)
        inner = f"{server.url}/{path.removeprefix('/study').lstrip('/')}"
        return route.fulfill(response=route.fetch(url=inner))

    page.route("**/*", strip_the_path)
    with page.expect_request("**/study/api/door") as knock:
        page.goto(f"{server.url}/study?{query.replace('{id}', 'p7')}", wait_until="commit")
    assert knock.value.post_data_json == {"participant": "p7"}
    see(page, "consent")
