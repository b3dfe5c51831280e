"""A stored report's labels and priority, from its versions, the model and any review."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from sqlite3 import Connection

import numpy as np

from wetread.core.reports import FINDINGS, NOT_OF_THE_HEAD, OK, Labels, Report, State
from wetread.reports.labeler import STATES
from wetread.reports.versions.settling import current
from wetread.room.faults import log_fault
from wetread.room.reports.details import details_that_count
from wetread.room.room import Room
from wetread.room.store import model_changes, reports, reviews, worklist
from wetread.room.store.reviews import Review
from wetread.room.store.worklist import OTHER, PRIORITIES, UNRANKED, Item, is_lowered, outranks
from wetread.workflows.reports.inputs import batches

BATCH = 500
"""Reports in one transaction, so that no other writer waits long for its turn."""
_HELD = "; kept from an earlier model"


@dataclass(frozen=True)
class LabelsAhead:
    """Labels that another process has made."""

    labeler: str
    """Its name. They do not count if another was adopted meanwhile."""
    by_text_and_exam: Mapping[tuple[str, str], Labels]


class Labelling:
    """Labels reports ahead, in one batch, so that the database is not locked meanwhile."""

    def __init__(
        self,
        room: Room,
        wanted: Iterable[Report],
        model: int | None = None,
        ahead: LabelsAhead | None = None,
    ) -> None:
        self._labeler, self.name = room.labeler(model)
        self.rules = room.priority_rules
        self._known = dict(ahead.by_text_and_exam) if ahead and ahead.labeler == self.name else {}
        distinct = {(report.text, report.exam): report for report in wanted}
        for batch in batches(each for key, each in distinct.items() if key not in self._known):
            some = [(report.text, report.exam) for report in batch]
            self._known.update(zip(some, self._label(some), strict=True))

    def _label(self, some: Sequence[tuple[str, str]]) -> list[Labels]:
        """A text that trips the labeler is shown as unranked, and holds up no other."""
        try:
            return self._labeler.label([text for text, _ in some], exams=[exam for _, exam in some])
        except Exception as error:
            if len(some) > 1:
                return [labels for each in some for labels in self._label([each])]
            return [Labels(log_fault(error))]

    def of(self, report: Report) -> Labels:
        key = (report.text, report.exam)
        return self._known.get(key) or self._label([key])[0]


def counting(versions: Sequence[Report]) -> Report:
    """The text to show and label. What was cancelled counts only until another report comes."""
    cancelled = max((at for at, v in enumerate(versions) if v.stage == "cancelled"), default=0)
    usable = [version for version in versions[cancelled:] if version.is_usable]
    if all(version.stage == "addendum" for version in usable):
        usable = [version for version in versions if version.is_usable] or [versions[-1]]
    return current(usable) if len(usable) > 1 else usable[0]


def states_of(text: str, labels: Labels, review: Review | None) -> dict[str, State]:
    """A reviewer's word, or else the model's. An addendum takes away nothing that was found."""
    states = {key: finding.state for key, finding in labels.findings.items()}
    if review and review.text == text:
        return states | dict(review.states)
    if review and text.startswith(review.text):
        for key in states.keys() & review.states.keys():
            states[key] = max(states[key], review.states[key], key=STATES.index)
    return states


def doubts(labels: Labels) -> dict[str, float]:
    """For each finding: 1 where the model cannot tell, and 0 where it is sure."""
    return {key: 1 - abs(2 * f.probability - 1) for key, f in labels.findings.items()}


def _priority(
    labelling: Labelling,
    labels: Labels,
    states: Mapping[str, State],
    versions: Sequence[Report],
) -> tuple[str, str]:
    """A review or a message that could not be read whole may raise it, but never lowers it."""
    rules, latest = labelling.rules, versions[-1]
    unlabelled = OTHER if labels.status == NOT_OF_THE_HEAD else UNRANKED
    claims = [(labels.priority or unlabelled, labels.priority_reason or labels.status)]
    raised = {
        key: state
        for key, state in states.items()
        if state != State.ABSENT and key in labels.findings and state != labels.findings[key].state
    }
    if raised:
        chance = {State.PRESENT: 1.0, State.UNCERTAIN: rules.uncertain_from}
        row = [chance[raised[key]] if key in raised else 0.0 for key in FINDINGS]
        [rule] = rules.from_probabilities(np.array([row]))
        claims.append((rule.priority, f"{rule.reason}, by review"))
    for piece in takewhile(lambda version: version.status != OK, reversed(versions)):
        if (found := labelling.of(piece)).priority:
            claims.append((found.priority, f"{found.priority_reason}, in a part; {piece.status}"))
    note = ""
    if labels.status in (OK, NOT_OF_THE_HEAD) and not latest.is_usable:
        note = "cancelled" if latest.stage == "cancelled" else "last message unreadable"
        claims.append((UNRANKED if labels.status == OK else OTHER, claims[0][1]))
    elif all(version.stage == "superseded" for version in versions):
        note = "superseded by its sender"
    priority, reason = min(claims, key=lambda claim: PRIORITIES.index(claim[0]))
    return priority, f"{note}; was: {reason}" if note else reason


def labelled_item(
    item: Item, versions: Sequence[Report], review: Review | None, labelling: Labelling
) -> tuple[Item, Labels, float | None]:
    report, latest = counting(versions), versions[-1]
    text = report.text
    unreadable = latest.status != OK and not any(version.is_usable for version in versions)
    labels = Labels(latest.status) if unreadable else labelling.of(report)
    states = states_of(text, labels, review)
    priority, reason = _priority(labelling, labels, states, versions)
    findings = " ".join(key for key, state in states.items() if state != State.ABSENT)
    doubt = None if review and review.text == text else max(doubts(labels).values(), default=None)
    item = replace(item, priority=priority, reason=reason, findings=findings, text=text)
    return item, replace(labels, details=details_that_count(labels, states)), doubt


def versions_of(db: Connection, id: int) -> list[Report]:
    return [version.report for version in reports.versions(db, id)]


def _not_lowered(db: Connection, before: Item, item: Item) -> Item:
    """With the priority that an earlier model gave, while that is higher and its text stands."""
    if not (held := model_changes.held(db, item.id)):
        return item
    priority, reason = held
    if not item.text.startswith(before.text):
        model_changes.release(db, item.id)
    elif outranks(priority, item.priority):
        return replace(item, priority=priority, reason=reason.removesuffix(_HELD) + _HELD)
    return item


def relabel(
    db: Connection, id: int, labelling: Labelling, arrived: bool = False, model_alone: bool = False
) -> Item:
    """Bring a stored report's row up to date.

    Another model lowers no open report unless the user agreed to that. Where nothing but the
    model is new (`model_alone`), the same goes for reopening an acknowledged one.
    """
    before = worklist.get(db, id)
    item, labels, doubt = labelled_item(before, versions_of(db, id), reviews.get(db, id), labelling)
    agreed = False
    if reports.labeler_of(db, id) != labelling.name:
        agreed = model_changes.take_agreed(db, before, item.priority)
        if is_lowered(before, item) and not agreed:
            model_changes.hold(db, before)
        else:
            model_changes.release(db, id)
    item = _not_lowered(db, before, item)
    reports.set_labels(db, labelling.name, [(id, labels, doubt)])
    news = arrived and item != before
    return worklist.update(db, before, item, news, may_reopen=agreed or not model_alone)
