"""HL7 v2 results (ORU) and documents (MDM) to reports."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from io import StringIO
from pathlib import Path

from wetread.core.reports import OK, Fragment, Report, stage_of
from wetread.core.text.dates import age_between, exam_date
from wetread.core.text.parts import side_by_side
from wetread.formats.hl7.continued import END_MISSING, START_MISSING
from wetread.formats.hl7.results import WITHDRAWN, is_study_uid, text_of
from wetread.formats.hl7.segments import Message, Segment, messages
from wetread.formats.text import encodable, lines_of, open_text

NOT_HL7, NO_RESULT = "not an HL7 message", "not a result message"
_UID = re.compile(r"^\d+\.[\d.]+$")
_SCANNER = re.compile(r"\D*|\D*(?:CT|MR|SCAN|ROOM|RM)\D*\d\d?\D*", re.IGNORECASE)
"""OBR-18 is the placer's to fill. Most put the accession there, but some the scanner or room."""
# Tables 0085 (OBX-11) and 0123 (OBR-25).
_PENDING, _NO_RESULT_YET = {"I", "S"}, ("I", "S", "O", "N")
_STAGES = ("addendum", "corrected", "modified", "preliminary", "final", "cancelled")
"""Of several results' stages, the first of these is the report's."""
# Tables 0003 (MSH-9) and 0271 (TXA-17).
_DOCUMENT_EVENTS = {"T05": "addendum", "T06": "addendum", "T09": "corrected", "T10": "corrected"}
_UNSIGNED = ("DI", "DO", "IN", "IP", "PA")


def read_hl7(path: Path, passed_over: Counter[str] | None = None) -> Iterator[Report]:
    """Pieces of continued messages come singly, each with its `fragment`."""
    with open_text(path) as file:
        if undecoded := not file.encoding.lower().startswith(("utf-16", "utf-32")):
            file.reconfigure(encoding="latin_1")
        for count, message in enumerate(messages(lines_of(file), passed_over, undecoded), 1):
            yield from _reports(message, f"{encodable(path.name)}:{count}")


def parse_message(sent: str | bytes, name: str = "message") -> list[Report]:
    """One report per study. A message with none gives one report whose status says why."""
    text = sent if isinstance(sent, str) else sent.decode("latin_1")
    found = messages(StringIO(text, newline=""), undecoded=isinstance(sent, bytes))
    return [one for each in found for one in _reports(each, name)] or [Report(name, "", NOT_HL7)]


def _reports(message: Message, name: str) -> list[Report]:
    name = message.value(message.header, 9) or name
    orders = _orders(message)
    if not orders or message.value(message.header, 8) not in ("ORU", "MDM", ""):
        return [Report(name, "", "too long" if message.too_long else NO_RESULT)]
    follows = message.value(message.header, 13)
    precedes = "".join(message.value(each, 1) for each in message.segments if each[0] == "DSC")
    reports = [_report(message, *order, name) for order in orders]
    if message.too_long:
        return [replace(report, text="", status="too long") for report in reports]
    if len(reports) == 1 and (follows or precedes):
        return [_as_fragment(message, orders[0][1], reports[0], follows, precedes)]
    if follows:
        reports[0] = _as_fragment(message, orders[0][1], reports[0], follows, "")
    if precedes:
        reports[-1] = _as_fragment(message, orders[-1][1], reports[-1], "", precedes)
    return _by_study(reports) if len(reports) > 1 else reports


def _first(segments: list[Segment], name: str) -> Segment:
    return next((segment for segment in segments if segment[0] == name), [])


def _numbers(message: Message, segments: list[Segment]) -> tuple[str, str, str]:
    """An order's accession, its own number where that is another, and its study's UID."""
    value, request = message.value, _first(segments, "OBR")
    accession, order = value(request, 18), value(request, 3)
    if not accession or (order and _SCANNER.fullmatch(accession[:40])):
        accession, order = order or value(_first(segments, "TXA"), 15), ""
    uids = [value(each, 5) for each in segments if each[0] == "OBX" and is_study_uid(message, each)]
    uids += _UID.findall(value(_first(segments, "ZDS"), 1))  # some put a signature there
    return accession, order, "".join(uids[-1:])


