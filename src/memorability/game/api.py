"""The participant's page, and the requests that it makes."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import jinja2
from fastapi import APIRouter, Depends, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from memorability.game import course, sounds
from memorability.game.door import Door
from memorability.game.preview import Preview
from memorability.game.questions import LONGEST_REPLY, Replies
from memorability.game.referee import State
from memorability.game.wording import say

PAGE = Path(__file__).with_name("page")
# Behind a proxy, /study without its slash would look for the page's files a level too high.
ADD_SLASH = 'location.pathname.endsWith("/") || (location.pathname += "/")'
# Python's own table of types can be wrong: on Windows it comes from the registry.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_LONGEST_RESPONSE_MS = 2**31


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Knocking(Body):
    participant: str | None = None


class Joining(Knocking):
    key: str = Field(pattern=r"^[0-9a-f]{32}$")
    consent_digest: str
    resume_code: str = Field("", max_length=64)


class Starting(Body):
    step: int | str


class Answering(Starting):
    answer: str | Replies
    response_ms: int = Field(0, ge=0, le=_LONGEST_RESPONSE_MS)
    replayed: bool = False


class Jumping(Body):
    place: str


async def _bearer(header: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
    return header.credentials


Key = Annotated[str, Depends(_bearer)]


def participant_routes(door: Door, wording: dict[str, str]) -> APIRouter:
    routes, referee = APIRouter(), door.referee
    routes.get("/")(_fixed(_render(door, wording), "text/html"))
    routes.get("/api/game")(_fixed(json.dumps(door.outline()), "application/json"))
    for file in PAGE.iterdir():
        if media_type := _MEDIA_TYPES.get(file.suffix):
            routes.get(f"/page/{file.name}")(_fixed(file.read_bytes(), media_type))
    routes.get("/api/noise")(_fixed(referee.noise, "audio/wav"))

    @routes.post("/api/door")
    def knock(body: Knocking) -> State:
        return door.knock(body.participant)

    @routes.post("/api/join")
    def join(body: Joining) -> State:
        return door.join(**dict(body))

    @routes.get("/api/state")
    def state(key: Key) -> State:
        return referee.state(key)

    @routes.get("/api/audio/{step}")
    def audio(key: Key, step: str) -> Response:
        name = int(step) if re.fullmatch(r"-?[0-9]{1,9}", step) else step
        return Response(referee.audio(key, name), media_type="audio/wav")

    @routes.post("/api/start")
    def start(key: Key, body: Starting) -> None:
        referee.start(key, body.step)

    @routes.post("/api/answer")
    def answer(key: Key, body: Answering) -> State:
        return referee.answer(key, body.step, body.answer, body.response_ms, body.replayed)

    if isinstance(door, Preview):

        @routes.post("/api/jump")
        def jump(key: Key, body: Jumping) -> State:
            return door.jump(key, body.place)

    return routes


def _fixed(content: bytes | str, media_type: str) -> Any:
    async def send() -> Response:
        return Response(content, media_type=media_type)

    return send


def _render(door: Door, wording: dict[str, str]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PAGE), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("game.html").render(
        say=partial(say, wording, **door.outline()),
        wording=wording,
        outline=door.outline(),
        settings=door.settings,
        places=door.places() if isinstance(door, Preview) else None,
        add_slash=ADD_SLASH,
        sounds=sounds,
        course=course,
        longest_reply=LONGEST_REPLY,
    )
