"""The game over HTTP: the participant's and the researcher's pages, their requests and errors."""

import base64
import hashlib
import json
import logging
import re
import secrets
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any

import jinja2
import soundfile
from anyio import BrokenWorkerProcess, CapacityLimiter, to_process, to_thread
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from memorability.core.files import digest
from memorability.errors import InputError
from memorability.game import course, export, sounds
from memorability.game.folder import withdraw
from memorability.game.referee import Preview, Referee, State
from memorability.game.roster import Refusal
from memorability.game.settings import LONGEST_REPLY, Replies, read_wording, say, write_settings
from memorability.game.summary import describe, outline

MAX_BODY_BYTES = 128 * 1024
_PAGE = Path(__file__).with_name("page")
# Python's own table of types can be wrong: on Windows it comes from the registry.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
# Behind a proxy, /study without its slash would look for the page's files a level too high.
_ADD_SLASH = 'location.pathname.endsWith("/") || (location.pathname += "/")'
_INLINE = base64.b64encode(hashlib.sha256(_ADD_SLASH.encode()).digest()).decode()
# A cached sound would arrive sooner the second time, and a compressed one has a telling size.
HEADERS = {
    "Cache-Control": "no-store, no-transform",
    "Content-Security-Policy": f"default-src 'self'; script-src 'self' 'sha256-{_INLINE}'; "
    "img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_PASSING = (sqlite3.OperationalError, soundfile.SoundFileError, OSError, BrokenWorkerProcess)


class Knocking(BaseModel, extra="forbid", strict=True):
    participant: str | None = None


class Joining(Knocking):
    key: str = Field(pattern=r"^[0-9a-f]{32}$")
    consent_digest: str
    resume_code: str = Field("", max_length=64)


class Starting(BaseModel, extra="forbid", strict=True):
    step: int | str


class Answering(Starting):
    answer: str | Replies
    response_ms: int = Field(0, ge=0, le=2**31)
    replayed: bool = False


class Recruiting(BaseModel, extra="forbid", strict=True):
    open: bool | None = None
    max_participants: int | None = Field(None, ge=0)


class Removing(BaseModel, extra="forbid", strict=True):
    participant: str = Field(max_length=64)


class Jumping(BaseModel, extra="forbid", strict=True):
    place: str


async def _bearer(header: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
    return header.credentials


Key = Annotated[str, Depends(_bearer)]


def preview_path(token: str) -> str:
    """An address that can be shown to a colleague: it does not give the token away."""
    return f"/preview/{digest('preview', token)}"


def create_app(game: Referee, token: str) -> FastAPI:
    app, preview, wording = FastAPI(openapi_url=None), Preview(game), read_wording(game.folder)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.include_router(_participant_routes(game, wording))
    app.include_router(_participant_routes(preview, wording), prefix=preview_path(token))
    app.include_router(_researcher_routes(game, token))
    app.get("/researcher")(_fixed((_PAGE / "researcher.html").read_bytes(), "text/html"))
    for kind in Refusal, RequestValidationError, InputError, *_PASSING:
        app.add_exception_handler(kind, _explain)

    @app.post(f"{preview_path(token)}/api/jump")
    def jump(key: Key, body: Jumping) -> State:
        return preview.jump(key, body.place)

    return app


def _participant_routes(game: Referee, wording: dict[str, str]) -> APIRouter:
    routes = APIRouter()
    routes.get("/")(_fixed(_render(game, wording), "text/html"))
    routes.get("/api/game")(_fixed(json.dumps(outline(game)), "application/json"))
    routes.get("/api/noise")(_fixed(sounds.fresh_wav(sounds.pink_noise(), game.peak), "audio/wav"))
    for file in _PAGE.iterdir():
        if media_type := _MEDIA_TYPES.get(file.suffix):
            routes.get(f"/page/{file.name}")(_fixed(file.read_bytes(), media_type))

    @routes.post("/api/door")
    def knock(body: Knocking) -> State:
        return game.knock(body.participant)

    @routes.post("/api/join")
    def join(body: Joining) -> State:
        return game.join(**dict(body))

    @routes.get("/api/state")
    def state(key: Key) -> State:
        return game.state(key)

    @routes.get("/api/audio/{step}")
    def audio(key: Key, step: str) -> Response:
        name = int(step) if re.fullmatch(r"-?[0-9]{1,9}", step) else step
        return Response(game.audio(key, name), media_type="audio/wav")

    @routes.post("/api/start")
    def start(key: Key, body: Starting) -> None:
        game.start(key, body.step)

    @routes.post("/api/answer")
    def answer(key: Key, body: Answering) -> State:
        return game.answer(key, body.step, body.answer, body.response_ms, body.replayed)

    return routes


def _researcher_routes(game: Referee, token: str) -> APIRouter:
    async def check_token(key: Key) -> None:
        if not secrets.compare_digest(key.encode(), token.encode()):
            raise Refusal(HTTPStatus.UNAUTHORIZED, "This is not the researcher's token.")

    routes = APIRouter(prefix="/api", dependencies=[Depends(check_token)])
    one_at_a_time = CapacityLimiter(1)

    async def apart(job: Callable[..., Any], *arguments: object) -> Any:
        """Scoring in this process would hold the interpreter while answers wait."""
        return await to_process.run_sync(
            job, game.folder, game.settings, *arguments, limiter=one_at_a_time, cancellable=True
        )

    def scratch_zip() -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch) / "export.zip"

    @routes.get("/overview")
    async def overview() -> Response:
        return Response(await apart(export.overview), media_type="application/json")

    @routes.get("/payments")
    async def payments() -> Response:
        return Response(await apart(export.payment_list), media_type="text/csv")

    @routes.get("/export")
    async def archive(path: Annotated[Path, Depends(scratch_zip)], audio: bool = True) -> Response:
        await apart(export.write_zip, path, audio)
        return FileResponse(path, media_type="application/zip")

    @routes.get("/recruitment")
    def recruitment() -> State:
        shown = game.settings.model_dump(include={"title", "open", "max_participants", "test"})
        return shown | {"settings": describe(game), "preview": f".{preview_path(token)}/"}

    @routes.post("/recruitment")
    def recruit(body: Recruiting) -> State:
        with game.lock:
            write_settings(game.folder, changes := body.model_dump(exclude_none=True))
            game.settings = game.settings.model_copy(update=changes)
        return recruitment()

    @routes.post("/remove")
    async def remove(body: Removing) -> str:
        # The log cannot be emptied while the overview reads it.
        return await to_thread.run_sync(withdraw, game, body.participant, limiter=one_at_a_time)

    return routes


def _fixed(content: bytes | str, media_type: str) -> Any:
    async def send() -> Response:
        return Response(content, media_type=media_type)

    return send


def _render(game: Referee, wording: dict[str, str]) -> str:
    page = (_PAGE / "game.html").read_text(encoding="utf-8")
    return jinja2.Template(page, autoescape=True, undefined=jinja2.StrictUndefined).render(
        say=partial(say, wording, **outline(game)),
        wording=wording,
        outline=outline(game),
        settings=game.settings,
        places=game.places if isinstance(game, Preview) else None,
        add_slash=_ADD_SLASH,
        sounds=sounds,
        course=course,
        longest_reply=LONGEST_REPLY,
    )


async def _explain(_: Request, error: Exception) -> Response:
    """The page tells the game's own refusals from a proxy's by their `reason`."""
    status, detail, reason = HTTPStatus.CONFLICT, str(error), "failed"
    if isinstance(error, Refusal):
        status, reason = error.status, error.reason
    elif isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        status, detail = HTTPStatus.UNPROCESSABLE_ENTITY, "; ".join(problems)
    elif isinstance(error, _PASSING):
        logging.getLogger(__name__).error("The game's files cannot be read or written: %r", error)
        status, detail = HTTPStatus.SERVICE_UNAVAILABLE, "The server's storage failed. Try again."
    return JSONResponse({"detail": detail, "reason": reason}, status)
