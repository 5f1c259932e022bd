import json
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
from game.browsing import DESKTOP
from game.conftest import browser, new_page  # noqa: F401
from playwright.sync_api import expect
from projects import sh
from scoring.sounds import saved
from signals import tone, tune

import memorability
from memorability.audio.format import RATE
from memorability.errors import AudioError, InputError
from memorability.scoring.comparing import api, output
from memorability.scoring.comparing.teasers import LEAD_S, starts
from memorability.scoring.loading import load_model

AWKWARD = "<img src=x onerror=alert(1)> & {{ 7 }}.wav"
BEAT_S = 0.55


@pytest.fixture(scope="module")
def made(song, tmp_path_factory):
    """Two logos, a hum and a stereo track, their comparison, and its page and teasers."""
    folder = tmp_path_factory.mktemp("made")
    saved(folder / AWKWARD, tune([72, 76, 79, 84, 79, 84], 0.3))
    saved(folder / "jazz.wav", song[: 3 * RATE])
    saved(folder / "hum.wav", tone(100, 3))
    saved(folder / "track.wav", np.outer(song[: 17 * RATE], [1, 0.5]))
    files = sorted(folder.iterdir())
    return folder, memorability.compare(files, out=folder / "page.html", teasers=folder / "out")


def named(comparison, name):
    return next(one for one in comparison if Path(one.file).name == name)


def test_candidates_are_ranked_by_recognition_and_unfit_audio_is_not(made):
    folder, comparison = made
    *ranked, hum = comparison
    assert (Path(hum.file).name, hum.rank, hum.p_best, hum.percentile) == ("hum.wav", *[None] * 3)
    assert [one.rank for one in ranked] == [1, 2, 3]
    assert ranked[0].p_best > ranked[1].p_best > ranked[2].p_best
    assert sum(one.p_best for one in ranked) == pytest.approx(1, abs=1e-3)
    first, second = ranked[:2]
    assert first.p_beats[second.file] + second.p_beats[first.file] == pytest.approx(1, abs=1e-3)
    [predicted] = memorability.predict(folder / "jazz.wav")
    assert named(comparison, "jazz.wav").value == predicted.recognition
    assert not comparison.too_close
    text = output.as_text(comparison, api.for_target(load_model(), None))
    assert text.startswith(f"{AWKWARD} is the favourite") and "Teaser 1: 0:" in text


def test_the_command_says_first_when_it_is_too_close_to_call(song, tmp_path, assets):
    (tmp_path / "v2").mkdir()
    saved(tmp_path / "logo.wav", song[: 3 * RATE])
    saved(tmp_path / "v2/logo.wav", np.pad(song[: 3 * RATE], RATE))
    command = "memorability compare logo.wav v2 absent.wav --target score --json > out.json"
    error, verdict = sh(tmp_path, command, assets=assets, fails=True).split("\n", 1)
    assert error == "error: absent.wav: there is no such file"
    assert verdict.startswith("Too close to call") and "memorability game" in verdict
    found = json.loads((tmp_path / "out.json").read_text())
    assert [one["p_best"] for one in found] == pytest.approx([0.5, 0.5], abs=0.02)
    assert found[0]["target"] == "score"


def test_teasers_may_start_on_beats_only():
    bars = [[48, 60, 64, 60], [45, 57, 60, 64], [41, 53, 57, 60]] * 3
    track = np.pad(tune(np.ravel(bars), BEAT_S, decay_s=0.15), (round(0.3 * RATE), 0))
    beats = (np.array(starts(track)) / RATE + LEAD_S - 0.3) / BEAT_S
    assert len(beats) > 5
    assert beats == pytest.approx(beats.round(), abs=0.015 / BEAT_S)


