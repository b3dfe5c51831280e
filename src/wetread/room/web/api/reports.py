"""The REST API for reports, the worklist and label review."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from wetread.core.errors import InputError
from wetread.core.reports import LONGEST_REPORT, Report, State
from wetread.room.cases.case_files import relative_path
from wetread.room.jobs import adoption, imports, lanes, retraining
from wetread.room.reports import reports, review, worklist
from wetread.room.store.model_changes import Effect
from wetread.room.web.api.room import described_job
from wetread.room.web.parameters import (
    Body,
    Count,
    Id,
    Name,
    ReaderName,
    TheRoom,
    Wanted,
    moment,
    uploaded,
)

router = APIRouter()


class NewReport(Body):
    text: Annotated[str, Field(max_length=LONGEST_REPORT)]
    accession: Name = ""
    study_uid: Name = ""
    patient: Name = ""
    stage: Literal["", "preliminary", "final", "corrected", "addendum", "cancelled"] = ""
    issued: Name = ""
    exam: Name = ""


class NewReports(Body):
    reports: Annotated[list[NewReport], Field(min_length=1, max_length=1000, fail_fast=True)]


class Seen(Body):
    revision: Count | None = None


class Verdict(Seen):
    findings: dict[Name, State] = Field(default_factory=dict)
    reviewed: bool | None = None
    follows: Count | None = None


class LabelerChoice(Body):
    id: Count


class Adoption(LabelerChoice):
    lower: bool = False
    reopen: bool = False


def _described(entry: worklist.Entry) -> dict[str, Any]:
    item, labels = entry.item, entry.shown_labels
    findings = {
        key: {
            "state": finding.state,
            "probability": finding.probability,
            "evidence": finding.evidence and item.text[slice(*finding.evidence)],
        }
        for key, finding in (labels.findings if labels else {}).items()
    }
    return {
        **{name: getattr(item, name) for name in ("id", "kind", "name", "priority", "reason")},
        "accession": item.accession,
        "revision": item.revision,
        "waiting_since": moment(item.since),
        "acknowledged": item.acknowledged and moment(item.acknowledged),
        "acknowledged_by": item.acknowledged_by,
        "status": labels and labels.status,
        "reviewed": entry.review is not None,
        "findings": findings,
        "details": labels.details if labels else {},
    }


@router.post("/reports")
def add_report(room: TheRoom, new: NewReport) -> reports.Receipt:
    """It is stored when the reply comes. Sending it again adds nothing."""
    return add_reports(room, NewReports(reports=[new]))[0]


@router.post("/reports/batch")
def add_reports(room: TheRoom, batch: NewReports) -> list[reports.Receipt]:
    """Up to 1,000: all are stored, or none."""
    arrived = [Report(id=each.accession, **each.model_dump()) for each in batch.reports]
    return reports.receive(room, arrived, "api")


@router.post("/imports", status_code=202)
async def import_file(request: Request, room: TheRoom, name: str) -> dict[str, Any]:
    """The body is any file that `wetread label` reads, and `name` tells its kind."""
    request.app.state.lanes["imports"].wake()
    async with uploaded(request, room, relative_path(name).name) as staged:
        if not staged.stat().st_size:
            raise InputError(f"{staged.name} is empty. Export it again.")
        job = await run_in_threadpool(imports.queue_import, room, staged)
    return described_job(job)


@router.delete("/imports", status_code=204)
def dismiss_failed_imports(room: TheRoom) -> None:
    imports.dismiss_failed(room)


@router.get("/reports/{id}")
def get_report(room: TheRoom, id: Id) -> dict[str, Any]:
    entry = worklist.entry(room, id, "report")
    versions = [{**asdict(each), "received": moment(each.received)} for each in entry.versions]
    reviews = [
        {"id": each.saved, "reviewer": each.reader, "findings": each.states}
        for each in review.history(room, id)
    ]
    return {**_described(entry), "text": entry.item.text, "versions": versions, "reviews": reviews}


@router.delete("/reports/{id}", status_code=204)
def delete_report(room: TheRoom, id: Id) -> None:
    worklist.delete_report(room, id)


@router.get("/worklist")
def get_worklist(room: TheRoom, wanted: Wanted) -> dict[str, Any]:
    page = worklist.page(room, wanted)
    return {
        "items": list(map(_described, page.entries)),
        "after": page.after,
        "open": page.open_counts,
    }


@router.put("/worklist/{id}/acknowledgement", status_code=204)
def acknowledge(
    response: Response, room: TheRoom, reader: ReaderName, id: Id, seen: Seen | None = None
) -> None:
    """With `revision`, it is refused if the item has changed since.

    The reply has an ETag if this request signed it, and none if an earlier signature stands.
    """
    if signed := worklist.acknowledge(room, id, reader, seen.revision if seen else None):
        response.headers["ETag"] = f'"{signed}"'


@router.delete("/worklist/{id}/acknowledgement", status_code=204)
def reopen(
    room: TheRoom, id: Id, if_match: Annotated[str | None, Header(pattern=r'^"\d{1,18}"$')] = None
) -> None:
    """With If-Match, only the acknowledgement with that ETag is undone."""
    worklist.reopen(room, id, int(if_match.strip('"')) if if_match else None)


@router.get("/review")
def next_to_review(room: TheRoom, reader: ReaderName, skip: Count = 0) -> dict[str, Any]:
    """The report that the model is least sure of."""
    desk = review.desk(room, reader, skip)
    report = desk.entry and {**_described(desk.entry), "text": desk.entry.item.text}
    counts = {"waiting": desk.waiting, "reviewed": desk.reviewed}
    return {"report": report, "question": desk.question, **counts}


@router.put("/reports/{id}/review", status_code=204)
def review_report(room: TheRoom, reader: ReaderName, id: Id, verdict: Verdict) -> None:
    """Findings that are left out are confirmed as they stand."""
    seen = verdict.revision, verdict.reviewed, verdict.follows
    review.review(room, id, reader, verdict.findings, *seen)


@router.delete("/reports/{id}/review", status_code=204)
def withdraw_review(room: TheRoom, reader: ReaderName, id: Id, latest: Count | None = None) -> None:
    """The reader's own. With `latest`, only if that review is still the latest."""
    review.withdraw(room, id, reader, latest)


