"""The pages in headless Chromium. MEMORABILITY_SCREENSHOTS names a folder for their screens."""

import os
import shutil
from pathlib import Path

import pytest
from game.support import Server, make_short_game
from playwright.sync_api import expect, sync_playwright

from memorability.game.results import read_results

PHONE, DESKTOP = {"width": 360, "height": 640}, {"width": 1280, "height": 800}
CONSENT = "# Étude <b>1</b>\nFirst line\nsecond line\n\n<script>document.write('run')</script>"
# Notes each sound that starts, as its loudness over time, and ends it after a third of a second.
EAR = """
window.sounds = [];
const { start, stop } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (...when) {
  const samples = this.buffer.getChannelData(0);
  const step = Math.floor(samples.length / 100);
  const loudness = Array.from({ length: 100 }, (_, index) =>
    Math.hypot(...samples.subarray(index * step, (index + 1) * step)) / Math.sqrt(step));
  sounds.push({ seconds: this.buffer.duration, loudness });
  start.apply(this, when);
};
AudioBufferSourceNode.prototype.stop = function (when = 0) {
  stop.call(this, Math.min(when, this.context.currentTime + 0.33));
};
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("MEMORABILITY_NO_SKIPS") else pytest.skip
        stop("chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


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


@pytest.fixture
def page(browser):
    with browser.new_context(viewport=PHONE, has_touch=True) as context:
        context.add_init_script(EAR)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def see(page, screen, name=None):
    """Wait for a screen, and check that it fits a phone's width."""
    expect(page.locator(f"#{screen}")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    if folder := os.environ.get("MEMORABILITY_SCREENSHOTS"):
        for size in DESKTOP, PHONE:
            page.set_viewport_size(size)
            page.screenshot(path=Path(folder) / f"{name or screen}-{size['width']}.png")


def press(page, label):
    page.get_by_role("button", name=label, exact=True).tap()


def last_sound(page):
    return page.evaluate("sounds.at(-1)")


def pass_sound_check(page):
    see(page, "volume")
    press(page, "Play music")
    press(page, "The volume is right")
    for mistake in True, False:
        press(page, "Play beeps")
        beeps = round(last_sound(page)["seconds"] / 0.5)
        press(page, "1" if mistake else str(beeps))
        if mistake:
            see(page, "beeps-wrong")


class Listener:
    """Answers by the sound alone: a clip is a repeat if its loudness takes a known course."""

    def __init__(self, page):
        self.page, self.heard = page, []

    def hear(self, position):
        expect(self.page.locator("#position")).to_have_text(position)
        expect(self.page.locator("[value=new]")).to_be_enabled()
        sound = last_sound(self.page)
        assert sound["seconds"] == pytest.approx(5, abs=0.001)
        assert max(sound["loudness"]) > 0.05
        return sound["loudness"]

    def answer(self, position, *, by_touch=False):
        loudness = self.hear(position)
        repeat = any(loudness == pytest.approx(one, rel=0.03, abs=1e-3) for one in self.heard)
        self.heard.append(loudness)
        if by_touch:
            self.page.locator(f"[value={'repeat' if repeat else 'new'}]").tap()
        else:
            self.page.keyboard.press("r" if repeat else "n")


def play_practice(page, listener):
    see(page, "instructions")
    press(page, "Start the practice")
    page.evaluate(
        """const prompt = document.getElementById("prompt"); window.prompts = [];
        new MutationObserver(() => prompts.push(prompt.textContent))
          .observe(prompt, { childList: true });"""
    )
    for number in range(1, 6):
        listener.answer(f"Clip {number} of 5")
    see(page, "ready")
    assert sum(text.startswith("Right") for text in page.evaluate("prompts")) == 5
    levels = [sum(sound["loudness"]) / 100 for sound in page.evaluate("sounds.slice(-10)")]
    assert max(levels[1::2]) < min(levels[::2]) / 2, "softer noise follows every clip"


def test_a_whole_game_survives_a_reload_a_lost_reply_and_a_killed_server(page, server):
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
    pass_sound_check(page)
    listener = Listener(page)
    play_practice(page, listener)
    press(page, "Start the game")
    listener.answer("Clip 1 of 6", by_touch=True)

    interrupted = listener.hear("Clip 2 of 6")
    see(page, "trial")
    assert page.locator("[value=skipped]").bounding_box()["y"] < PHONE["height"] - 50
    sounds = [path for path in requested if path.startswith("audio/")]
    assert sounds == [f"audio/{slot}" for slot in range(-5, 3)], "each once, and one ahead"
    page.reload()
    see(page, "resume")
    press(page, "Go on")
    assert listener.hear("Clip 2 of 6") == pytest.approx(interrupted, rel=0.03, abs=1e-3)

    page.route("**/api/answer", lambda route: (route.fetch(), route.abort()), times=1)
    listener.answer("Clip 2 of 6")
    listener.answer("Clip 3 of 6", by_touch=True)
    see(page, "break")
    press(page, "Go on")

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

    results = read_results(server.folder)
    assert results.hearings["answer"].tolist() == ["new", "new", "repeat", "new", "known", "repeat"]
    assert results.hearings["replayed"].tolist() == [0, 1, 0, 0, 0, 0]
    assert (results.hearings["response_ms"] > 0).all()
    assert results.trials[["participant", "hit", "interval"]].values.tolist() == [["p_01", 1, 4]]

    page.goto(f"{server.url}/researcher")
    for token, screen in ("wrong", "refusal"), (server.token, "overview"):
        page.locator("#token").fill(token)
        press(page, "Open")
        see(page, screen)
    assert page.locator("#figures dd").all_inner_texts() == [
        "1",
        "1",
        "100%",
        "1",
        "0 to 1",
        "\u2013",
    ]
    assert page.locator("#clips td").first.inner_text().startswith("<i>")


def test_declining_stores_nothing(page, server):
    page.goto(f"{server.url}/?participant=unwilling")
    press(page, "I do not agree")
    see(page, "stopped")
    assert "unwilling" not in read_results(server.folder).participants["participant"].tolist()