@pytest.mark.parametrize("shift_s", [0.25, -0.25])
def test_teasers_stay_when_the_file_shifts(made, song, tmp_path, shift_s):
    shifted = np.pad(song[: 17 * RATE], (RATE, 0))[round((1 - shift_s) * RATE) :]
    [moved] = memorability.compare(saved(tmp_path / "a.wav", shifted))
    expected = [one.start_s + shift_s for one in named(made[1], "track.wav").teasers[:2]]
    assert [one.start_s for one in moved.teasers[:2]] == pytest.approx(expected, abs=0.003)


def test_a_saved_teaser_is_the_tracks_own_sound_with_fades(made):
    first, second, *_ = named(made[1], "track.wav").teasers
    assert second.as_good and not first.as_good
    samples, rate = soundfile.read(first.saved_as)
    original = soundfile.read(made[0] / "track.wav")[0][round(first.start_s * RATE) :][: 5 * RATE]
    assert (rate, samples.shape) == (RATE, (5 * RATE, 2))
    np.testing.assert_allclose(
        samples[RATE // 50 : 4 * RATE], original[RATE // 50 : 4 * RATE], atol=1e-5
    )
    assert np.abs(samples[[0, -1]]).max() < 1e-4


def test_no_file_of_the_users_is_written_over(made, tmp_path):
    logo, page = made[0] / "jazz.wav", tmp_path / "page.html"
    page.write_bytes((made[0] / "page.html").read_bytes())
    memorability.compare(logo, out=page)
    page.write_text(page.read_text(encoding="utf-8").replace("Limits", "Notes"), encoding="utf-8")
    for taken in (page, logo, tmp_path):
        with pytest.raises(InputError, match="is there already"):
            memorability.compare(logo, out=taken)
    teaser, errors = named(made[1], "track.wav").teasers[0], []
    edited = tmp_path / Path(teaser.saved_as).name
    edited.write_text("edited")
    api._saved([teaser], made[0] / "track.wav", tmp_path / "track.wav", errors.append)
    assert edited.read_text() == "edited" and "another file has that name" in str(errors[0])


def test_input_past_a_limit_is_refused(made, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="201 files"):
        memorability.compare([tmp_path / f"{index}.wav" for index in range(201)])
    with pytest.raises(InputError, match="no target 'calm'; it has score, recognition"):
        memorability.compare(made[0] / "jazz.wav", target="calm")
    monkeypatch.setattr(api, "LONGEST_MINUTES", 0.2)
    with pytest.raises(AudioError, match="longer than compare's limit"):
        memorability.compare(made[0] / "track.wav")


def test_the_page_plays_offline_and_keeps_names_as_text(made, new_page):  # noqa: F811
    page, requests = new_page(), []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url.partition(":")[0]))
    page.goto((made[0] / "page.html").as_uri())
    expect(page.locator("article h2").first).to_have_text(AWKWARD)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    playing = "[...document.querySelectorAll('audio')].filter((one) => !one.paused)"

    page.locator("audio").first.evaluate("(audio) => { audio.loop = true }")
    page.get_by_role("button", name=f"Play {AWKWARD}").tap()
    page.wait_for_function(f"() => {playing}[0]?.currentTime > 0.1")
    assert page.evaluate(f"{playing}[0].duration") == pytest.approx(1.8, abs=0.06)

    page.locator(".timeline .wave").click()
    track = page.locator(".timeline audio")
    page.wait_for_function("(audio) => audio.played.length", arg=track.element_handle())
    assert track.evaluate("(audio) => audio.played.start(0)") == pytest.approx(17 / 2, abs=0.2)
    assert page.locator("audio").first.evaluate("(audio) => audio.paused")
    assert set(requests) <= {"file", "data"}
    if folder := os.environ.get("MEMORABILITY_SCREENSHOTS"):
        for size in page.viewport_size, DESKTOP:
            page.set_viewport_size(size)
            page.screenshot(path=f"{folder}/compare-{size['width']}.png", full_page=True)
        page.pdf(path=f"{folder}/compare.pdf")
