"""`python development/compare_picture.py FOLDER` draws docs/compare.png.

It needs Chromium, and PYTHONPATH=workflow/scripts. The folder gets the sounds and their page.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import soundfile
from measurements.synthesised import SCALE, arranged
from playwright.sync_api import sync_playwright

import memorability
from memorability.audio.format import RATE


def sounds():
    rng = np.random.default_rng(0)
    yield (
        "Logo A, rising bells",
        arranged(rng, 76 + SCALE[[0, 2, 3, 5, 4, 6, 7, 5]], 0.3, "bell", bass=0.3, drums=0.3),
    )
    yield (
        "Logo B, low pulse",
        arranged(rng, 48 + SCALE[[0, 0, 1, 0, 0, 0, 1, 0, 0, 0]], 0.25, "saw", drums=2),
    )
    parts = [
        (52, "saw", 1),
        (60, "pluck", 1),
        (74, "bell", 0.5),
        (55, "square", 1),
        (67, "pluck", 0.7),
    ]
    track = [
        arranged(rng, base + np.r_[0, rng.choice(SCALE, 31)], 0.25, voice, bass=level, drums=level)
        for base, voice, level in parts
    ]
    yield "Campaign track", np.concatenate(track)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, samples in sounds():
        soundfile.write(folder / f"{name}.wav", samples, RATE, "FLOAT")
    memorability.compare(folder, out=folder / "page.html", title="Synthesised examples")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 800})
        page.goto((folder / "page.html").resolve().as_uri())
        shown = {
            "x": 0,
            "y": 0,
            "width": 1000,
            "height": page.locator("footer").bounding_box()["y"],
        }
        page.screenshot(path="docs/compare.png", full_page=True, clip=shown)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
