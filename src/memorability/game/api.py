"""The game over HTTP: the pages, and the requests that they make."""

import logging
import secrets
import sqlite3
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any

import anyio.to_process
import soundfile
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field, field_validator
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from memorability.game.design import Answer
from memorability.game.referee import Referee, Refusal

PAGE = Path(__file__).with_name("page")
MAX_BODY_BYTES = 1024
# A cached sound would arrive sooner the second time, and a compressed one has a telling size.
HEADERS = {
    "Cache-Control": "no-store, no-transform",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_LONGEST_RESPONSE_MS = 2**31
_log = logging.getLogger(__name__)


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Joining(_Body):
    key: str = Field(pattern=r"^[0-9a-f]{32}$")
    consent_digest: str
    participant: str | None = None

    @field_validator("participant")
    @classmethod
    def _is_no_address(cls, name: str | None) -> str | None:
        plain = name and name.isascii() and name.replace("-", "0").replace("_", "0").isalnum()
        if name is not None and not (plain and len(name) <= 64):
            raise ValueError("an id is 1 to 64 letters, digits, - or _, and never an address")
        return name


class Answering(_Body):
    slot: int
    answer: Answer
    response_ms: int = Field(ge=0, le=_LONGEST_RESPONSE_MS)
    replayed: bool = False


async def _bearer(header: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
    return header.credentials


Key = Annotated[str, Depends(_bearer)]


def create_app(referee: Referee, folder: Path, researcher_token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    one_at_a_time = anyio.CapacityLimiter(1)

    @app.get("/api/game")
    async def outline() -> dict[str, Any]:
        return referee.outline()

    @app.post("/api/join")
    def join(body: Joining) -> Response:
        return JSONResponse(referee.join(body.key, body.participant, body.consent_digest))

    @app.get("/api/state")
    def state(key: Key) -> Response:
        return JSONResponse(referee.state(key))

    @app.post("/api/answer")
    def answer(key: Key, body: Answering) -> Response:
        return JSONResponse(referee.answer(key, **dict(body)))

    @app.get("/api/audio/{slot}")
    def audio(key: Key, slot: int) -> Response:
        return _wav(referee.audio(key, slot))

    @app.get("/api/noise")
    async def noise() -> Response:
        return _wav(referee.noise)

    @app.get("/api/sound-check")
    async def sound_check() -> Response:
        return _wav(referee.sound_check)

    @app.get("/api/overview")
    async def overview(key: Key) -> Response:
        if not secrets.compare_digest(key.encode(), researcher_token.encode()):
            raise Refusal(HTTPStatus.UNAUTHORIZED, "This is not the researcher's token.")
        # Scoring in this process would hold the interpreter while answers wait.
        text = await anyio.to_process.run_sync(_overview, folder, limiter=one_at_a_time)
        return Response(text, media_type="application/json")

    @app.get("/")
    async def game_page() -> Response:
        return FileResponse(PAGE / "game.html")

    @app.get("/researcher")
    async def researcher_page() -> Response:
        return FileResponse(PAGE / "researcher.html")

    app.mount("/page", StaticFiles(directory=PAGE))
    for kind in Refusal, RequestValidationError, sqlite3.OperationalError, soundfile.SoundFileError:
        app.add_exception_handler(kind, _explain)
    return app


def _wav(content: bytes) -> Response:
    return Response(content, media_type="audio/wav")


def _overview(folder: Path) -> str:
    from memorability.game.overview import overview_json

    return overview_json(folder)


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        status, detail = error.status, str(error)
    elif isinstance(error, RequestValidationError):
        status = HTTPStatus.UNPROCESSABLE_ENTITY
        detail = "; ".join(
            f"{'.'.join(map(str, one['loc']))}: {one['msg'].removeprefix('Value error, ')}"
            for one in error.errors()
        )
    else:
        _log.error("The game's files cannot be read or written: %s", error)
        status, detail = HTTPStatus.SERVICE_UNAVAILABLE, "The server's storage failed. Try again."
    return JSONResponse({"detail": detail}, status)
