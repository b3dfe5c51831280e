"""A case's ranking and its place on the worklist, and the case as one reader may see it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from sqlite3 import Connection
from typing import Any

from pydantic import TypeAdapter

from wetread import __version__
from wetread.core.differential import Assessment, ImageDetail
from wetread.core.features import CLINICAL_STATES, Features, FeatureValue
from wetread.room.cases.priority import case_priority
from wetread.room.room import Room
from wetread.room.store import cases, jobs, worklist
from wetread.room.store.cases import Case, Reading
from wetread.room.store.database import ConflictError, set_setting, setting
from wetread.room.store.worklist import UNRANKED, Item
from wetread.workflows.differential.probability_table import load_table
from wetread.workflows.differential.rank import assess

CLINICAL = ("age", *CLINICAL_STATES)
DETAIL = TypeAdapter(ImageDetail)
VIEW_NAME = "view.json"
_FAILED_AGAIN = "could not be diagnosed again; before that, "
_HELD = "; kept from an earlier table"
_UNDIAGNOSED = "This case has not been diagnosed yet. Wait for its result."


@dataclass(frozen=True)
class CaseView:
    """While it is `hidden` from this reader, it holds nothing that wetread or others found."""

    item: Item
    case: Case
    job: jobs.Job | None
    diagnosed: bool
    hidden: bool
    clinical: Mapping[str, FeatureValue]
    warnings: Sequence[str]
    concluded: bool
    """Whether it has a final diagnosis, even a hidden one."""
    assessment: Assessment | None = None
    readings: Sequence[Reading] = ()

    @property
    def state(self) -> str:
        if self.job is None:
            return "incomplete"
        return "ready" if self.job.state == "done" else self.job.state

    @property
    def simulated(self) -> bool:
        return self.case.simulated

    def to_json(self) -> dict[str, Any]:
        """The result.json of `diagnose`, with the corrections."""
        if self.case.result is None or self.assessment is None:
            raise ConflictError("There is no result yet, or it is blinded for this reader.")
        result = {**self.case.result, **self.assessment.to_json()}
        result["provenance"] = {**result["provenance"], "table": result.pop("table")}
        del result["inputs"]
        return result


@dataclass(frozen=True)
class Sitting:
    """How far one reader has come through the blinded cases."""

    read: set[int]
    group: str
    """Empty until their first reading."""
    next_unread: int | None


def is_clinical(room: Room, feature: str) -> bool:
    """Whether it is told with the images, and not read from them."""
    declared = room.table.declared.get(feature)
    return declared is not None and declared.part == "history"


def assess_case(room: Room, case: Case, corrected: bool = True) -> Assessment:
    """The clinical facts always count; the corrections of imaging features if `corrected`."""
    if case.result is None:
        raise ConflictError(_UNDIAGNOSED)
    given = {name: value for name, value in case.corrections.items() if name in room.table.states}
    clinical = {name: given.pop(name) for name in CLINICAL if name in given}
    if not corrected:
        given = {name: value for name, value in given.items() if is_clinical(room, name)}
    inputs = case.result["inputs"]
    found = [
        inputs["values"],
        inputs["soft"],
        inputs.get("quotes", {}),
        inputs.get("described", {}),
    ]
    return _assess(room, json.dumps([found, clinical, given]), json.dumps(inputs["detail"]))


@lru_cache(8)
def _detail(stored: str) -> ImageDetail:
    """Each click on a case needs its lesions again."""
    return DETAIL.validate_python(json.loads(stored))


@lru_cache(8)
def _assess(room: Room, question: str, detail: str) -> Assessment:
    """One click needs the same answer for the worklist, the reply and the page."""
    found, clinical, overrides = json.loads(question)
    seen, table = _detail(detail), room.table
    if seen.lesions is None and table.scope == "brain":
        table = load_table("deep_gray")  # diagnosed by a release that searched only the nuclei
    features = Features(*found).changed(clinical)
    return assess(features, overrides, table=table, prior=room.options.prior, detail=seen)


def _would_fall_by_itself(db: Connection, before: Item, case: Case, priority: str) -> bool:
    """Whether an open case would lose rank with nothing new known, as under another table."""
    if not worklist.is_lowered(before, replace(before, priority=priority)):
        return False
    stored = cases.get(db, case.id)
    return (stored.result, stored.corrections) == (case.result, case.corrections)


def save(
    room: Room, db: Connection, case: Case, news: bool = False, may_reopen: bool = True
) -> None:
    """Store the case, and put its row on the worklist where it now belongs."""
    before, job = worklist.get(db, case.id), jobs.latest(db, "diagnose", case.id)
    failed = job is not None and job.state == "failed"
    priority, reason, text = UNRANKED, "could not be diagnosed" if failed else before.reason, ""
    if case.result and case.blinded:
        reason = "blinded"
    elif case.result:
        assessment = assess_case(room, case)
        lesions = _detail(json.dumps(case.result["inputs"]["detail"])).lesions
        priority, reason = case_priority(case.result, lesions, assessment)
        text = "\n".join([assessment.findings, *(c.name for c in assessment.leaders[:3])])
        if _would_fall_by_itself(db, before, case, priority):
            priority = before.priority
            reason = before.reason.removeprefix(_FAILED_AGAIN).removesuffix(_HELD) + _HELD
        if failed:  # images that came later may show what the earlier result lacks
            priority = priority if worklist.outranks(priority, UNRANKED) else UNRANKED
            reason = _FAILED_AGAIN + reason
    item = replace(before, priority=priority, reason=reason, text=text)
    worklist.update(db, before, item, news and (item != before or case.blinded), may_reopen)
    cases.save(db, case)


def rank_afresh(room: Room) -> None:
    """After a start with another release, table or prior, the worklist follows, but only upward."""
    ranked_by = f"{__version__} {room.table.provenance.sha256} {room.options.prior}"
    with room.database.writing() as db:
        if setting(db, "ranked_by") != ranked_by:
            for id in cases.newest(db):
                save(room, db, cases.get(db, id), may_reopen=False)
            set_setting(db, "ranked_by", ranked_by)


def is_hidden(db: Connection, case: Case, reader: str) -> bool:
    return case.blinded and not cases.has_read(db, case.id, reader)


def _view(room: Room, db: Connection, id: int, reader: str, explain: bool) -> CaseView:
    case = cases.get(db, id)
    result, hidden = case.result or {}, is_hidden(db, case, reader)
    known = {**result.get("features", {}), **case.corrections}
    added = [name for name in case.corrections if is_clinical(room, name)]
    view = CaseView(
        worklist.get(db, id),
        replace(case, result=None, corrections={}, final_diagnosis="") if hidden else case,
        jobs.latest(db, "diagnose", id),
        bool(result),
        hidden,
        {name: known.get(name) for name in (*CLINICAL, *added)},
        [text for text in result.get("warnings", ()) if text not in result["alerts"]],
        bool(case.final_diagnosis),
    )
    if hidden or not (result and explain):
        return view
    return replace(view, assessment=assess_case(room, case), readings=cases.readings(db, id))


def view(room: Room, id: int, reader: str, explain: bool = True) -> CaseView:
    with room.database.reading() as db:
        return _view(room, db, id, reader, explain)


def newest(room: Room, reader: str, before: int | None, limit: int) -> list[CaseView]:
    with room.database.reading() as db:
        return [_view(room, db, id, reader, False) for id in cases.newest(db, before, limit)]


def sitting(room: Room, reader: str, besides: int = 0) -> Sitting:
    with room.database.reading() as db:
        group = cases.group_of(db, reader)
        return Sitting(cases.read_by(db, reader), group, cases.next_unread(db, reader, besides))


def slices(room: Room, id: int, reader: str) -> dict[str, Any]:
    """The case's `StudyView`. For a blinded reader nothing in it points to a finding."""
    case = view(room, id, reader, explain=False)
    if not case.diagnosed:
        raise ConflictError(_UNDIAGNOSED)
    shown: dict[str, Any] = json.loads((room.case_folder(id) / VIEW_NAME).read_bytes())
    if case.hidden:
        nuclei = shown["jumps"][-1]
        sheets = [{**sheet, "outlines": {}} for sheet in shown["sheets"]]
        shown |= {"sheets": sheets, "jumps": [nuclei], "start": nuclei[1]}
    return shown