@router.get("/labelers")
def list_labelers(room: TheRoom) -> dict[str, Any]:
    models = retraining.models(room)
    trained = [{"id": m.id, "trained": moment(m.trained), **m.comparison} for m in models.trained]
    return {"in_use": models.in_use, "trained": trained}


@router.post("/labelers", status_code=202)
def retrain(room: TheRoom) -> dict[str, Any]:
    """Train on the reviews, and compare. The new model is not used until it is adopted."""
    return described_job(lanes.queue(room, "retrain"))


@router.post("/labelers/preview", status_code=202)
def preview_labeler(room: TheRoom, choice: LabelerChoice) -> dict[str, Any]:
    """Find what this model would do to the worklist. Nothing changes."""
    return described_job(adoption.queue_preview(room, choice.id))


@router.get("/labelers/preview")
def get_preview(room: TheRoom) -> dict[str, Any] | None:
    if (preview := adoption.preview(room)) is None:
        return None
    changes = [
        {"id": item.id, "name": item.name, "effect": c.effect, "was": c.was, "priority": c.priority}
        for listed in preview.changes.values()
        for item, c in listed
    ]
    job = described_job(preview.job)
    return {"id": preview.model, "job": job, "counts": preview.counts, "changes": changes}


@router.put("/labelers/in-use", status_code=202)
def adopt(room: TheRoom, choice: Adoption) -> dict[str, Any]:
    """0 is the model that the room started with. `lower` and `reopen` agree to its preview."""
    asked: dict[Effect, bool] = {"lowers": choice.lower, "reopens": choice.reopen}
    return described_job(adoption.adopt(room, choice.id, [e for e in asked if asked[e]]))
