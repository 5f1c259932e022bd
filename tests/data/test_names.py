"""File names that are not UTF-8, hold a carriage return, or are spelt in another Unicode form."""

import csv
import io
import os
import subprocess
import sys
import unicodedata

import pandas as pd
import pytest
import soundfile
from game.support import make_short_game, write_tones
from signals import tone

from memorability.core.names import on_disk, plain_name, writable
from memorability.core.tables import write_csv
from memorability.game.clips import FOUND_AUDIO
from memorability.game.results import Scoresheet
from memorability.study.manifest import read_manifest
from memorability.study.tables.reader import read_table

LATIN_1 = os.fsdecode(b"caf\xe9.wav")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other disks refuse these names")


@pytest.mark.parametrize("name", [LATIN_1, "a\rb.wav", f"{LATIN_1}/100%.wav"])
def test_any_file_is_found_again_from_a_table(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    write_csv(tmp_path / "list.csv", pd.DataFrame({"file": [writable(name)], "n": [1]}))
    table = read_table(tmp_path / "list.csv", one_of=["file"])
    assert table.files("file")[2] == tmp_path / name
    assert table.names("file")[2] == plain_name(name)


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_name_is_found_in_either_unicode_form(tmp_path, stored, typed):
    stored, typed = (
        tmp_path / unicodedata.normalize(form, "Bj\xf6rk/J\xf3ga.wav") for form in (stored, typed)
    )
    assert on_disk(typed) == typed
    stored.parent.mkdir()
    stored.touch()
    assert on_disk(typed) == stored


def test_a_manifest_finds_a_file_in_another_unicode_form(tmp_path):
    (tmp_path / "Jo\u0301ga.wav").touch()
    (tmp_path / "clips.csv").write_text("file\nJ\xf3ga.wav\n", encoding="utf-8")
    assert read_manifest(tmp_path / "clips.csv")[0].file.is_file()


def test_a_game_plays_a_file_whose_name_is_not_utf8(tmp_path):
    audio = write_tones(tmp_path / "audio", "abcd")
    (audio / "a.wav").rename(audio / LATIN_1)
    game = make_short_game(tmp_path, audio)
    assert "caf%E9" in set(Scoresheet(game).scores["clip_id"])
    assert all(entry.file.is_file() for entry in read_manifest(game / FOUND_AUDIO))


def test_predict_writes_utf8_csv_to_a_stream_of_another_encoding(tmp_path):
    for name in [LATIN_1, "a\rb.wav", "\u6b4c.wav"]:
        with (tmp_path / name).open("wb") as file:
            soundfile.write(file, tone(440, 5), 22_050, format="WAV")
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            "from memorability.cli import main; main()",
            "predict",
            "--csv",
            ".",
        ],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    rows = csv.DictReader(io.StringIO(done.stdout.decode(), newline=""))
    assert [row["file"] for row in rows] == ["a\nb.wav", "caf%E9.wav", "\u6b4c.wav"]
