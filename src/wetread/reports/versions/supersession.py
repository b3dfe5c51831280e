"""One text about a study, and whether a later one is surely a whole new version of it."""

import re
from dataclasses import dataclass
from functools import cached_property

from wetread.core.reports import Report
from wetread.core.text.markup import plain_text
from wetread.core.text.parts import find_addendum, joined_lines

_RANKS = {"superseded": -1, "preliminary": 0, "corrected": 2}
"""Every other stage has the rank of a final report, 1."""
# These are matched against text in lower case.
_HEADING = re.compile(r"(finding|impression|conclusion|opinion)s?\W{0,3}[:\n]")
_BEFORE_HEADING = re.compile(r"(?:^|\n|[.:] )[^\w\n]{0,9}\Z")
_VERDICT = re.compile(
    r"\b(?:normal|unremarkable|negative)(?: \w+){0,2} (?:head|brain|ct|study|exam\w*)\b"
    r"|\bno acute intracranial|^\W{0,9}normal\W{0,9}$"
)
_BLOOD = re.compile(r"ha?em[oa]|bleed|blood|contusion|hernia|infarct|sdh|sah|edh|ich\b")
# What a whole report of the head says, and a remark on the ventricles or the orbits does not.
_DIAGNOSES = (
    *("dural", "arachnoid", "sdh", "sah", "infarct", "atroph", "gliosis", "malacia"),
    *("ischem", "ischaem", "artifact", "artefact"),
)
_DIAGNOSIS = re.compile(
    r"intracranial (?:abnorm|patho|process|finding|injur)|oma\b(?<!matoma)"
    r"|\b(?:no|acute|or|of|without|any|\w*cranial|\w*cerebral|\w*chymal) (?:ha?em[oa]|bleed)"
)
_OTHER_EXAM = re.compile(
    r"\b(?:cta|angiogra|venogra|perfusion|spine|cervical|maxillo|chest|abdom"
    r"|(?:ct|mri?) (?:of the )?(?:fac|orbit|sinus|temporal|neck))"
)
_REMARK = re.compile(
    r"\b(?:discussed|notified|communicated|called|informed|attest|agree|concur|reviewed"
    r"|also|addition|otherwise|remainder|above|should read)"
)


@dataclass(eq=False)
class StudyText:
    """A report, an addendum or a part, with the rows or messages that carried it."""

    rows: dict[int, Report]
    """By their places in the input."""
    time: float
    """Greater for a later text; 0 for all where that is not known."""

    @cached_property
    def first(self) -> Report:
        return next(iter(self.rows.values()))

    @cached_property
    def text(self) -> str:
        return plain_text(joined_lines([row.text for row in self.rows.values()]))

    @cached_property
    def lower(self) -> str:
        return self.text.lower()

    @cached_property
    def headings(self) -> set[str]:
        return headings_in(self.text)

    @cached_property
    def is_addendum(self) -> bool:
        return _is_addendum(self.text, self.first.stage)

    @property
    def rank(self) -> int:
        return _RANKS.get(self.first.stage, 1)


def headings_in(text: str) -> set[str]:
    """Which of `findings` and `impression` head a section. "Critical findings:" does not."""
    lower = text.lower()
    return {
        "findings" if found[1] == "finding" else "impression"
        for found in _HEADING.finditer(lower)
        if _BEFORE_HEADING.search(lower, max(found.start() - 12, 0), found.start())
    }


def _is_addendum(text: str, stage: str) -> bool:
    """A report with its addendum below it is whole, whatever its status says."""
    if not (found := find_addendum(text)):
        return stage == "addendum"
    announces_whole = found[0].lower().endswith(("corrected report", "amended report"))
    return len(headings_in(text if announces_whole else text[: found.start()])) < 2


def same_exam(one: StudyText, other: StudyText) -> bool:
    names = {text.first.exam.casefold() for text in (one, other)}
    return len(names - {""}) < 2


def displaces(new: StudyText, old: StudyText) -> bool:
    """Whether `new`, of no lower stage than `old`, is surely a whole version of the same report."""
    return same_exam(new, old) and _is_whole(new, old) and not _is_about_something_else(new, old)


def _is_whole(new: StudyText, old: StudyText) -> bool:
    """By its stage, its date and its sections."""
    if old.rank < 0 <= new.rank:  # its sender has withdrawn it
        return True
    if old.time > new.time:
        return False
    stage = new.first.stage
    outranks = new.rank > old.rank or (stage == "final" and old.first.stage != "final")
    if stage == "corrected" and new.first.issued != old.first.issued:
        outranks = True
    if len(new.headings) == 2:
        return outranks or new.first.issued != old.first.issued or not new.first.issued
    if not outranks or _REMARK.search(new.lower):
        return False
    if new.headings:
        return new.headings >= old.headings
    as_long = not old.headings and 2 * len(new.text) >= len(old.text)
    return as_long or _VERDICT.search(new.lower) is not None


def _is_about_something_else(new: StudyText, old: StudyText) -> bool:
    """The neck or an angiogram may share the head's accession, with no column to say so."""
    others = set(_OTHER_EXAM.findall(new.lower[:200]))
    if others and others - set(_OTHER_EXAM.findall(old.lower[:200])):
        return True
    if any(word in new.lower for word in _DIAGNOSES) or not (others or _BLOOD.search(old.lower)):
        return False
    return not (_DIAGNOSIS.search(new.lower) or _VERDICT.search(new.lower))
