"""Which column of an export holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from wetread.formats.tables.reading import Table, name_key

_ACCESSION = (
    *("accession", "accession number", "accession no", "accession num", "accession id"),
    *("acc", "acc num", "acc no", "accession nbr"),
)
_TEXT = (
    *("text", "report text", "report", "full report", "report body", "radiology report"),
    *("report content", "result text", "note text", "report txt"),
    *("narrative text", "line text", "report text 1", "text 1"),
)
_VAGUE_TEXT = ("body", "content", "note")
_SECTIONS = {
    "NARRATIVE": ("narrative",),
    "FINDINGS": ("findings", "findings text"),
    "IMPRESSION": ("impression", "impressions", "impression text"),
    "CONCLUSION": ("conclusion",),
}
_ANY_TEXT = (*_TEXT, *_VAGUE_TEXT, *chain(*_SECTIONS.values()), "addendum", "addendum text")
_STUDY_UID = ("study uid", "study instance uid")
_ID = ("id", "report id", *_ACCESSION, "note id", "exam id", "study id", "case id", *_STUDY_UID)
ID_KEYS, TEXT_KEYS = ({*map(name_key, names)} for names in (_ID, _ANY_TEXT))
_PATIENT = ("patient", "patient id", "mrn", "patient mrn", "subject id", "medical record number")
_RECORD_NUMBER = (
    *("patient id", "mrn", "patient mrn", "subject id", "medical record number", "pat mrn id"),
    *("pat id", "patient number", "patient key", "hospital number", "person id"),
    "patient",  # last, as it may hold the name
)
_EXAM_DATE = (
    *("exam date", "examination date", "study date", "scan date", "procedure date", "date of exam"),
    *("exam date time", "study date time", "exam completed date", "completed date", "exam dttm"),
    *("performed date", "date of service", "service date", "chart time", "chart date", "date"),
)
_AGE = ("age", "patient age", "age at exam", "age years")
_ISSUED = (
    *("report finalized date", "report date", "signed date", "finalized", "issued", "result date"),
)
_STAGE = ("report status", "result status", "status")
_EXAM = (
    *("exam description", "exam name", "study description", "procedure description"),
    *("procedure name", "proc name", "examination", "exam", "procedure", "exam type", "body part"),
)
_LINE = (
    *("line", "line number", "line no", "line num", "line nbr", "line id", "note line", "set id"),
    *("text line", "report line", "seq", "seq no", "seq num", "sequence", "sequence number"),
    *("line seq", "part", "part number", "segment"),
)
_ORDER = (
    *("order proc id", "order id", "order number", "order no", "order num", "order", "result id"),
    *("document id", "doc id", "report number", "report no", "report key", "exam number"),
    *("study number", "procedure id", "proc id", "event id"),
)
_KIND = ("report type", "note type", "document type", "type", "is addendum", "addendum flag")
_ADDENDUM = re.compile(
    r"(?:report)?(?:addend(?:um|a|ums)|amendment)\d*(?:text|txt|report|note)?\d*"
)
_MORE_TEXT = re.compile(r"(?:part)?[2-9]|cont|continued|overflow")
_REMEDY = "Name the column that holds the reports with --text-column."


@dataclass(frozen=True)
class PatientColumns:
    """How to read each report's patient and the date of its examination from a table."""

    patient: str | None = None
    date: str | None = None
    day_first: bool | None = None
    """None leaves it to the column's dates."""
    required: bool = False
    """Whether a table without them is refused."""


@dataclass(frozen=True)
class Columns:
    """Columns of a table that the user named."""

    text: str | None = None
    id: str | None = None
    keep: Sequence[str] = ()
    wanted: Sequence[str] = ()
    """Kept if the table has them."""
    patients: PatientColumns | None = None
    """Without it, no dates are read."""

    @property
    def expected(self) -> list[str]:
        """The names that tell a header from a title."""
        texts = [self.text] if self.text else _ANY_TEXT
        return [*texts, *([self.id] if self.id else _ID), *self.wanted]


