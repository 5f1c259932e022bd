"""Run a game's web server."""

import asyncio
import logging
import signal
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import uvicorn

from memorability.errors import InputError
from memorability.game.app import HEADERS, create_app, preview_path
from memorability.game.database import check_exists, open_database
from memorability.game.folder import researcher_token, set_up, sole_use
from memorability.game.referee import Referee
from memorability.game.settings import read_settings, write_settings
from memorability.game.summary import describe


def serve(folder: Path, changes: Mapping[str, Any]) -> None:
    """Change some settings, and serve the game in `folder` until the process is stopped."""
    if not read_settings(folder, changes).clips:
        check_exists(folder)  # a mistyped folder is refused before anything is written to it
    where = {key: value for key, value in changes.items() if key in ("host", "port")}
    with sole_use(folder):
        set_up(folder, {key: changes[key] for key in changes.keys() - where})
        settings = read_settings(folder, where)
        with open_database(folder) as database, _listen(settings.host, settings.port) as listener:
            write_settings(folder, where)  # only an address that works is kept
            game = Referee(folder, database, settings)
            game.design.check_clips(folder)
            token = researcher_token(folder)
            config = uvicorn.Config(
                create_app(game, token),
                headers=list(HEADERS.items()),
                access_log=False,  # it would hold IP addresses
                log_level="warning",
                server_header=False,
                lifespan="off",
                ws="none",
                timeout_keep_alive=30,  # longer than a slot, so that a page keeps one connection
                timeout_graceful_shutdown=5,
            )
            _stop_cleanly(server := uvicorn.Server(config))
            _announce(game, listener.getsockname()[1], token)
            server.run([listener])


def _announce(game: Referee, port: int, token: str) -> None:
    host, files = game.settings.host, "settings.yaml, consent.txt or wording.yaml"
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    lines = describe(game) | {
        "To change": f"edit {files} in {game.folder}, and start again",
        "Preview": f"{address}{preview_path(token)}/",
        "Participants": f"{address}/",
        "Researcher": f"{address}/researcher#{token}",
    }
    print(*(f"{label + ':':<14}{text}" for label, text in lines.items()), sep="\n", flush=True)


def _stop_cleanly(server: uvicorn.Server) -> None:
    """By default a signal ends the process with the database open, and its answers in a log."""
    for name in "SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK":
        # `nohup` has a signal ignored on purpose.
        if (number := getattr(signal, name, 0)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, server.handle_exit)
    # Ctrl-C also reaches the scoring worker, which hands it on as its result.
    stopped = asyncio.CancelledError, KeyboardInterrupt
    errors = logging.getLogger("uvicorn.error")
    errors.addFilter(lambda record: not (record.exc_info and record.exc_info[0] in stopped))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host} port {port}: {error.strerror}. Try another --host or --port"
        ) from error
    # asyncio leaves this out for a socket that it did not make, and each reply then waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
