"""The REST API for cases and the differential."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from wetread.core.differential import Prior
from wetread.core.features import Features
from wetread.pages.render import render
from wetread.room.cases import bundles, case_changes, case_files, cases
from wetread.room.cases.comparison import comparison
from wetread.room.web.parameters import (
    Body,
    Count,
    Id,
    Name,
    ReaderName,
    TheRoom,
    Typed,
    Viewer,
    download,
    uploaded,
)
from wetread.workflows.differential.rank import assess
from wetread.workflows.differential.words import LONGEST_TEXT, read_case

router = APIRouter()
Group = Literal["neuroradiologist", "fellow", "general radiologist", "resident", "student", "other"]
PAGE_CASES = 50


class NewCase(Body):
    name: Name = ""
    features: Typed = Field(default_factory=dict)
    blinded: bool = False
    history: Annotated[str, Field(max_length=LONGEST_TEXT)] = ""


class CaseChanges(Body):
    name: Name | None = None
    blinded: bool | None = None
    final_diagnosis: Name | None = None


class SeriesChoice(Body):
    series: dict[Name, Name | int] | None = None


class NewReading(Body):
    diagnoses: Annotated[list[Name], Field(max_length=3)]
    group: Group | None = None
    keep_group: bool = False


class CaseToRank(Body):
    features: Typed = Field(default_factory=dict)
    text: str = ""
    prior: Prior | None = None
    compare: tuple[Name, Name] | None = None


def _described(view: cases.CaseView) -> dict[str, Any]:
    return {
        "id": view.item.id,
        "name": view.item.name,
        "state": view.state,
        "message": view.job and view.job.message,
        "priority": view.item.priority,
        "reason": view.item.reason,
        "revision": view.item.revision,
        "files": view.case.files,
        "blinded": view.case.blinded,
        "clinical": view.clinical,
        "history": view.case.history,
        "final_diagnosis": view.case.final_diagnosis or None,
    }


@router.get("/cases")
def list_cases(room: TheRoom, reader: Viewer, before: Count | None = None) -> list[dict[str, Any]]:
    """Fifty, newest first."""
    return list(map(_described, cases.newest(room, reader, before, PAGE_CASES)))


@router.post("/cases", status_code=201)
def create_case(request: Request, room: TheRoom, new: NewCase) -> dict[str, int]:
    id = case_files.create(room, new.name, new.features, new.blinded, new.history.strip())
    request.app.state.lanes["studies"].wake()
    return {"id": id}


@router.post("/cases/{id}/files", status_code=204)
@router.put("/cases/{id}/files/{name:path}", status_code=204)
async def add_file(request: Request, room: TheRoom, id: Id, name: str) -> None:
    """The body is the file: a zip, or one NIfTI, DICOM or sidecar file."""
    path = case_files.relative_path(name)
    size = int(request.headers.get("content-length", 0))
    await run_in_threadpool(case_files.check_file, room, id, path, size)
    async with uploaded(request, room, path.name) as staged:
        await run_in_threadpool(case_files.add_file, room, id, staged, path)


@router.post("/cases/{id}/bundles", status_code=204)
async def add_bundle(request: Request, room: TheRoom, id: Id) -> None:
    """The body is a line of JSON with each file's name and size, and then the files."""
    await run_in_threadpool(bundles.add_bundle, room, id, await request.body())


@router.post("/cases/{id}/diagnosis", status_code=202)
def diagnose_case(
    room: TheRoom, reader: Viewer, id: Id, choice: SeriesChoice | None = None
) -> dict[str, Any]:
    series = choice.series if choice else None
    case_files.diagnose(
        room, id, None if series is None else {k: str(v) for k, v in series.items()}
    )
    return get_case(room, reader, id)


@router.get("/cases/{id}")
def get_case(room: TheRoom, reader: Viewer, id: Id) -> dict[str, Any]:
    """`result` is null until the case is diagnosed, and while it is blinded for this reader."""
    view = cases.view(room, id, reader)
    return {
        **_described(view),
        "series": view.case.offered,
        "readings": list(map(asdict, view.readings)),
        "result": view.to_json() if view.assessment else None,
    }


@router.patch("/cases/{id}")
def change_case(room: TheRoom, reader: Viewer, id: Id, changes: CaseChanges) -> dict[str, Any]:
    case_changes.describe(room, id, reader, **changes.model_dump())
    return get_case(room, reader, id)


@router.patch("/cases/{id}/features")
def correct_features(room: TheRoom, reader: Viewer, id: Id, features: Typed) -> dict[str, Any]:
    case_changes.correct(room, id, reader, features)
    return get_case(room, reader, id)


@router.delete("/cases/{id}/features")
def undo_corrections(room: TheRoom, reader: Viewer, id: Id) -> dict[str, Any]:
    case_changes.correct(room, id, reader, None)
    return get_case(room, reader, id)


@router.post("/cases/{id}/readings", status_code=201)
def add_reading(room: TheRoom, reader: ReaderName, id: Id, new: NewReading) -> dict[str, Any]:
    case_changes.add_reading(room, id, reader, new.group or "", new.diagnoses, new.keep_group)
    return get_case(room, reader, id)


@router.get("/cases/{id}/page")
def offline_page(room: TheRoom, reader: Viewer, id: Id) -> Response:
    """The page that `wetread diagnose` writes, with the corrections."""
    view = cases.view(room, id, reader)
    view.to_json()  # refuses a case that is blinded or has no result
    slices = cases.slices(room, id, reader)
    page = render("diagnosis.html", result=view, view=slices, name=f"Case {id}", cohort_page=None)
    return download(page.encode(), f"case-{id}.html")


@router.delete("/cases/{id}", status_code=204)
def delete_case(request: Request, room: TheRoom, id: Id) -> None:
    case_files.delete(room, id, request.app.state.lanes["studies"].stop)


@router.post("/differential")
def differential(room: TheRoom, asked: CaseToRank) -> dict[str, Any]:
    """Rank a text, features or both, without images. Nothing is stored."""
    features = Features.parse(asked.features, room.table.states)
    if asked.text:
        features = read_case(asked.text, room.table, features.values)
    assessment = assess(features, table=room.table, prior=asked.prior or room.options.prior)
    compared = asked.compare and asdict(comparison(room.table, assessment, *asked.compare))
    return {**assessment.to_json(), "comparison": compared}
