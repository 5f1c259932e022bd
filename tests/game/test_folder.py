import io
import shutil
import sqlite3
import threading
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import soundfile
from game.support import (
    door_of,
    join,
    make_game,
    make_short_game,
    pass_screens,
    tone_number,
    write_tones,
)
from scipy.signal import welch

from memorability.errors import InputError
from memorability.game import sounds
from memorability.game.clips import list_entries, prepare_clips
from memorability.game.folder import researcher_token, set_up, sole_use
from memorability.game.results import Scoresheet
from memorability.game.roster import Refusal
from memorability.game.settings import Settings, consent_text, read_settings


def prepare(source, folder):
    return prepare_clips(list_entries(source, folder)[0], source, folder, Settings())


def enter(folder, key="key", name=None, **terms):
    with door_of(folder, **terms) as door:
        return join(door, key, name)


def hear_all(game):
    """The samples of the six slots of a short game."""
    heard = []
    with door_of(game) as door:
        for slot in range(join(door)["slot"], 6):
            pass_screens(door, "key")
            heard.append(soundfile.read(io.BytesIO(door.audio("key", slot)))[0])
            door.answer("key", slot, "new", 1)
    return heard[-6:]


def test_a_clip_that_peaks_above_one_is_not_clipped_and_stays_as_loud_as_the_rest(tmp_path):
    audio = write_tones(tmp_path / "audio", "abc")
    drum = np.random.default_rng(0).normal(0, 0.01, 5 * 44_100)
    drum[::22_050] = 0.5
    soundfile.write(audio / "drum.wav", drum, 44_100, subtype="FLOAT")
    heard = hear_all(make_short_game(tmp_path, audio))
    loudest = max(heard, key=np.max)
    assert drum.max() / drum.std() * 0.1 > 4
    assert np.abs(loudest / loudest.std() - drum / drum.std()).max() < 0.01
    assert np.ptp(20 * np.log10(np.std(heard, axis=1))) < 0.2


def test_the_noise_falls_3_db_an_octave():
    hertz, power = welch(sounds.pink_noise(), 44_100, nperseg=4096)
    band = (hertz > 100) & (hertz < 15_000)
    slope = np.polyfit(np.log2(hertz[band]), 10 * np.log10(power[band]), 1)[0]
    assert slope == pytest.approx(-3.01, abs=0.1)


def test_all_bad_clips_are_named_at_once(tmp_path):
    audio = write_tones(tmp_path / "audio", ["good"])
    shutil.copy(audio / "good.wav", audio / "twin.wav")
    (audio / "text.wav").write_text("no audio")
    soundfile.write(audio / "silent.wav", np.zeros(40_000), 8000)
    soundfile.write(audio / "short.wav", np.sin(np.arange(2400)) / 2, 8000)
    soundfile.write(audio / "click.wav", np.eye(1, 220_500, 100)[0], 44_100)
    with pytest.raises(InputError) as caught:
        prepare(audio, tmp_path / "game")
    causes = ["click in near", "0.30 s long", "is silent", "not readable", "same audio as 'good'"]
    lines = str(caught.value).splitlines()
    for name, cause, line in zip(
        ["click", "short", "silent", "text", "twin"], causes, lines[:-1], strict=True
    ):
        assert f"{name}.wav: " in line
        assert cause in line
    assert lines[-1].startswith("5 of 6 clips")


def test_a_manifests_times_choose_the_excerpt(tmp_path):
    time = np.arange(20 * 8000) / 8000
    soundfile.write(
        tmp_path / "a.wav", np.sin(2 * np.pi * np.where(time < 9, 300, 700) * time), 8000
    )
    manifest = tmp_path / "list.csv"
    manifest.write_text("File;Start;End;Group\na.wav;0:10,5;0:17;NA\n")
    (clip,) = prepare(manifest, tmp_path / "game")
    samples, rate = soundfile.read(tmp_path / "game/clips" / clip.file)
    assert (len(samples), rate, clip.group) == (220_500, 44_100, "NA")
    assert np.abs(np.fft.rfft(samples)).argmax() / 5 == pytest.approx(700, abs=5)
    assert samples.std() == pytest.approx(0.1, rel=0.01)
    manifest.write_text("file,start_s,end_s\na.wav,0,15\nabsent.wav,,\n")
    with pytest.raises(InputError, match=r"row 2: .*15.00 s long.*\n.*row 3: there is no file"):
        prepare(manifest, tmp_path / "game")
    manifest.write_text("file,start_s,end_s\na.wav,18,25\n")
    with pytest.raises(InputError, match=r"list.csv, row 2: .*ends at 25 s"):
        prepare(manifest, tmp_path / "game")


