"""The researcher's page, and the requests that it makes."""

import secrets
import tempfile
from collections.abc import Callable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any

import anyio.to_process
import anyio.to_thread
from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse
from pydantic import Field

from memorability.game import overview
from memorability.game.api import PAGE, Body, Key
from memorability.game.door import Door
from memorability.game.folder import withdraw
from memorability.game.preview import preview_path
from memorability.game.referee import State
from memorability.game.roster import Refusal
from memorability.game.settings import Rules, write_settings
from memorability.game.summary import describe


class Recruiting(Body):
    open: bool | None = None
    max_participants: int | None = Field(None, ge=0)


class Removing(Body):
    participant: str = Field(max_length=64)


def researcher_routes(door: Door, folder: Path, token: str) -> APIRouter:
    async def check_token(key: Key) -> None:
        if not secrets.compare_digest(key.encode(), token.encode()):
            raise Refusal(HTTPStatus.UNAUTHORIZED, "This is not the researcher's token.")

    routes, private = APIRouter(), APIRouter(prefix="/api", dependencies=[Depends(check_token)])
    rules, one_at_a_time = door.settings.part(Rules), anyio.CapacityLimiter(1)

    async def apart(job: Callable[..., Any], *arguments: object) -> Any:
        """Scoring in this process would hold the interpreter while answers wait."""
        return await anyio.to_process.run_sync(
            job, folder, rules, *arguments, limiter=one_at_a_time, cancellable=True
        )

    def scratch_folder() -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)

    @routes.get("/researcher")
    async def page() -> Response:
        return FileResponse(PAGE / "researcher.html", media_type="text/html")

    @private.get("/overview")
    async def scores() -> Response:
        return Response(await apart(overview.as_json), media_type="application/json")

    @private.get("/payments")
    async def payments() -> Response:
        return Response(await apart(overview.payment_list), media_type="text/csv")

    @private.get("/export")
    async def export(
        scratch: Annotated[Path, Depends(scratch_folder)], audio: bool = True
    ) -> Response:
        archive = await apart(overview.zip_export, scratch / "export.zip", audio)
        return FileResponse(archive, media_type="application/zip")

    @private.get("/recruitment")
    def recruitment() -> State:
        shown = door.settings.model_dump(include={"title", "open", "max_participants", "test"})
        return shown | {"settings": describe(door), "preview": f".{preview_path(token)}/"}

    @private.post("/recruitment")
    def recruit(body: Recruiting) -> State:
        with door.roster.lock:
            write_settings(folder, changes := body.model_dump(exclude_none=True))
            door.settings = door.settings.model_copy(update=changes)
        return recruitment()

    @private.post("/remove")
    async def remove(body: Removing) -> str:
        # The log cannot be emptied while the overview reads it.
        return await anyio.to_thread.run_sync(
            withdraw, folder, door.roster, body.participant, limiter=one_at_a_time
        )

    routes.include_router(private)
    return routes
