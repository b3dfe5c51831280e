"""The web application: its routes, and how refusals become responses."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from wetread import __version__
from wetread.core.errors import InputError
from wetread.room.cases.case_files import TooLargeError
from wetread.room.jobs.lanes import Lane
from wetread.room.room import Room
from wetread.room.store.database import ConflictError, MissingError
from wetread.room.store.jobs import QueueFullError
from wetread.room.web import screens
from wetread.room.web.access import Access
from wetread.room.web.api import cases as api_cases
from wetread.room.web.api import changes as api_changes
from wetread.room.web.api import reports as api_reports
from wetread.room.web.api import room as api_room
from wetread.room.web.guard import Guard, refusal
from wetread.room.web.sessions import Sessions
from wetread.room.web.templating import show

_STATUSES: dict[type, int] = {
    MissingError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    QueueFullError: 429,
}


def _fault(error: Mapping[str, Any]) -> str:
    where, *field = error["loc"]
    return f"{'.'.join(map(str, field)) or where}: {error['msg']}."


def _refuse(request: Request, error: Exception) -> Response:
    status, message = _STATUSES.get(type(error), 422), str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, f"{error.detail}."
    elif isinstance(error, RequestValidationError):
        # The field and the rule only: FastAPI's own reply repeats the input.
        message = " ".join(map(_fault, error.errors()[:3]))
    if "text/html" in request.headers.get("accept", ""):
        return show(request, "error.html", status, message=message)
    return refusal(status, message)


def create_app(room: Room, lanes: Mapping[str, Lane], access: Access) -> FastAPI:
    app = FastAPI(
        title="wetread",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # those pages load their scripts from the internet
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.room, app.state.lanes, app.state.access = room, lanes, access
    app.state.sessions = Sessions(room, access.token)
    for module in (api_cases, api_changes, api_reports, api_room):
        app.include_router(module.router, prefix="/api")
    app.include_router(screens.router, include_in_schema=False)
    # The second folder has the styles and the viewer that the offline pages share.
    folders = [("wetread.room.web", "static"), ("wetread.pages", "static")]
    app.mount("/static", StaticFiles(packages=[*folders]))
    for kind in (InputError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, access=access)
    return app