def test_an_edited_excerpt_plays_after_a_plain_restart(tmp_path):
    audio = write_tones(tmp_path / "audio", "abc")
    late = np.pad(np.sin(np.arange(6 * 8000) / 3) / 2, 5 * 8000)
    soundfile.write(audio / "late.wav", late, 8000)
    game = make_short_game(tmp_path, audio)
    clip = Scoresheet(game).design.clips[-1]
    assert (clip.source_start_s, clip.source_end_s) == pytest.approx((5, 11), abs=0.1)
    listed = game / "found-audio.excerpts.csv"
    times = f"late,{clip.source_start_s},{clip.source_end_s},"
    listed.write_text(listed.read_text().replace(times, "late,4,9,"))
    set_up(game, {})
    assert sum(np.abs(heard[:40_000]).max() < 0.01 for heard in hear_all(game)) in (1, 2)
    set_up(game, {})
    listed.write_text(listed.read_text().replace("late,4,9,", "late,6,10,"))
    with pytest.raises(InputError, match="has participants, and this would change its clips"):
        set_up(game, {})


@pytest.mark.parametrize("copy", ["flac", "mp3", "tagged.wav"])
def test_one_recording_in_another_format_level_or_tag_is_a_duplicate(tmp_path, testdata, copy):
    samples, rate = soundfile.read(min((testdata / "music").glob("H*.ogg")), frames=400_000)
    (audio := tmp_path / "audio").mkdir()
    soundfile.write(audio / "a.wav", samples[-7 * rate :], rate)
    with soundfile.SoundFile(audio / f"b.{copy}", "w", rate, samples.ndim) as file:
        file.title = "Another title"
        file.write(samples[-7 * rate :] / 2)
    with pytest.raises(InputError, match=rf"b\.{copy}: it is the same audio as 'a'"):
        prepare(audio, tmp_path / "game")
    (audio / "versions.csv").write_text(f"file,group\na.wav,one\nb.{copy},one\n")
    assert len(prepare(audio / "versions.csv", tmp_path / "game")) == 2


def test_clips_at_their_own_speed_keep_their_length_and_pitch(tmp_path):
    audio = write_tones(tmp_path / "audio", "abc")
    logo = np.sin(2 * np.pi * 1000 * np.arange(2 * 44_100) / 44_100) * np.linspace(0.5, 0, 88_200)
    soundfile.write(audio / "logo.wav", logo, 44_100)
    heard = min(hear_all(make_short_game(tmp_path, audio, own_speed=True)), key=len)
    assert np.corrcoef(heard, logo)[0, 1] > 0.9999
    assert heard.std() == pytest.approx(0.1, rel=0.02)


def test_ytmm_rows_play_the_released_clips(tmp_path, root, assets):
    manifest = tmp_path / "two.csv"
    manifest.write_text("\n".join((root / "data/ytmm/clips.csv").read_text().splitlines()[:3]))
    for clip in prepare(manifest, tmp_path / "game"):
        released, _ = soundfile.read(assets / f"ytmm/clips/normalize_5s_intro_{clip.clip_id}.wav")
        ours, _ = soundfile.read(tmp_path / "game/clips" / clip.file)
        assert np.corrcoef(ours[::147], released[::160])[0, 1] > 0.999


def test_links_are_downloaded_and_a_dead_one_is_named(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=write_tones(tmp_path / "site", "ab"))
    manifest = tmp_path / "links.csv"
    with HTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        alive, dead = (f"http://127.0.0.1:{site.server_port}/{name}.wav" for name in "bz")
        manifest.write_text(f"clip_id,url\nalive,{alive}\ndead,{dead}\n")
        with pytest.raises(InputError, match=r"links.csv, row 3: http.*z.wav: .*\n1 of 2 clips"):
            prepare(manifest, tmp_path / "game")
        site.shutdown()
    manifest.write_text(f"clip_id,url\nalive,{alive}\n")
    (clip,) = prepare(manifest, tmp_path / "game")
    assert tone_number((tmp_path / "game/clips" / clip.file).read_bytes()) == 1


