"""Reports in: each stored once, joined to its earlier versions and put on the worklist."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from sqlite3 import Connection
from typing import Literal

from wetread.core.reports import LONGEST_REPORT, Report
from wetread.core.text.markup import plain_text
from wetread.formats.hl7 import continued
from wetread.formats.text import encodable
from wetread.reports.versions.settling import MOST_VERSIONS
from wetread.room.reports.labelling import (
    BATCH,
    Labelling,
    LabelsAhead,
    counting,
    labelled_item,
    relabel,
    versions_of,
)
from wetread.room.room import Room
from wetread.room.store import reports, worklist
from wetread.room.store.reports import Arrival
from wetread.room.store.worklist import Item

LONGEST_NAME = 200
UPLOAD = "upload"


@dataclass(frozen=True)
class Receipt:
    id: int
    outcome: Literal["new", "updated", "duplicate"]
    priority: str
    reason: str


def _is_resend(report: Report, earlier: Sequence[Report]) -> bool:
    """Whether it adds nothing. A new time alone does not, as some senders stamp a resend anew."""
    alike = [
        version.issued
        for version in earlier
        if (version.text, version.stage, version.status)
        == (report.text, report.stage, report.status)
    ]
    if not alike or report.issued in alike:
        return bool(alike)
    return (
        report.stage != "corrected" or counting([*earlier, report]).text == counting(earlier).text
    )


def _kept(text: str) -> str:
    """A text that is too long still is, and is marked as such."""
    return encodable(plain_text(text)[: LONGEST_REPORT + 1])


def _arrival(room: Room, report: Report, source: str, origin: str = "") -> Arrival:
    # Row numbers repeat from file to file, so an id alone joins no versions.
    identity = [report.study] if report.study else [report.id, report.text, *filter(None, [origin])]
    return Arrival(
        source=source,
        stage=report.stage,
        issued=encodable(report.issued[:LONGEST_NAME]),
        status=report.status,
        text=_kept(report.text),
        exam=encodable(report.exam[:LONGEST_NAME]),
        name=encodable(report.id[:LONGEST_NAME]) or "no accession",
        accession=encodable(report.accession[:LONGEST_NAME]),
        study_key=room.key(report.patient, *identity),
        patient_key=report.patient and room.key(report.patient),
        order_key=report.order and room.key(report.order),
        fragment=report.fragment,
    )


def _add(db: Connection, arrivals: Sequence[Arrival], labelling: Labelling) -> list[Receipt]:
    """Reports that are new, and of different studies."""
    labelled = [
        labelled_item(
            Item(0, "report", arrival.name, accession=arrival.accession),
            [arrival.report],
            None,
            labelling,
        )
        for arrival in arrivals
    ]
    items = worklist.add(db, [item for item, _, _ in labelled])
    reports.add(db, {item.id: arrival for item, arrival in zip(items, arrivals, strict=True)})
    pairs = zip(items, labelled, strict=True)
    reports.set_labels(
        db, labelling.name, [(item.id, labels, doubt) for item, (_, labels, doubt) in pairs]
    )
    return [Receipt(item.id, "new", item.priority, item.reason) for item in items]


def _duplicate(db: Connection, id: int) -> Receipt:
    item = worklist.get(db, id)
    return Receipt(id, "duplicate", item.priority, item.reason)


def _join(
    room: Room, db: Connection, arrival: Arrival, labelling: Labelling, may_repeat: bool = False
) -> Receipt:
    """`may_repeat` is for the rows of one file, as a report's lines are not all different."""
    if (id := reports.find(db, arrival.study_key)) is None:
        return _add(db, [arrival], labelling)[0]
    if arrival.order_key and not reports.claim_order(db, id, arrival.order_key):
        apart = replace(arrival, study_key=room.key(arrival.study_key, arrival.order_key))
        return _join(room, db, apart, labelling)
    earlier = versions_of(db, id)
    if not arrival.fragment and _is_resend(arrival.report, earlier[-1:] if may_repeat else earlier):
        return _duplicate(db, id)
    if len(earlier) >= MOST_VERSIONS:
        alone = replace(arrival, study_key=room.key(arrival.study_key, arrival.text))
        return _join(room, db, alone, labelling)
    reports.add_versions(db, {id: arrival})
    item = relabel(db, id, labelling, arrived=True)
    return Receipt(id, "updated", item.priority, item.reason)


