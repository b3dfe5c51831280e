"""A model that was trained on a user's own labels."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import add

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from wetread.core.reports import FINDINGS
from wetread.reports.evidence import Weigher
from wetread.reports.layout.bits import Index
from wetread.reports.layout.words import as_rule
from wetread.reports.opinion import Opinion, Spans, deciding_sentences
from wetread.reports.reading.assertion import Assertion
from wetread.reports.reading.reader import Reader
from wetread.reports.states import ABSENT, PRESENT, UNCERTAIN, Floats
from wetread.reports.training.classifiers import SCORERS, Arrays
from wetread.reports.training.ngrams import Counts, Keys

Terms = Mapping[str, Sequence[str]]
"""A user's own findings, each with the phrases that name it."""
_PRESENT_IF = np.array([0.03, 0.02, 0.15, 0.15, 0.9])
"""Where a user's own finding starts from, by the assertion of its name."""
_NOT_AFFIRMED = re.compile(
    r"""\b(?:no|not|without|negative|neither)\b(?:[^.;\n]|\n(?-i:[a-z]))*+
    | \b(?:history|indication)\s*:.*?(?=\n|\.\s|$)
    | ^[^.:\n]{0,40}:\s*(?:none|no|absent)\b""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|$)", re.MULTILINE)


def _counts(texts: Sequence[str], adapted: bool) -> Counts:
    """The adapted model sees only what is affirmed, so it learns a new word from few labels."""
    return Counts.of([_NOT_AFFIRMED.sub(".", text) for text in texts] if adapted else texts)


@dataclass(frozen=True)
class Encoded:
    """Texts as models see them: their n-grams, and the rules' opinion by text and finding."""

    findings: tuple[str, ...]
    ngrams: Mapping[bool, Counts]
    """By whether they are for the adapted model."""
    prior: Floats
    states: Index

    @classmethod
    def of(cls, texts: Sequence[str], opinion: Opinion, methods: Iterable[str]) -> "Encoded":
        ngrams = {adapted: _counts(texts, adapted) for adapted in {m == "adapted" for m in methods}}
        return cls(opinion.findings, ngrams, opinion.present, opinion.states)

    def counts(self, method: str) -> Counts:
        return self.ngrams[method == "adapted"]

    def take(self, rows: Index) -> "Encoded":
        ngrams = {kind: Counts(each.matrix[rows], each.keys) for kind, each in self.ngrams.items()}
        return Encoded(self.findings, ngrams, self.prior[rows], self.states[rows])

    def inputs(
        self, method: str, counts: sparse.csr_array, key: str
    ) -> tuple[sparse.csr_array, Floats]:
        """A method's features for one finding, and the log odds that it starts from."""
        if method != "adapted":
            return counts, np.zeros(counts.shape[0])
        at = self.findings.index(key)
        said = sparse.csr_array(np.eye(3)[self.states[:, at]])
        features = sparse.hstack([counts.sign(), said], format="csr")
        return features, logit(self.prior[:, at].clip(1e-4, 1 - 1e-4))


@dataclass(frozen=True)
class LocalModel:
    method: str
    keys: Keys
    classifiers: Mapping[str, Arrays]
    """By finding. Each also holds its `calibration` (slope, intercept) and `threshold`."""
    terms: Terms

    @property
    def findings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*FINDINGS, *self.terms]))

    def predict(self, encoded: Encoded) -> tuple[Floats, Index]:
        """Probabilities and states. A finding that was not trained keeps the rules' opinion."""
        present, states = encoded.prior.copy(), encoded.states.copy()
        counts = encoded.counts(self.method).over(self.keys)
        for key, classifier in self.classifiers.items():
            at = encoded.findings.index(key)
            features, offset = encoded.inputs(self.method, counts, key)
            slope, intercept = classifier["calibration"]
            scores = offset + SCORERS[self.method](classifier, features)
            present[:, at] = expit(slope * scores + intercept)
            states[:, at] = np.where(states[:, at] == UNCERTAIN, UNCERTAIN, ABSENT)
            states[present[:, at] >= classifier["threshold"], at] = PRESENT
        return present, states

    def revise(self, texts: Sequence[str], shipped: Opinion) -> Opinion:
        rules = with_own_findings(shipped, texts, self.terms)
        present, states = self.predict(Encoded.of(texts, rules, [self.method]))
        spans = rules.spans
        if spans is not None:
            unexplained = (states == PRESENT) & (rules.states != PRESENT)
            for text in np.flatnonzero(unexplained.any(axis=1)).tolist():
                for at, span in enumerate(self._strongest(texts[text], rules.findings)):
                    spans[text][at] = span if unexplained[text, at] else spans[text][at]
        return Opinion(rules.findings, states, present, spans)

    def _strongest(self, text: str, findings: tuple[str, ...]) -> Spans:
        """For each finding, the sentence that the n-grams score highest."""
        found = list(_SENTENCE.finditer(text))
        if not found:
            return []
        even = np.full((len(found), len(findings)), 0.5)
        blank = Opinion(findings, np.zeros(even.shape, np.int8), even, None)
        present, _ = self.predict(Encoded.of([each[0] for each in found], blank, [self.method]))
        return [found[best].span() for best in present.argmax(axis=0)]


def with_own_findings(shipped: Opinion, texts: Sequence[str], terms: Terms) -> Opinion:
    """Adds what the rules of negation and hedging make of each own finding's names."""
    if not terms:
        return shipped
    reader, weigher = _own_reader(tuple(", ".join(map(_phrase, some)) for some in terms.values()))
    reading = reader.read(texts)
    found = weigher.weigh(reading.mentions, len(texts))
    named = [found.assertion == Assertion.ASSERTED, found.assertion == Assertion.HEDGED]
    # An own finding replaces a shipped one of its name: its classifier was trained on these words.
    findings = tuple(dict.fromkeys([*shipped.findings, *terms]))
    column = {key: at for at, key in enumerate([*shipped.findings, *terms])}
    chosen = [column[key] for key in findings]
    states = np.hstack([shipped.states, np.select(named, [PRESENT, UNCERTAIN], ABSENT)])
    present = np.hstack([shipped.present, _PRESENT_IF[found.assertion]])
    spans = shipped.spans
    if spans is not None:
        both = map(add, spans, deciding_sentences(reading, found.mention))
        spans = [[row[at] for at in chosen] for row in both]
    return Opinion(findings, states[:, chosen], present[:, chosen], spans)


@lru_cache(4)
def _own_reader(phrases: tuple[str, ...]) -> tuple[Reader, Weigher]:
    """A reader of their own, so that these phrases take nothing from the shipped findings."""
    terms = {f"own_{at}": {"words": words} for at, words in enumerate(phrases)}
    reader = Reader(terms)
    return reader, Weigher(reader.concepts, {name: {"named": name} for name in terms})


def _phrase(term: str) -> str:
    """As it was typed, and with spaces for its punctuation: "post-traumatic", "post traumatic"."""
    spaced = re.sub(r"(?:[^\w\u0300-\u036f]|_)+", " ", term)
    return f"{as_rule(term)}, {as_rule(spaced)}"
