import socket
import subprocess
import sys

import pytest
from game.support import make_short_game
from typer.testing import CliRunner

from memorability.cli.game import app
from memorability.errors import InputError


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_twice_the_clips_need_twice_the_participants():
    few, many = (int(run("plan", "--clips", clips).output.split()[1]) for clips in (235, 470))
    assert many == pytest.approx(2 * few, abs=3)


def test_options_that_would_be_ignored_are_refused(tmp_path):
    with pytest.raises(InputError, match="--break-s sets up a game, and needs CLIPS"):
        run("serve", "--dir", tmp_path, "--break-s", 60)


@pytest.mark.parametrize("rate", ["nan", "60", "-1"])
def test_a_rate_lies_between_0_and_1(rate):
    assert "Invalid value for '--vigilance'" in run("export", "--vigilance", rate).output


def test_a_busy_port_and_a_lost_clip_are_named(tmp_path):
    game = make_short_game(tmp_path)
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        pytest.raises(InputError, match=r"cannot listen on 127\.0\.0\.1 port"),
    ):
        run("serve", "--dir", game, "--port", busy.getsockname()[1])
    next((game / "clips").glob("*.wav")).unlink()
    with pytest.raises(InputError, match=r"the clip '.', is missing"):
        run("serve", "--dir", game, "--port", 0)


def test_help_imports_nothing_heavy():
    code = "import sys, memorability.cli.game; print({'numpy', 'uvicorn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
