import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from game.browsing import DESKTOP
from game.conftest import browser, new_page  # noqa: F401
from game.listening import take_by_ear, write_logos
from game.support import Client, Server
from playwright.sync_api import expect
from projects import sh
from scoring.sounds import saved
from signals import tone, tune
from typer.testing import CliRunner

import memorability
from memorability.audio.format import RATE
from memorability.cli import app
from memorability.errors import AudioError, InputError
from memorability.scoring.comparing import api, output, verdict
from memorability.scoring.comparing.page import steps
from memorability.scoring.comparing.teasers import (
    LEAD_S,
    Teaser,
    _beat_frames,
    save_teasers,
    starts,
)
from memorability.scoring.model_file import load_model
from memorability.scoring.results import Reason, Window

AWKWARD = "<img src=x onerror=alert(1)> & {{ 7 }}"
BEAT_S = 0.55
JARGON = r"YTMM|study|Repeat|correlation|\.wav|[Rr]aised|[Ll]owered"


@pytest.fixture(scope="module")
def made(song, tmp_path_factory):
    """Two logos, a hum and a stereo track, their comparison, and its page and teasers."""
    folder = tmp_path_factory.mktemp("made")
    saved(folder / f"{AWKWARD}.wav", song[19 * RATE : 23 * RATE])
    saved(folder / "jazz.wav", song[: 3 * RATE])
    saved(folder / "hum.wav", tone(100, 3))
    saved(folder / "track.wav", np.outer(song[: 17 * RATE], [1, 0.5]))
    files = sorted(folder.iterdir())
    return folder, memorability.compare(files, out=folder / "page.html", teasers=folder / "out")


def named(comparison, name):
    return next(one for one in comparison if Path(one.file).name == name)


def test_logos_and_tracks_are_ranked_apart_and_unfit_audio_is_not(made):
    folder, comparison = made
    first, second, track, hum = comparison
    assert (hum.name, hum.rank, hum.p_best, hum.percentile) == ("hum", *[None] * 3)
    assert [one.rank for one in (first, second, track)] == [1, 2, 1]
    assert first.p_best > second.p_best == pytest.approx(1 - first.p_best, abs=1e-3)
    assert first.p_beats == {second.file: pytest.approx(first.p_best, abs=0.01)}
    assert (track.name, track.p_beats) == ("track", {})
    [predicted] = memorability.predict(folder / "jazz.wav")
    assert named(comparison, "jazz.wav").value == predicted.recognition
    assert "compared apart" in comparison.verdict and "cannot judge hum" in comparison.verdict
    text = output.as_text(comparison, [folder])
    assert f"memorability game serve {folder} --test" in text and "Teaser 1: 0:" in text
    assert f"hum: not ranked.\n      It has: {hum.traits[0]}" in text


def test_a_card_says_when_its_traits_do_not_explain_its_place(made):
    model = load_model().ranking()
    usual = model.predictor().reference.mean()

    def note(above_usual, effects, rival_above_usual=0):
        reasons = [Reason("a dark sound", "register", effect) for effect in effects]
        one = replace(made[1][0], value=usual + above_usual, reasons=reasons)
        return verdict.unexplained(one, [one, replace(one, value=usual + rival_above_usual)], model)

    assert note(0.1, [0.08, -0.01]) == note(-0.1, [-0.05]) == ""
    assert "do not explain" in note(0.1, [-0.02] * 3)
    assert "do not explain" in note(0.1, [0.01])
    assert "do not explain" in note(-0.1, [-0.1], rival_above_usual=-0.2)
    assert note(0.1, []).startswith("No trait")


def test_the_timeline_shows_each_teasers_own_value_and_skips_silence(made):
    windows = [Window(start, start + 5, 0.5, start == 20, {}) for start in (0, 5, 15, 20)]
    track = replace(made[1][2], windows=windows, teasers=[Teaser(2, 7, 0.6, False)])
    assert steps(track) == [(0, 2, 0.5), (2, 5, 0.6), (5, 7, 0.6), (7, 10, 0.5), (15, 20, 0.5)]


def test_names_are_short_and_distinct_or_else_the_designers():
    paths = [Path(one) for one in ("a/logo.wav", "b/logo.wav", "b/end.wav", "b/end.mp3", "x_1.wav")]
    names = api.display_names(paths, {"x_1": "Sunrise", "a/logo.wav": "Old"})
    assert list(names.values()) == ["Old", "b/logo", "end.wav", "end.mp3", "Sunrise"]
    with pytest.raises(InputError, match="'logo' fits 2"):
        api.display_names(paths, {"logo": "Old"})


