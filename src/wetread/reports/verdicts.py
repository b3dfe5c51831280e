"""One verdict on each finding, from what the rules and the network make of a report."""

from dataclasses import dataclass

import numpy as np

from wetread.core.reports import FINDINGS, Course
from wetread.reports.evidence import DESCRIBED, NAMED, DecidingMentions, Weigher
from wetread.reports.layout.bits import Index, Mask
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.mentions import Mentions
from wetread.reports.reading.reader import ReadTexts
from wetread.reports.statements import LEARNT_FINDINGS, PART_OF, TOPICS, Statements
from wetread.reports.states import ABSENT, PRESENT, UNCERTAIN, Floats

_VOTES = {
    (NAMED, Assertion.ASSERTED): (0, 2.5),
    (NAMED, Assertion.HEDGED): (1.5, -0.5),
    (DESCRIBED, Assertion.ASSERTED): (0, 1),
    (DESCRIBED, Assertion.HEDGED): (0.5, -0.5),
}
"""What the rules add to the network's log odds of uncertain and of present, against absent."""
_NOT_RAISED = (-1.5, -1.0)
_ALONE = 4
"""Where the rules decide alone, their vote counts so many times."""
_SURELY_ABSENT, _LIKELY_ABSENT = 0.02, 0.25
"""The second is enough in a caveat."""
_LEAST = 0.002
"""The network is never believed to be surer than this."""
_LEARNT = [FINDINGS.index(key) for key in LEARNT_FINDINGS]
_TOPIC = [TOPICS.index(key) for key in LEARNT_FINDINGS]


@dataclass(frozen=True)
class Verdicts:
    """Arrays by text and finding."""

    states: Index
    present: Floats
    course: Index
    marked: Mask
    statement: Index
    """The network's entry that is the evidence; -1 where the rules' deciding mention is."""


def verdicts(found: DecidingMentions, said: Statements, steady: Mask) -> Verdicts:
    """`steady` is by entry of `said`, as `called_stable` gives it."""

    def by_finding(by_topic: Floats | Index, otherwise: int = 0) -> Floats:
        values = np.full(found.grade.shape, otherwise, float)
        values[:, _LEARNT] = by_topic[:, _TOPIC]
        return values

    chances = np.stack([1 - said.raised, said.raised - said.present, said.present], axis=2)
    logs = np.log(chances[:, _TOPIC].clip(_LEAST))
    votes = np.full((*found.grade.shape, 2), _NOT_RAISED)
    for (grade, assertion), vote in _VOTES.items():
        votes[(found.grade == grade) & (found.assertion == assertion)] = vote
    mixed = _ALONE * votes
    mixed[:, _LEARNT] = votes[:, _LEARNT] + logs[..., 1:] - logs[..., :1]
    lowered = _judged(mixed)[0] < _judged(votes)[0]
    protected = lowered & _is_vital(found.grade, found.course)
    states, present = _judged(np.where(protected[..., None], votes, mixed))

    # The network dates what the rules leave undated or unseen, or take for older than it does.
    raising = said.called("raised")
    # A trend outranks an age: "the acute hematoma is unchanged".
    has_age = np.isin(said.course, [Course.SUBACUTE, Course.ACUTE])
    by_entry = np.where(steady & has_age, Course.STABLE, said.course)
    course = by_finding(said.highest(by_entry * raising)).astype(np.intp)
    unseen = found.assertion < Assertion.HEDGED
    undated = unseen | (found.course == Course.UNSTATED)
    undated |= (course >= Course.SUBACUTE) & (course > found.course)
    undated |= (found.course == Course.STABLE) & (course == Course.OLD)  # "the known cavity"
    # It may not call blood old or stable, though, where the rules do not.
    undated &= (course >= Course.UNSTATED) | unseen | ~np.isin(FINDINGS, "hemorrhage")
    # A patient has one hydrocephalus, so a sentence that dates it speaks for those that do not.
    dated = by_finding(said.highest(said.course * (raising & (said.course != Course.UNSTATED))))
    course = np.where(np.isin(FINDINGS, "hydrocephalus") & (dated > 0), dated.astype(int), course)
    marked = by_finding(said.highest(said.chance("marked") * raising)) >= 0.5
    statement = by_finding(said.strongest, -1).astype(np.intp)
    return Verdicts(
        states,
        present,
        course=np.where(undated & (course > 0), course, found.course),
        marked=found.marked | marked,
        statement=np.where(unseen & (states != ABSENT), statement, -1),
    )


def _judged(log_odds: Floats) -> tuple[Index, Floats]:
    """The states, and the probabilities of present."""
    odds = np.exp(log_odds)
    uncertain, present = np.moveaxis(odds / (1 + odds[..., :1] + odds[..., 1:]), 2, 0)
    states = np.select([present >= 0.5, present + uncertain >= 0.5], [PRESENT, UNCERTAIN], ABSENT)
    return states.astype(np.int8), present


def _is_vital(grade: Index, course: Index) -> Mask:
    """In a last axis of findings: named blood or herniation, or acute infarct or hydrocephalus."""
    named = np.isin(FINDINGS, ["hemorrhage", "herniation"]) & (grade == NAMED)
    acute = np.isin(FINDINGS, ["infarct", "hydrocephalus"]) & (course >= Course.ACUTE)
    return np.asarray(named | acute)


def called_stable(said: Statements, mentions: Mentions, weigher: Weigher) -> Mask:
    """By entry: it is blood, and the rules find all the blood of its sentence to be stable."""
    blood = weigher.grade[FINDINGS.index("hemorrhage"), mentions.concept] >= 0
    blood &= mentions.assertion >= Assertion.HEDGED
    own, theirs = said.sentence_numbers(mentions)
    stable = np.isin(own, theirs[blood & (mentions.course == Course.STABLE)])
    unsettled = np.isin(own, theirs[blood & (mentions.course > Course.STABLE)])
    return np.asarray(said.about("hemorrhage") & stable & ~unsettled)


def dismissed(said: Statements, reading: ReadTexts, weigher: Weigher) -> Mask:
    """By mention and finding: the rules raise it, but the network is sure that it is not meant.

    Such are most disclaimers and histories in words that the rules do not know. What is vital,
    and is placed inside the skull by its sentence, is never dismissed.
    """
    mentions = reading.mentions
    least = np.where(reading.in_caveat, _LIKELY_ABSENT, _SURELY_ABSENT)
    grade = weigher.grade.T[mentions.concept]
    kept = _is_vital(grade, mentions.course[:, None]) & mentions.placed[:, None]
    raised = (grade >= 0) & (mentions.assertion >= Assertion.HEDGED)[:, None]
    chances = np.ones(grade.shape)
    chances[:, _LEARNT] = said.raised_beside(mentions)[:, _TOPIC]
    return np.asarray(raised & ~kept & (chances < least[:, None]))


def standing(
    said: Statements, mentions: Mentions, found: DecidingMentions, weigher: Weigher
) -> Statements:
    """Without what an addendum takes back or the report answers, which the network cannot tell."""
    withdrawn = np.flatnonzero(found.withdrawn)
    if not len(withdrawn):
        return said
    finding, at = np.nonzero(weigher.grade[:, mentions.concept[withdrawn]] >= 0)
    at, keys = withdrawn[at], np.array(FINDINGS)[finding]
    gone = set(zip(mentions.text[at], mentions.first_word[at], keys, strict=True))
    about = np.array([PART_OF.get(topic, topic) for topic in TOPICS])[said.topic]
    entries = zip(said.text, said.first_word, about, strict=True)
    return said.take(np.array([entry not in gone for entry in entries], np.bool_))