def _join_fragment(room: Room, db: Connection, arrival: Arrival, labelling: Labelling) -> Receipt:
    """A piece of a continued message is on the worklist at once, until the whole replaces it."""
    assert arrival.fragment
    message_key = room.key(*astuple(arrival.fragment))
    if (id := reports.find_fragment(db, message_key)) is not None:
        return _duplicate(db, id)
    receipt = _join(room, db, arrival, labelling)
    new = reports.add_fragment(db, receipt.id, arrival, message_key)
    waiting = reports.waiting_fragments(db, continued.MOST_WAITING)
    pieces = {
        key: replace(
            each.report, accession=each.accession, patient=each.patient_key, fragment=each.fragment
        )
        for key, each in waiting.items()
    }
    chain = continued.chain_of(pieces, new)
    shown_in = {reports.take_fragment(db, key) for key in chain}
    for key, whole in continued.join({key: pieces[key] for key in chain}).items():
        joined = replace(
            waiting[key],
            text=_kept(whole.text),
            status=whole.status,
            exam=whole.exam,
            fragment=None,
        )
        receipt = _join(room, db, joined, labelling)
    for id in shown_in:
        if reports.versions(db, id):
            relabel(db, id, labelling)
        else:
            reports.move_fragments(db, id, receipt.id)
            worklist.delete(db, id)
    return receipt


def _store(
    room: Room, db: Connection, arrivals: Sequence[Arrival], labelling: Labelling
) -> list[Receipt]:
    """The first of each new study go in together, which is much faster than one by one."""
    firsts: dict[str, int] = {}
    for at, arrival in enumerate(arrivals):
        firsts.setdefault(arrival.study_key, at)
    new = {
        at: arrivals[at]
        for key, at in firsts.items()
        if not arrivals[at].fragment and reports.find(db, key) is None
    }
    added = dict(zip(new, _add(db, list(new.values()), labelling), strict=True))

    def stored(arrival: Arrival) -> Receipt:
        if arrival.fragment:
            return _join_fragment(room, db, arrival, labelling)
        is_line = arrival.source == UPLOAD and firsts[arrival.study_key] in new
        return _join(room, db, arrival, labelling, may_repeat=is_line)

    return [added.get(at) or stored(each) for at, each in enumerate(arrivals)]


def receive(
    room: Room,
    arrived: Sequence[Report],
    source: str,
    origin: str = "",
    ahead: LabelsAhead | None = None,
) -> list[Receipt]:
    """When this returns, all of them are on the disk and on the worklist.

    `origin` names their file, if their ids mean nothing outside it.
    """
    arrivals = [_arrival(room, report, source, origin) for report in arrived]
    labelling = Labelling(room, (arrival.report for arrival in arrivals), ahead=ahead)
    with room.database.writing() as db:
        return _store(room, db, arrivals, labelling)


def accept(room: Room, arrived: Sequence[Report], source: str) -> None:
    """For a sender who waits after each message: put it on the disk now, and label it later.

    Labelling one report takes as long as labelling ten, so `file_inbox` does them together.
    """
    with room.database.writing() as db:
        for report in arrived:
            reports.add_to_inbox(db, _arrival(room, report, source))


def file_inbox(room: Room) -> None:
    """Put what was accepted on the worklist."""
    while True:
        with room.database.reading() as db:
            waiting = reports.inbox(db, BATCH)
        if waiting:
            labelling = Labelling(room, (arrival.report for arrival in waiting.values()))
            with room.database.writing() as db:
                taken = [each for id, each in waiting.items() if reports.take_from_inbox(db, id)]
                _store(room, db, taken, labelling)
        if len(waiting) < BATCH:
            return