def test_beats_are_tracked_in_parts_as_librosa_tracks_them_whole(song):
    from memorability.jit import librosa

    timing = {"sr": RATE, "hop_length": 256}
    onsets = librosa.onset.onset_strength(y=song, aggregate=np.median, **timing)
    onsets = np.minimum(onsets, np.percentile(onsets, 99))
    whole = librosa.beat.beat_track(onset_envelope=onsets, trim=False, **timing)[1]
    np.testing.assert_array_equal(_beat_frames(song), whole)


def test_the_command_says_first_when_it_is_too_close_to_call(song, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v2").mkdir()
    saved(tmp_path / "logo.wav", song[: 3 * RATE])
    saved(tmp_path / "v2/logo.wav", np.pad(song[: 3 * RATE], RATE))
    done = CliRunner().invoke(app, "compare logo.wav v2 absent.wav --target score --json")
    said = done.stderr
    assert done.exit_code == 1
    assert "error: absent.wav: there is no such file\n" in said
    assert "\nToo close to call" in said and "memorability game serve FOLDER --test" in said
    found = json.loads(done.stdout)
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
    save_teasers([teaser], made[0] / "track.wav", tmp_path / "track.wav", errors.append)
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
    expect(page.get_by_role("heading", name=AWKWARD, level=3, exact=True)).to_be_visible()
    expect(page.locator(".timeline time")).to_have_text(["0:00", "0:05", "0:10", "0:15"])
    assert not re.search(JARGON, page.locator("main").inner_text())
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    playing = "[...document.querySelectorAll('audio')].filter((one) => !one.paused)"

    logo = page.get_by_label(AWKWARD, exact=True)
    logo.evaluate("(audio) => { audio.loop = true }")
    page.get_by_role("button", name=f"Play {AWKWARD}").tap()
    page.wait_for_function(f"() => {playing}[0]?.currentTime > 0.1")
    assert page.evaluate(f"{playing}[0].duration") == pytest.approx(4, abs=0.06)

    page.locator(".timeline .wave").click()
    track = page.locator(".timeline audio")
    page.wait_for_function("(audio) => audio.played.length", arg=track.element_handle())
    assert track.evaluate("(audio) => audio.played.start(0)") == pytest.approx(17 / 2, abs=0.2)
    assert logo.evaluate("(audio) => audio.paused")
    assert set(requests) <= {"file", "data"}
    keep_pictures(page, "compare")


def keep_pictures(page, name):
    if folder := os.environ.get("MEMORABILITY_SCREENSHOTS"):
        for size in page.viewport_size, DESKTOP:
            page.set_viewport_size(size)
            page.screenshot(path=f"{folder}/{name}-{size['width']}.png", full_page=True)
        page.pdf(path=f"{folder}/{name}.pdf")


def test_from_five_logos_through_thirty_listeners_to_the_page(tmp_path, assets, new_page):  # noqa: F811
    files, rng = write_logos(tmp_path / "logos"), np.random.default_rng(0)
    hit_rates = dict.fromkeys(files, 0.4) | {files[3]: 1}
    with Server(tmp_path / "game", tmp_path / "logos", "--test") as server:
        assert server.shown["Game"].endswith("5 candidates and 25 foils; 40 slots, 5 min")
        for number in range(30):
            take_by_ear(Client(server).start(f"p{number}"), 40, hit_rates, rng)
    command = (
        "memorability compare logos --listeners game --out page.html --json --title 'Sonic logo' "
        "--client '<b>Client</b>' --notes 'Simulated listeners.' --name 'd_call=The call'"
    )
    sh(tmp_path, f"{command} > out.json", assets=assets)
    best, *others = json.loads((tmp_path / "out.json").read_text())
    assert best["name"] == "The call" and best["listeners"]["p_best"] > 0.95
    assert sum(one["listeners"]["low"] < 0.3 < one["listeners"]["high"] for one in others) >= 3
    assert all(25 <= one["listeners"]["n"] <= 30 for one in others)

    page = new_page()
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("h1")).to_have_text("The call wins with listeners")
    expect(page.locator(".cover")).to_have_text("Sonic logoFor <b>Client</b>")
    expect(page.locator("#listeners .interval")).to_have_count(5)
    expect(page.locator("#listeners + #model")).to_contain_text("cannot judge")
    assert not re.search(JARGON, page.locator("main").inner_text())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    keep_pictures(page, "listeners")
