"""The game over HTTP: its routes together, with their limits and errors."""

import base64
import hashlib
import logging
import sqlite3
from http import HTTPStatus
from pathlib import Path

import anyio
import soundfile
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from memorability.errors import InputError
from memorability.game.api import ADD_SLASH, participant_routes
from memorability.game.door import Door
from memorability.game.preview import Preview, preview_path
from memorability.game.researcher import researcher_routes
from memorability.game.roster import Refusal

MAX_BODY_BYTES = 128 * 1024
_INLINE = base64.b64encode(hashlib.sha256(ADD_SLASH.encode()).digest()).decode()
# A cached sound would arrive sooner the second time, and a compressed one has a telling size.
HEADERS = {
    "Cache-Control": "no-store, no-transform",
    "Content-Security-Policy": f"default-src 'self'; script-src 'self' 'sha256-{_INLINE}'; "
    "img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_PASSING = (sqlite3.OperationalError, soundfile.SoundFileError, OSError, anyio.BrokenWorkerProcess)
_log = logging.getLogger(__name__)


def create_app(door: Door, folder: Path, wording: dict[str, str], token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.include_router(participant_routes(door, wording))
    app.include_router(researcher_routes(door, folder, token))
    preview = participant_routes(Preview(folder, door), wording)
    app.include_router(preview, prefix=preview_path(token))
    for kind in Refusal, RequestValidationError, InputError, *_PASSING:
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(_: Request, error: Exception) -> Response:
    """The page tells the game's own refusals from a proxy's by their `reason`."""
    status, detail, reason = HTTPStatus.CONFLICT, str(error), "failed"
    if isinstance(error, Refusal):
        status, reason = error.status, error.reason
    elif isinstance(error, RequestValidationError):
        status = HTTPStatus.UNPROCESSABLE_ENTITY
        detail = "; ".join(
            f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()
        )
    elif isinstance(error, _PASSING):
        _log.error("The game's files cannot be read or written: %r", error)
        status, detail = HTTPStatus.SERVICE_UNAVAILABLE, "The server's storage failed. Try again."
    return JSONResponse({"detail": detail, "reason": reason}, status)
