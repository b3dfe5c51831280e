"""Radiology reports, and what is read from them."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import lru_cache
from importlib.resources import files

FINDING_RULES: Mapping[str, Mapping[str, str]] = tomllib.loads(
    files("wetread.core").joinpath("findings.toml").read_text("utf-8")
)
"""By finding, the concepts and words that bear on it."""
FINDINGS = tuple(FINDING_RULES)
COMPARTMENTS = ("epidural", "subdural", "subarachnoid", "intraventricular", "parenchymal")
_THREE_STATES = ("present", "uncertain", "absent")
DETAILS: Mapping[str, tuple[str, ...]] = {
    **dict.fromkeys([*COMPARTMENTS, "midline_shift", "calvarial_fracture"], _THREE_STATES),
    **dict.fromkeys(["acute_hemorrhage", "acute_infarct"], _THREE_STATES),
    "hemorrhage_side": ("left", "right", "bilateral"),
    "hemorrhage_change": ("new", "larger", "stable", "smaller", "resolved"),
    "midline_shift_mm": (),
    "subdural_mm": (),
    "follow_up": ("yes", "no"),
}
"""In the order of the output's columns, each with the words that it takes. Sizes take numbers."""
Detail = str | float | None
"""None where the report does not state it."""
OK = "ok"
SUPERSEDED = "superseded"
NOT_OF_THE_HEAD = "not of the head"
LATER_UNREAD = "a later version could not be read"
FAILED = "failed"
"""Of the reports of a shard that failed."""
FOUND, NOT_FOUND = "found", "not found"
READABLE = (OK, SUPERSEDED)
"""The statuses of reports that have labels."""
LONGEST_REPORT = 200_000
"""Characters. A longer text is not labelled."""
_NONZERO = re.compile("[1-9]")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
"""A spreadsheet turns many long accessions into the same 1.23457E+11."""


class State(StrEnum):
    ABSENT = "absent"
    UNCERTAIN = "uncertain"
    PRESENT = "present"


class Priority(StrEnum):
    """From the most pressing down."""

    CRITICAL = "critical"
    URGENT = "urgent"
    ROUTINE = "routine"
    NORMAL = "normal"


class Course(IntEnum):
    """A finding's age or trend. Of several mentions, the highest speaks for the report."""

    OLD = 1
    STABLE = 2
    UNSTATED = 3
    SUBACUTE = 4
    ACUTE = 5
    NEW = 6


@dataclass(frozen=True, slots=True)
class Fragment:
    """What links one piece of a continued HL7 message to the others."""

    follows: str
    """The pointer that the piece before it ends with; empty for the first piece."""
    precedes: str
    """The pointer that the next piece starts with; empty for the last piece."""
    message: str
    """Its message's id and time, which tell a resend."""
    results: str = field(repr=False)
    """Its result segments as they were sent, under a bare header."""


@dataclass(frozen=True, slots=True)
class Report:
    id: str
    text: str = field(repr=False)
    status: str = OK
    """`ok`, `superseded`, or why the report could not be read."""
    accession: str = ""
    study_uid: str = ""
    patient: str = field(default="", repr=False)
    """Tells patients' reports apart. Only `record_number` is ever written out."""
    age: float | None = None
    issued: str = ""
    """When this version was signed, as the source writes it; empty if unknown."""
    stage: str = ""
    """`preliminary`, `final`, `corrected`, `addendum` or another key of `_STAGES`, or empty."""
    extra: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The other columns that were asked for."""
    exam: str = ""
    """The examination's name, such as `CT HEAD WO`; empty if unknown."""
    order: str = ""
    """The order's number, where it is not the accession. Reports of two orders are no versions."""
    original: str = ""
    """The FHIR document that it is, replaces or adds to."""
    fragment: Fragment | None = None
    record_number: str = field(default="", repr=False)
    """The patient's id across files and formats; `patient` may be a name, or a link in one file."""
    exam_date: str = field(default="", repr=False)
    """By the local clock, as 2024-03-01T14:30:00; empty if unknown."""

    @property
    def is_usable(self) -> bool:
        """Whether it has a text that can count."""
        return self.status == OK and self.stage != "cancelled" and bool(self.text.strip())

    @property
    def study(self) -> str:
        """What its versions share; empty if nothing names one study."""
        return self.accession if names_one(self.accession) else self.study_uid or self.original


def names_one(number: str) -> bool:
    """Whether an accession or record number is neither a placeholder, such as N/A, nor rounded."""
    return _NONZERO.search(number) is not None and not _ROUNDED.fullmatch(number)


@dataclass(frozen=True, slots=True)
class Finding:
    state: State
    probability: float
    """Of `present`."""
    evidence: tuple[int, int] | None = None
    """Where the deciding sentence starts and ends in the text, once its markup is decoded."""


@dataclass(frozen=True, slots=True)
class Labels:
    """One report's result. If it could not be labelled, `status` says why and the rest is empty."""

    status: str
    findings: Mapping[str, Finding] = field(default_factory=dict)
    priority: Priority | None = None
    priority_reason: str = ""
    priority_evidence: tuple[int, int] | None = None
    """The sentence behind the priority, where that is none of the findings, such as an abscess."""
    details: Mapping[str, Detail] = field(default_factory=dict)
    """By the keys of DETAILS, but for any that is the name of a finding of your own."""


_STAGES = {
    "preliminary": "p r prelim preliminary partial registered draft unverified",
    "final": "f u v final finalized signed verified complete completed",
    "modified": "m modified",  # corrected, but not yet final
    "corrected": "c corrected correction amended edited revised",
    "addendum": "a b addendum addended appended",
    "superseded": "superseded replaced",
    "cancelled": "x cancelled canceled deleted entered-in-error",
}


@lru_cache(256)
def stage_of(status: str) -> str:
    """A report's stage, from the letter or word that an export uses."""
    word = "".join(status.lower().split()[:1])
    return next((stage for stage, words in _STAGES.items() if word in words.split()), "")
