"""Drive the pages in headless Chromium. MEMORABILITY_SCREENSHOTS names a folder for screens."""

import os
from itertools import pairwise
from pathlib import Path

import pytest
from playwright.sync_api import expect

PHONE, DESKTOP = {"width": 360, "height": 640}, {"width": 1280, "height": 800}
# Notes each sound that starts, as its loudness over time, and ends it after `longest` seconds.
EAR = """
window.sounds = [];
window.longest = 0.15;
const { start, stop } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (...when) {
  const [left, right] = [0, this.buffer.numberOfChannels - 1].map((channel) =>
    this.buffer.getChannelData(channel));
  const step = Math.floor(left.length / 100);
  const loudness = Array.from({ length: 100 }, (_, index) =>
    Math.hypot(...left.subarray(index * step, (index + 1) * step)) / Math.sqrt(step));
  const apartAt = left.findIndex((sample, index) => Math.abs(sample - right[index]) > 0.002);
  sounds.push({ seconds: this.buffer.duration, loudness, apart: apartAt / this.buffer.sampleRate });
  window.audio = this.context;
  start.apply(this, when);
};
AudioBufferSourceNode.prototype.stop = function (when = 0) {
  stop.call(this, Math.min(when, this.context.currentTime + longest));
};
"""


def see(page, screen, name=None):
    """Wait for a screen, and check that it fits a phone's width."""
    expect(page.locator(f"#{screen}")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("MEMORABILITY_SCREENSHOTS"):
        for size in DESKTOP, page.viewport_size:
            page.set_viewport_size(size)
            path = Path(folder) / f"{name or screen}-{size['width']}.png"
            page.screenshot(path=path, full_page=True)


def press(page, label):
    page.get_by_role("button", name=label, exact=True).tap()


def last_sound(page):
    return page.evaluate("sounds.at(-1)")


def set_volume(page):
    see(page, "volume")
    press(page, "Play music")
    press(page, "The volume is right")


def beeps_in(sound):
    loud = [level > 0.005 for level in sound["loudness"]]
    return sum(now and not before for before, now in pairwise([False, *loud]))


def count_beeps(page, rounds=(1, 2, 3)):
    for number in rounds:
        expect(page.locator("#beeps-round")).to_have_text(f"Round {number} of 3")
        press(page, "Play beeps")
        press(page, str(beeps_in(last_sound(page))))


def noise_with_the_tone(page):
    return str(1 + int(last_sound(page)["apart"] / 2))


def go_on_as(page, server, client, name):
    """Open the page in the browser that a client has played in."""
    page.goto(f"{server.url}/api/game")
    page.evaluate(
        "([name, key]) => localStorage.setItem(`memorability / ${name}`, JSON.stringify({ key }))",
        [name, client.key],
    )
    page.goto(f"{server.url}/?participant={name}")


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