class ExportColumns:
    """The columns of one table, by what they hold. One that it lacks is None."""

    def __init__(self, table: Table, named: Columns) -> None:
        self.addenda = [name for name in table.columns if _ADDENDUM.fullmatch(name_key(name))]
        (self.title, self.text), *self.sections = _text_columns(table, named, self.addenda)
        self.addenda = [name for name in self.addenda if name != self.text]
        stem = name_key(self.text).removesuffix("1")
        self.more_text = [
            name
            for name in table.columns
            if name_key(name).startswith(stem) and _MORE_TEXT.fullmatch(name_key(name), len(stem))
        ]
        """A spreadsheet's cell holds 32,767 characters, so some exports go on in the next."""
        self.findings = None if named.text else _first(table, ["findings", "narrative"], self.text)
        """Read where the text is empty."""
        remedy = "Check the name that you gave."
        self.id = table.require(named.id, remedy=remedy) if named.id else table.column(*_ID)
        self.extra = {name: table.column(name) for name in named.keep}
        self.extra |= {name: column for name in named.wanted if (column := table.column(name))}
        self.accession, self.study_uid = table.column(*_ACCESSION), table.column(*_STUDY_UID)
        self.patient, self.age = table.column(*_PATIENT), table.column(*_AGE)
        self.record_number = _first(table, _RECORD_NUMBER, self.text)
        self.date = self.time = None
        if asked := named.patients:
            self.record_number = _column(
                table, asked.patient, _RECORD_NUMBER, asked.required, "--patient-column"
            )
            self.date = _column(table, asked.date, _EXAM_DATE, asked.required, "--date-column")
            self.time = _time_column(table, self.date)
        self.issued, self.stage = table.column(*_ISSUED), table.column(*_STAGE)
        self.exam, self.line, self.kind = (
            _first(table, names, self.text) for names in (_EXAM, _LINE, _KIND)
        )
        if self.line and not self.id:  # lines need something to be joined by
            self.id = _first(table, _ORDER, self.text)

    @property
    def is_vague(self) -> bool:
        """A sheet of remarks may also have a column called Note."""
        return not self.id and name_key(self.text) in _VAGUE_TEXT


def _column(
    table: Table, given: str | None, usual: Sequence[str], required: bool, option: str
) -> str | None:
    if given:
        return table.require(given, remedy="Check the name that you gave.")
    if required:
        return table.require(*usual, by_option=f"Name the right one with {option}.")
    return table.column(*usual)


def _time_column(table: Table, date: str | None) -> str | None:
    """The time of day that goes with a column of dates: Study Time beside Study Date."""
    if date is None or "date" not in name_key(date):
        return None
    return table.column(name_key(date).replace("date", "time"))


def _first(table: Table, names: Sequence[str], text: str) -> str | None:
    """Two columns of one of these names are no reason to refuse the table."""
    by_key = {name_key(column): column for column in reversed(table.columns) if column != text}
    return next((by_key[key] for key in map(name_key, names) if key in by_key), None)


def _text_columns(table: Table, named: Columns, addenda: list[str]) -> list[tuple[str, str]]:
    """Titles and columns. Many exports keep the impression beside the text, and not in it."""
    if named.text:
        return [("", table.require(named.text, by_option=_REMEDY))]
    parts = {title: found for title, names in _SECTIONS.items() if (found := table.column(*names))}
    has_body = parts.keys() & {"NARRATIVE", "FINDINGS"}
    if whole := table.column(*_TEXT):
        return [("", whole), *(part for part in parts.items() if part[0] not in has_body)]
    # Body may be the report or the body part, so both are read. Beside findings, a note is neither.
    if vague := table.column(*(name for name in _VAGUE_TEXT if name != "note" or not has_body)):
        return [("", vague), *parts.items()]
    if addenda and not parts:
        return [("ADDENDUM", addenda[0])]
    return list(parts.items()) or [("", table.require(*_TEXT, by_option=_REMEDY))]
