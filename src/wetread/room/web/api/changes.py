"""The REST API for comparing a case with an earlier one."""

from typing import Any

from fastapi import APIRouter, Response

from wetread.pages.render import render
from wetread.room.cases import follow_up
from wetread.room.web.parameters import Body, Id, TheRoom, Viewer, download

router = APIRouter()


class DateChoice(Body):
    ignore_dates: bool = False


@router.post("/cases/{id}/changes/{earlier}", status_code=202)
def compare_cases(
    room: TheRoom, reader: Viewer, id: Id, earlier: Id, choice: DateChoice | None = None
) -> dict[str, Any]:
    follow_up.ask(room, id, earlier, reader, ignore_dates=bool(choice and choice.ignore_dates))
    return get_changes(room, reader, id, earlier)


@router.get("/cases/{id}/changes/{earlier}")
def get_changes(room: TheRoom, reader: Viewer, id: Id, earlier: Id) -> dict[str, Any]:
    """`result` is null until the two are compared."""
    found = follow_up.view(room, id, earlier, reader)
    return {
        "state": found.state,
        "message": found.job.message,
        "outdated": found.outdated,
        "result": found.result() if found.state == "ready" else None,
    }


@router.get("/cases/{id}/changes/{earlier}/page")
def offline_page(room: TheRoom, reader: Viewer, id: Id, earlier: Id) -> Response:
    """The page that `wetread changes` writes."""
    found, name = follow_up.view(room, id, earlier, reader), f"Case {id} against case {earlier}"
    page = render("changes.html", result=found.result(), view=found.slices(), name=name)
    return download(page.encode(), f"case-{id}-changes.html")