def _report(message: Message, patient: Segment, segments: list[Segment], name: str) -> Report:
    value, sent = message.value, message.value(message.header, 6)
    request, document = _first(segments, "OBR"), _first(segments, "TXA")
    results = [segment for segment in segments if segment[0] == "OBX"]
    text, status = text_of(message, segments)
    accession, order, uid = _numbers(message, segments)
    return Report(
        id=accession or name,
        text=text,
        status=status,
        accession=accession,
        study_uid=uid,
        patient=value(patient, 3),
        age=age_between(value(patient, 7), value(request, 7) or sent),
        issued=value(request, 22) or sent,
        stage=_document_stage(message, document) or _stage(message, request, results, text),
        exam=value(request, 4, 2) or value(request, 4, 5) or value(request, 4),
        order=order,
        record_number=_record_number(message, patient),
        exam_date=exam_date(value(request, 7) or value(document, 4)),
    )


def _record_number(message: Message, patient: Segment) -> str:
    """PID-3 may list several numbers, in any order. Older senders use PID-2."""
    for number in message.field(patient, 3).split(message.repeat):
        if number.split(message.component)[4:5] == ["MR"]:
            return message.value([number], 0)
    return message.value(patient, 3) or message.value(patient, 2)


def _as_fragment(
    message: Message, segments: list[Segment], report: Report, follows: str, precedes: str
) -> Report:
    """Pointers are their sender's own, so its name goes with them."""
    header = message.header
    sender = f"{message.value(header, 2)} {message.value(header, 3)}"
    results = [header[:2], *(each for each in segments if each[0] in ("OBX", "NTE", "ADD"))]
    fragment = Fragment(
        follows=follows and f"{sender} {follows}",
        precedes=precedes and f"{sender} {precedes}",
        message=f"{message.value(header, 9)} {message.value(header, 6)}",
        results="\r".join(map(message.separator.join, results)),
    )
    return replace(report, status=START_MISSING if follows else END_MISSING, fragment=fragment)


def _by_study(reports: list[Report]) -> list[Report]:
    """Examinations of one message that share their numbers are parts of one report.

    One without results was reported together with the others, so they also get its name.
    """
    studies: dict[object, list[Report]] = {}
    for at, report in enumerate(reports):
        key = (report.patient, report.study, report.order, report.stage)
        studies.setdefault(key if report.study and report.status == OK else at, []).append(report)
    unreported = [report for report in reports if not report.text][:20]
    joined = []
    for parts in studies.values():
        named = [*parts, *(each for each in unreported if each.patient == parts[0].patient)]
        names = dict.fromkeys(each.exam for each in named)
        text = side_by_side([*dict.fromkeys(part.text for part in parts if part.text)] or [""])
        joined.append(replace(parts[0], text=text, exam="" if "" in names else "; ".join(names)))
    return joined


def _orders(message: Message) -> list[tuple[Segment, list[Segment]]]:
    """The patient's segment, and the segments, of each order."""
    orders: list[tuple[Segment, list[Segment]]] = []
    patient: Segment = []
    order = None
    for segment in message.segments:
        if segment[0] == "PID":
            patient, order = segment, None
        elif segment[0] == "OBR" or (order is None and segment[0] in ("OBX", "TXA", "ADD")):
            orders.append((patient, order := [segment]))
        elif order is not None:
            order.append(segment)
    return orders


def _stage(message: Message, request: Segment, results: list[Segment], text: str) -> str:
    codes = [message.value(result, 11).upper() for result in results]
    if not text.strip() and any(code in WITHDRAWN for code in codes):
        return "cancelled"
    status = message.value(request, 25).upper()
    # By the standard A is a partial result, but dictation systems mark addenda with it.
    if status == "A" and _PENDING.intersection(codes) and "addend" not in text.lower():
        return "preliminary"
    if status:
        return "preliminary" if status in _NO_RESULT_YET else stage_of(status)
    stages = {"preliminary" if code in _PENDING else stage_of(code) for code in codes}
    return next((stage for stage in _STAGES if stage in stages), "")


def _document_stage(message: Message, document: Segment) -> str:
    """Empty where the document's header adds nothing to the status of its results."""
    event = message.value(message.header, 8, 2)
    if document and (event == "T11" or message.value(document, 19) == "CA"):
        return "cancelled"
    unsigned = message.value(document, 17) in _UNSIGNED
    return _DOCUMENT_EVENTS.get(event, "preliminary" if unsigned else "")
