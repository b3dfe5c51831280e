"""The REST API for the room as a whole: logging in, jobs, exports and the demo."""

from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response

from wetread.room import exports
from wetread.room.jobs import lanes
from wetread.room.reports import worklist
from wetread.room.store.jobs import Job
from wetread.room.web.access import Access
from wetread.room.web.parameters import Body, Id, TheRoom, download
from wetread.room.web.sessions import SESSION_COOKIE, SESSION_SECONDS, Sessions

router = APIRouter()


class Login(Body):
    token: str


def described_job(job: Job) -> dict[str, Any]:
    return {key: getattr(job, key) for key in ("id", "kind", "state", "message", "done", "total")}


@router.post("/session", status_code=204)
def log_in(request: Request, response: Response, login: Login) -> None:
    """For browsers. Programs send the token with each request."""
    access: Access = request.app.state.access
    sessions: Sessions = request.app.state.sessions
    if not (access.is_token(login.token) or sessions.use_link(login.token)):
        raise HTTPException(403, "That is not the token")
    secure = request.url.scheme == "https"
    response.set_cookie(
        SESSION_COOKIE, sessions.open(), SESSION_SECONDS, secure=secure, httponly=True
    )


@router.delete("/session", status_code=204)
def log_out(request: Request, response: Response) -> None:
    request.app.state.sessions.end(request.cookies.get(SESSION_COOKIE, ""))
    response.delete_cookie(SESSION_COOKIE)


@router.get("/jobs/{id}")
def get_job(room: TheRoom, id: Id) -> dict[str, Any]:
    return described_job(worklist.job(room, id))


@router.post("/demo", status_code=202)
def add_demo(room: TheRoom) -> dict[str, Any]:
    return described_job(lanes.queue(room, "demo"))


@router.get("/exports/{table}.{suffix}")
def export(
    room: TheRoom,
    table: Literal["cases", "readers", "labels"],
    suffix: Literal["csv", "xlsx", "jsonl", "parquet"],
    features: Literal["corrected", "extracted"] = "corrected",
) -> Response:
    """Tables for `wetread train` and `wetread evaluate`."""
    with room.scratch() as scratch:
        file = scratch / f"{table}.{suffix}"
        if table == "cases":
            exports.write_cases(room, file, corrected=features == "corrected")
        elif table == "readers":
            exports.write_readings(room, file)
        else:
            exports.write_reviews(exports.reviewed(room), file)
        mark = "-extracted" if (table, features) == ("cases", "extracted") else ""
        return download(file.read_bytes(), f"{table}{mark}.{suffix}")
