"""Run a game's web server."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import uvicorn

from memorability.errors import InputError
from memorability.files import write_text
from memorability.game.api import HEADERS, create_app
from memorability.game.database import open_database, read_design
from memorability.game.folder import CONSENT, check_clips, consent_text, researcher_token
from memorability.game.referee import Admission, Referee

# Longer than a slot, so that a participant keeps one connection.
_KEEP_ALIVE_S = 30


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Two servers on one game would each balance only their own deals."""
    if not folder.exists():
        folder.mkdir(parents=True, mode=0o700)
        # Participants' answers and the token must not be committed by accident.
        write_text(folder / ".gitignore", "*\n")
    try:
        with filelock.FileLock(folder / ".lock", blocking=False):
            yield
    except filelock.Timeout as error:
        raise InputError(f"another server is running the game in {folder}") from error


def serve(
    folder: Path,
    *,
    host: str,
    port: int,
    max_participants: int,
    completion_code: str | None = None,
    require_id: bool = False,
) -> None:
    """Serve the game in `folder` until the process is stopped. Port 0 takes any free port."""
    with open_database(folder) as database, _listen(host, port) as listener:
        design = read_design(database)
        check_clips(folder, design)
        token = researcher_token(folder)
        admission = Admission(consent_text(folder), max_participants, completion_code, require_id)
        referee = Referee(folder, database, admission)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        minutes = referee.outline()["minutes"]
        print(
            f"{len(design.clips)} clips. A game has {len(design.schedule)} slots, {minutes} min.",
            f"Consent text: {folder / CONSENT} (edit it, then start the server again)",
            f"Participants: {address}/",
            f"Researcher:   {address}/researcher#{token}",
            sep="\n",
            flush=True,
        )
        config = uvicorn.Config(
            create_app(referee, folder, token),
            headers=list(HEADERS.items()),
            access_log=False,  # it would hold IP addresses
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_S,
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(config).run([listener])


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
