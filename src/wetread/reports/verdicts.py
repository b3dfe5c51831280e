"""One verdict on each finding, from what the rules and the network make of a report."""

from dataclasses import dataclass

import numpy as np

from wetread.core.reports import FINDINGS, Course
from wetread.reports.evidence import DecidingMentions, Weigher
from wetread.reports.layout.bits import Index, Mask
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.mentions import Mentions
from wetread.reports.statements import PART_OF, TOPICS, Statements
from wetread.reports.states import ABSENT, PRESENT, UNCERTAIN, Floats

_RULES, _NETWORK = 0.4, 0.65
"""The weights of their log odds, chosen on the held-out part of the corpus."""
_LEAST = 0.002
"""The network is never believed to be surer than this."""
_LEARNT = [at for at, key in enumerate(FINDINGS) if key in TOPICS]
"""A finding that was added since the network was trained rests on the rules alone."""
_TOPIC = [TOPICS.index(FINDINGS[at]) for at in _LEARNT]


@dataclass(frozen=True)
class Verdicts:
    """Arrays by text and finding."""

    states: Index
    present: Floats
    course: Index
    marked: Mask
    statement: Index
    """The network's entry that is the evidence; -1 where the rules' deciding mention is."""


def verdicts(
    log_odds: Floats, found: DecidingMentions, said: Statements, weigher: Weigher
) -> Verdicts:
    """`log_odds` are the rules', of uncertain and of present against absent."""

    def by_finding(by_topic: Floats | Index, otherwise: int = 0) -> Floats:
        values = np.full(found.concept.shape, otherwise, float)
        values[:, _LEARNT] = by_topic[:, _TOPIC]
        return values

    chances = np.stack([1 - said.raised, said.raised - said.present, said.present], axis=2)
    logs = np.log(chances[:, _TOPIC].clip(_LEAST))
    mixed = log_odds.copy()
    mixed[:, _LEARNT] = _RULES * log_odds[:, _LEARNT] + _NETWORK * (logs[..., 1:] - logs[..., :1])
    lowered = _judged(mixed)[0] < _judged(log_odds)[0]
    protected = lowered & _named_and_vital(found, weigher)
    states, present = _judged(np.where(protected[..., None], log_odds * _RULES, mixed))

    # The network dates what the rules leave undated or unseen, and its word for growth counts.
    raising = said.called("raised")
    course = by_finding(said.highest(said.course * raising)).astype(np.intp)
    unseen = (found.assertion < Assertion.HEDGED) | (log_odds.max(axis=2) < 0)
    undated = unseen | (found.course == Course.UNSTATED) | (course == Course.NEW)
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


def _named_and_vital(found: DecidingMentions, weigher: Weigher) -> Mask:
    """Blood, herniation or acute infarct that the report names: the network cannot take it away."""
    named = weigher.grade[np.arange(len(FINDINGS)), found.concept] == 0
    acute_infarct = np.isin(FINDINGS, "infarct") & (found.course >= Course.ACUTE)
    return np.asarray(named & np.isin(FINDINGS, ["hemorrhage", "herniation"]) | acute_infarct)


def standing(
    said: Statements, mentions: Mentions, found: DecidingMentions, weigher: Weigher
) -> Statements:
    """Without what an addendum takes back, of which the network knows nothing."""
    withdrawn = np.flatnonzero(found.withdrawn)
    if not len(withdrawn):
        return said
    finding, at = np.nonzero(weigher.grade[:, mentions.concept[withdrawn]] >= 0)
    at, keys = withdrawn[at], np.array(FINDINGS)[finding]
    gone = set(zip(mentions.text[at], mentions.first_word[at], keys, strict=True))
    about = np.array([PART_OF.get(topic, topic) for topic in TOPICS])[said.topic]
    entries = zip(said.text, said.first_word, about, strict=True)
    return said.take(np.array([entry not in gone for entry in entries], np.bool_))
