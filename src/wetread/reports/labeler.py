"""Report text to findings and a priority."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from wetread.core.reports import (
    FINDING_RULES,
    FINDINGS,
    READABLE,
    Course,
    Detail,
    Finding,
    Labels,
    Priority,
    State,
)
from wetread.core.text.markup import plain_text
from wetread.reports.details.details import detail_columns, details, kinds
from wetread.reports.evidence import NAMED, DecidingMentions, Weigher
from wetread.reports.explanation import ExplainedMention, explained, explained_statements
from wetread.reports.layout.bits import Index
from wetread.reports.layout.named_rules import rule
from wetread.reports.network.runtime import shipped_networks
from wetread.reports.opinion import Opinion, Spans, deciding_sentences
from wetread.reports.priority import Facts, PriorityRules, Rule, other_facts, shipped_rules
from wetread.reports.priority_evidence import priority_sentences
from wetread.reports.reading import guard
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.reader import ReadTexts, shipped_reader
from wetread.reports.statements import Statements
from wetread.reports.states import ABSENT, Floats
from wetread.reports.verdicts import called_stable, dismissed, standing, verdicts

if TYPE_CHECKING:
    from wetread.reports.training.local import LocalModel

STATES = (State.ABSENT, State.UNCERTAIN, State.PRESENT)
_MARKED_SHIFT_MM = 5
Texts = str | Iterable[str | None]


@dataclass(frozen=True)
class Batch:
    """The labels of many texts, as arrays by text and finding. Valid where READABLE."""

    findings: tuple[str, ...]
    statuses: list[str]
    states: Index
    """Indices into STATES."""
    probabilities: Floats
    rules: list[Rule]
    evidence: list[Spans] | None
    explanations: list[list[ExplainedMention]] | None = None
    priority_evidence: Spans | None = None
    details: Mapping[str, Sequence[Detail]] = field(default_factory=dict)
    """By column and text."""

    def labels(self, at: int) -> Labels:
        if self.statuses[at] not in READABLE:
            return Labels(self.statuses[at])
        spans = self.evidence[at] if self.evidence else [None] * len(self.findings)
        states = (STATES[state] for state in self.states[at].tolist())
        found = map(Finding, states, self.probabilities[at].tolist(), spans)
        rule = self.rules[at]
        findings = dict(zip(self.findings, found, strict=True))
        behind = self.priority_evidence[at] if self.priority_evidence else None
        stated = {key: column[at] for key, column in self.details.items()}
        return Labels(self.statuses[at], findings, rule.priority, rule.reason, behind, stated)


class Labeler:
    """Labels reports that are in memory. `wetread.load_labeler` makes one; threads may share it.

    Parameters
    ----------
    model : LocalModel, optional
        A user's own model, which revises what the shipped one says.
    priority : PriorityRules, optional
        In place of the shipped rules. The last guard applies under any rules.
    """

    def __init__(
        self,
        model: "LocalModel | None" = None,
        priority: PriorityRules | None = None,
    ) -> None:
        self._reader, self._network, self._model = shipped_reader(), shipped_networks(), model
        self._priority = priority or shipped_rules()
        self._weigher = Weigher(self._reader.concepts, FINDING_RULES)
        self.findings = model.findings if model else FINDINGS

    def label(
        self, texts: Texts, evidence: bool = True, exams: Texts | None = None
    ) -> list[Labels]:
        """Give each report its findings and its priority.

        Parameters
        ----------
        texts : str or sequence of str
            The reports, as plain text, RTF or HTML. A bare string is one report, and a missing
            value is an empty one.
        evidence : bool, default True
            Find each deciding sentence. Its span indexes the text once its markup is decoded, as
            `wetread.core.text.markup.plain_text` does it.
        exams : str or sequence of str, optional
            The name of each report's examination, or "" where it is not known.

        Returns
        -------
        list of Labels
            One for each report. If a report cannot be labelled, its `status` says why.

        Raises
        ------
        ValueError
            If `exams` and `texts` differ in number.

        Examples
        --------
        >>> [labels] = Labeler().label("No fracture. Acute left subdural hematoma.")
        >>> print(labels.priority, labels.findings["hemorrhage"].evidence)
        critical (13, 42)
        """
        texts = _as_list(texts)
        batch = self.label_batch(texts, evidence, exams) if texts else None
        return [batch.labels(at) for at in range(len(texts))] if batch else []

    def explain(self, texts: Texts) -> list[list[ExplainedMention]]:
        """Show which rules settled each mention. This is about a hundred times slower than `label`.

        Parameters
        ----------
        texts : str or sequence of str
            As for `label`.

        Returns
        -------
        list of list of ExplainedMention
            For each report, what the shipped rules made of each thing that it names, and then
            what the network found in each sentence.

        Examples
        --------
        >>> print(Labeler().explain("No fracture.")[0][0])
        "fracture": fracture, denied [denial ahead]
        """
        plain = list(map(plain_text, _as_list(texts)))
        if not plain:
            return []
        reading = self._reader.read(plain)
        by_network = explained_statements(reading.texts, self._weighed(reading)[1])
        return list(map(add, explained(lambda: self.read(plain)), by_network))

    def read(self, texts: Sequence[str]) -> tuple[ReadTexts, DecidingMentions]:
        """By the rules alone: the mentions of texts without markup, and those that decide."""
        reading = self._reader.read(texts)
        return reading, self._weigher.weigh(reading.mentions, len(texts))

    def label_batch(
        self, texts: Texts, evidence: bool = False, exams: Texts | None = None
    ) -> Batch:
        """As `label`, with its parameters and errors, but giving one Batch of arrays.

        It needs at least one text, and is fastest with about two thousand.

        >>> Labeler().label_batch(["Normal brain.", "Clear lungs."]).statuses
        ['ok', 'not of the head']
        """
        plain = list(map(plain_text, _as_list(texts)))
        return self.label_plain(plain, evidence, None if exams is None else _as_list(exams))

    def label_plain(
        self, texts: Sequence[str], evidence: bool, exams: Sequence[str] | None
    ) -> Batch:
        """As `label_batch`, for texts whose markup is decoded, as those read from files are."""
        if exams is not None and len(exams) != len(texts):
            raise ValueError(f"{len(texts)} texts need as many exams, not {len(exams)}")
        reading = self._reader.read(texts, exams)
        found, said = self._weighed(reading)
        shipped = verdicts(found, said, called_stable(said, reading.mentions, self._weigher))
        spans = None
        if evidence:
            spans = deciding_sentences(reading, found.mention, said, shipped.statement)
        opinion = Opinion(FINDINGS, shipped.states, shipped.present, spans)
        if self._model:
            opinion = self._model.revise(reading.texts, opinion)
        states = dict(zip(self.findings, opinion.states.T, strict=True))
        states = kinds(said, states) | states
        courses = dict(zip(FINDINGS, shipped.course.T, strict=True))
        stated = details(reading, said, states, courses)

        concepts = self._reader.concepts.names
        own = (0, 0), (0, len(self.findings) - len(FINDINGS))
        course = np.pad(shipped.course, own, constant_values=Course.UNSTATED)
        others = other_facts(
            reading, dict(zip(concepts, found.raised.T, strict=True)), said, states
        )
        marked = np.pad(shipped.marked, own)
        shifts = np.array(stated["midline_shift_mm"], float)  # NaN where none is stated
        marked[:, FINDINGS.index("mass_effect")] |= shifts >= _MARKED_SHIFT_MM
        facts = Facts(self.findings, opinion.states, course, marked, others)
        fired = self._priority.apply(facts)
        for text, doubt in self._doubts(reading, found, said, states):
            if fired[text].priority in (Priority.NORMAL, Priority.ROUTINE):
                fired[text] = Rule(Priority.URGENT, f"read this report: {guard.DOUBTS[doubt]}")
        return Batch(
            self.findings,
            reading.statuses,
            opinion.states,
            opinion.present,
            fired,
            opinion.spans,
            priority_evidence=(
                priority_sentences(reading, found, said, concepts, fired) if evidence else None
            ),
            details={key: stated[key] for key in detail_columns(self.findings)},
        )

    def _weighed(self, reading: ReadTexts) -> tuple[DecidingMentions, Statements]:
        """What the rules and the network found, each without what the other takes back."""
        said, mentions, weigher = self._network.statements(reading), reading.mentions, self._weigher
        found = weigher.weigh(mentions, len(reading.texts), dismissed(said, reading, weigher))
        return found, standing(said, mentions, found, weigher)

    def _doubts(
        self,
        reading: ReadTexts,
        found: DecidingMentions,
        said: Statements,
        states: Mapping[str, Index],
    ) -> list[tuple[int, int]]:
        """The texts that the last guard will not let pass, each with its reason."""
        mentions = reading.mentions
        doubt = mentions.doubt.copy()
        doubt[rule("guard: addendum", mentions.acute & found.withdrawn)] = guard.WITHDRAWN
        blood = self._weigher.grade[FINDINGS.index("hemorrhage"), mentions.concept] == NAMED
        recalled = blood & (mentions.assertion == Assertion.PAST)
        doubt[recalled & reading.goes_on[mentions.text]] = guard.PAST
        raised = (mentions.assertion >= Assertion.HEDGED) & ~found.withdrawn
        described = np.zeros(len(reading.texts), np.bool_)
        for key in ("hemorrhage", "herniation", "infarct"):
            finding = FINDINGS.index(key)
            grade = self._weigher.grade[finding, mentions.concept]
            grave = mentions.acute & (grade >= 0)
            if key == "infarct":
                grave &= ~(found.dismissed[:, finding] & reading.in_caveat)
            else:
                grave |= (grade == NAMED) & (mentions.course != Course.OLD)
            lost = found.dismissed[:, finding] | (states[key][mentions.text] == ABSENT)
            doubt[raised & grave & lost] = guard.OVERRULED
            described |= said.per_text(said.grave & said.about(key)) & (states[key] == ABSENT)
        return [
            *((mentions.text[at], doubt[at]) for at in np.flatnonzero(doubt)),
            *((text, guard.GARBLED) for text in np.flatnonzero(reading.garbled).tolist()),
            *((text, guard.DESCRIBED) for text in np.flatnonzero(described).tolist()),
        ]


def _as_list(texts: Texts) -> list[str]:
    """A missing value, such as None or NaN, is an empty text."""
    if isinstance(texts, str):
        return [texts]
    return [text if isinstance(text, str) else "" for text in texts]
