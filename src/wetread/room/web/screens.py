"""The pages. Each is rendered whole, and the browser swaps in the parts that have changed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, get_args

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from wetread.core.differential import Prior
from wetread.core.errors import InputError
from wetread.core.features import Features, parse_value
from wetread.core.sequences import Sequence
from wetread.room.cases import case_files, cases, follow_up
from wetread.room.cases.comparison import comparison
from wetread.room.jobs import adoption, imports, retraining
from wetread.room.reports import review, worklist
from wetread.room.reports.details import offered_filters
from wetread.room.store.database import MissingError
from wetread.room.web.api.cases import PAGE_CASES, Group
from wetread.room.web.parameters import Count, Id, Name, ReaderName, TheRoom, Viewer, Wanted
from wetread.room.web.templating import show
from wetread.workflows.differential.rank import assess
from wetread.workflows.differential.words import read_case

router = APIRouter()
_OWN_PAGE = re.compile(r"/[a-z][\w/]*(\?[!-~]*)?")
"""Where a login may lead: never to another site."""


@router.get("/")
def home(request: Request, room: TheRoom) -> Response:
    demo = worklist.latest_job(room, "demo")
    if worklist.is_empty(room) or (demo and demo.pending):
        return show(request, "welcome.html", demo=demo)
    return RedirectResponse("/worklist", 303)


@router.get("/login")
def login(request: Request, then: str = "/") -> Response:
    if not _OWN_PAGE.fullmatch(then):
        then = "/"
    access = request.app.state.access
    if not access.login and access.admits(request):
        return RedirectResponse(then, 303)
    return show(request, "login.html", then=then)


@router.get("/worklist")
def show_worklist(
    request: Request, room: TheRoom, viewer: Viewer, wanted: Wanted, open: Count = 0
) -> Response:
    page, opened, case = worklist.page(room, wanted), None, None
    if wanted.after and not page.entries:  # its last item has gone, but others may wait above
        wanted = replace(wanted, after=None)
        page = worklist.page(room, wanted)
    with suppress(MissingError):
        opened = worklist.entry(room, open or (page.entries[0].item.id if page.entries else 0))
        if opened.item.kind == "case":
            case = cases.view(room, opened.item.id, viewer)
    importing, failed = imports.unfinished(room)
    return show(
        request,
        "reports/worklist.html",
        page=page,
        wanted=wanted,
        opened=opened,
        case=case,
        findings=room.labeler()[0].findings,
        details=offered_filters(),
        detail=request.query_params.get("detail", ""),
        imports=importing,
        failed_imports=failed,
    )


@router.get("/cases")
def show_cases(
    request: Request, room: TheRoom, reader: ReaderName, viewer: Viewer, before: Count | None = None
) -> Response:
    found = cases.newest(room, viewer, before, PAGE_CASES + 1)
    return show(
        request,
        "cases/cases.html",
        cases=found[:PAGE_CASES],
        sitting=cases.sitting(room, reader),
        more=len(found) > PAGE_CASES,
        table=room.table,
        limits=(case_files.MOST_BYTES, case_files.MOST_FILES),
    )


@router.get("/cases/{id}")
def show_case(
    request: Request, room: TheRoom, reader: ReaderName, viewer: Viewer, id: Id
) -> Response:
    case = cases.view(room, id, viewer)
    needs_images = case.diagnosed and "x-live" not in request.headers
    return show(
        request,
        "cases/case.html",
        case=case,
        result=case.to_json() if case.assessment else None,
        slices=cases.slices(room, id, viewer) if needs_images else None,
        table=room.table,
        reader=reader,
        groups=get_args(Group),
        sequences=list(Sequence),
        sitting=cases.sitting(room, reader, id),
        others=follow_up.others(room, id) if needs_images and not case.hidden else (),
    )


@router.get("/cases/{id}/changes/{earlier}")
def show_changes(request: Request, room: TheRoom, viewer: Viewer, id: Id, earlier: Id) -> Response:
    return show(request, "cases/changes.html", pair=follow_up.view(room, id, earlier, viewer))


class Fault(NamedTuple):
    typed: str
    message: str


def _faults(typed: Mapping[str, str], states: Mapping[str, tuple[str, ...]]) -> dict[str, Fault]:
    """The fields that cannot be read. Each says so beside itself, and the rest are ranked."""
    faults = {}
    for name, value in typed.items():
        try:
            parse_value(name, value, states)
        except InputError as error:
            faults[name] = Fault(value, str(error)[0].upper() + str(error)[1:])
    return faults


@router.get("/differential")
def show_differential(
    request: Request,
    room: TheRoom,
    text: str = "",
    add: Name = "",
    prior: Prior | None = None,
    first: Name = "",
    second: Name = "",
) -> Response:
    """With a text, the features that are clicked are corrections of what was read from it."""
    table, asked = room.table, request.query_params
    typed = {name: asked[name] for name in asked if name in table.states}
    if add:
        typed[add] = "yes"
    faults = _faults(typed, table.states)
    typed = {name: value for name, value in typed.items() if name not in faults}
    if text.strip():
        features, overrides = read_case(text, table), typed
    else:
        features, overrides = Features.parse(typed, table.states), {}
    assessment = assess(features, overrides, table=table, prior=prior or room.options.prior)
    return show(
        request,
        "features.html",
        assessment=assessment,
        read=features.values if text.strip() else {},
        faults=faults,
        table=table,
        compared=comparison(table, assessment, first, second),
        picked=(first, second),
    )


@router.get("/review")
def show_review(
    request: Request, room: TheRoom, reader: ReaderName, skip: Count = 0, id: Count = 0
) -> Response:
    desk = review.desk(room, reader, skip, id)
    return show(request, "reports/review.html", desk=desk, skip=skip, reader=reader)


@router.get("/review/models")
def show_models(request: Request, room: TheRoom) -> Response:
    models, preview = retraining.models(room), adoption.preview(room)
    return show(request, "reports/models.html", models=models, preview=preview)
