"""For each text and finding, the one mention that decides it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from wetread.core.reports import Course
from wetread.reports.layout.bits import Index, Mask
from wetread.reports.layout.named_rules import rule
from wetread.reports.layout.sections import Section
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.concepts import Concepts
from wetread.reports.reading.mentions import Mentions

GRADES = ("named", "described")
NAMED, DESCRIBED = range(len(GRADES))
# By grade and assertion. A mention of higher rank decides; one of rank 0 never does.
_RANK = np.array([[0, 2, 4, 6, 8], [0, 1, 3, 5, 7]])


@dataclass(frozen=True)
class DecidingMentions:
    """Arrays by text and finding, except the last three."""

    mention: Index
    """-1 where nothing was said; the assertion is then 0."""
    assertion: Index
    grade: Index
    """An index into GRADES; -1 where nothing was said."""
    course: Index
    marked: Mask
    raised: Mask
    """By text and concept: is it asserted or hedged?"""
    withdrawn: Mask
    """By mention: an addendum takes it back, or it is a question that is answered."""
    dismissed: Mask
    """By mention and finding: it neither decides that finding nor dates it."""


class Weigher:
    def __init__(self, concepts: Concepts, findings: Mapping[str, Mapping[str, str]]) -> None:
        self.findings = tuple(findings)
        self.grade = np.full((len(findings), len(concepts.names)), -1, np.int8)
        self._place = np.zeros(self.grade.shape, np.int64)
        for at, listed in enumerate(findings.values()):
            for grade, name in enumerate(GRADES):
                members = [concepts.index[concept] for concept in listed.get(name, "").split()]
                self.grade[at, members] = grade
                self._place[at, members] = range(len(members))

    def weigh(
        self, mentions: Mentions, texts: int, dismissed: Mask | None = None
    ) -> DecidingMentions:
        if dismissed is None:
            dismissed = np.zeros((len(mentions.text), len(self.findings)), np.bool_)
        # One entry for each mention and finding that it bears on.
        at, finding = np.nonzero((self.grade.T >= 0)[mentions.concept])
        text, concept, assertion = mentions.text[at], mentions.concept[at], mentions.assertion[at]
        grade, place = self.grade[finding, concept], self._place[finding, concept]
        denial = (assertion == Assertion.DENIED) & (grade == NAMED) & ~mentions.partial[at]
        denied_later = partial(_denied_later, text, finding, np.where(grade == NAMED, place, 0))
        section = mentions.section[at]
        by_addendum = denial & (section >= Section.ADDENDUM)
        every = np.ones_like(denial)
        withdrawn = rule("addendum takes it back", denied_later(section, by_addendum, every))
        withdrawn |= rule("question is answered", denied_later(at, denial, mentions.asked[at]))
        silent = withdrawn | dismissed[at, finding]
        rank = np.where(silent, 0, _RANK[grade, assertion])

        def highest(values: Index | Mask, among: Mask) -> Index:
            best = np.zeros((texts, len(self.findings)), np.int64)
            np.maximum.at(best, (text[among], finding[among]), values[among].astype(np.int64))
            return best

        # Among equals, the concept listed first wins, and then the last mention: the impression.
        order = np.lexsort((at, -place, rank))
        mention = np.append(-1, at[order])[highest(np.argsort(order) + 1, rank > 0)]
        speaks = (assertion >= Assertion.HEDGED) & ~silent
        course = highest(mentions.course[at], speaks)
        raising = mentions.assertion >= Assertion.HEDGED
        raising[at[withdrawn]] = False
        raised = np.zeros((texts, self.grade.shape[1]), np.bool_)
        raised[mentions.text[raising], mentions.concept[raising]] = True
        return DecidingMentions(
            mention=mention,
            assertion=np.append(mentions.assertion, 0)[mention],
            grade=self.grade[
                np.arange(len(self.findings)), np.append(mentions.concept, 0)[mention]
            ],
            course=np.where(course > 0, course, Course.UNSTATED),
            marked=highest(mentions.marked[at], speaks) > 0,
            raised=raised,
            withdrawn=(mentions.assertion >= Assertion.HEDGED) & ~raising,
            dismissed=dismissed,
        )


def _denied_later(
    text: Index, finding: Index, name: Index, order: Index, denial: Mask, among: Mask
) -> Mask:
    """Those entries that a later one denies, by their own name or their finding's general one, 0.

    So "no hemorrhage" takes back a subdural hematoma, but "no subarachnoid blood" does not.
    """
    denials = np.flatnonzero(denial & np.isin(text, text[among]))
    last = {(text[at], finding[at], name[at]): order[at] for at in denials}
    denied = np.zeros(len(text), np.bool_)
    for at in np.flatnonzero(among & np.isin(text, text[denials])):
        denied[at] = any(order[at] < last.get((text[at], finding[at], n), 0) for n in (0, name[at]))
    return denied