def test_a_game_inside_its_audio_folder_does_not_play_its_own_files(tmp_path):
    game = make_game(tmp_path / "game", write_tones(tmp_path, "abcdefgh"))
    (game / "export/audio").mkdir(parents=True)
    write_tones(game / "export/audio", "z")
    assert [entry.clip_id for entry in list_entries(tmp_path, game)[0]] == list("abcdefgh")


def test_a_game_can_change_until_somebody_joins(tmp_path):
    make_short_game(tmp_path, break_s=5)
    game = make_short_game(tmp_path, break_s=9)
    enter(game)
    make_short_game(tmp_path, break_s=9)
    with pytest.raises(InputError, match="would change its clips, break_s"):
        make_short_game(tmp_path, write_tones(tmp_path / "more", "abcde"), break_s=5)
    assert Scoresheet(game).design.break_s == read_settings(game).break_s == 9
    write_tones(tmp_path / "audio", "abcde")
    set_up(game, {})
    shutil.rmtree(tmp_path / "audio")
    set_up(game, {})
    assert Scoresheet(game).design.break_s == 9


def test_terms_of_entry(tmp_path):
    game = make_short_game(tmp_path)
    for terms in {"require_id": True}, {"service": "prolific"}:
        with pytest.raises(Refusal, match="lacks your participant id"):
            enter(game, **terms)
    first = enter(game, name="5f" * 12, require_id=True, max_participants=1)
    for terms in {"max_participants": 1}, {"open": False}:
        with pytest.raises(Refusal, match="no more participants"):
            enter(game, "other key", "p2", **terms)
    assert enter(game, "other key", "5f" * 12, max_participants=0) == first


def test_deals_stay_balanced_across_restarts(tmp_path):
    game = make_short_game(tmp_path)
    for number in range(8):
        enter(game, f"key {number}")
    with closing(sqlite3.connect(game / "game.db")) as database:
        targets = database.execute("SELECT json_extract(deal, '$[1]') FROM participants").fetchall()
    assert sorted(clip for (clip,) in targets) == [0, 0, 1, 1, 2, 2, 3, 3]


def test_a_newer_foreign_or_absent_database_is_refused(tmp_path):
    game = make_short_game(tmp_path)
    with closing(sqlite3.connect(game / "game.db")) as database:
        database.execute("PRAGMA user_version = 4")
    with pytest.raises(InputError, match=r"has format 4, .* reads format 3"):
        Scoresheet(game)
    for content, message in (b"", "not a game's database"), (b"text" * 99, "is damaged"):
        (game / "game.db").write_bytes(content)
        with pytest.raises(InputError, match=f"game.db: .*{message}"):
            Scoresheet(game)
    with pytest.raises(InputError, match="holds no game"):
        Scoresheet(tmp_path)


def test_consent_text_as_notepad_saves_it(tmp_path):
    assert "voluntary" in consent_text(tmp_path)
    (tmp_path / "consent.txt").write_bytes("# Étude\r\n\r\nOui\r\n".encode("utf-8-sig"))
    assert consent_text(tmp_path) == "# Étude\n\nOui"
    for content, message in ("Étude".encode("utf-16"), "UTF-8"), (b" \n", "empty"):
        (tmp_path / "consent.txt").write_bytes(content)
        with pytest.raises(InputError, match=f"consent.txt: .*{message}"):
            consent_text(tmp_path)


def test_the_token_is_private_lasting_and_never_weak(tmp_path):
    assert researcher_token(tmp_path) == researcher_token(tmp_path)
    assert (tmp_path / "token.txt").stat().st_mode & 0o077 == 0
    (tmp_path / "token.txt").write_text("\n")
    with pytest.raises(InputError, match="16 or more"):
        researcher_token(tmp_path)


@pytest.mark.parametrize("made_before", [False, True])
def test_a_folder_is_private_and_has_one_server(tmp_path, made_before):
    game = tmp_path / "game"
    if made_before:
        game.mkdir(mode=0o755)
    with sole_use(game), pytest.raises(InputError, match="another server"), sole_use(game):
        pass
    assert (game.stat().st_mode & 0o077, (game / ".gitignore").read_text()) == (0, "*\n")
