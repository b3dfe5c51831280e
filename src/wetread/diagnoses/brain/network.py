"""The chance of a case's findings under each presentation of the whole-brain table.

It is the paper's product of frequencies, with three changes that keep related findings from
being counted twice:

1. A disease is a mixture of presentations.
2. A feature that lies `within` another is weighed only among the cases that have that other:
   a ring adds to "enhances" just what it says beyond it.
3. Findings of one kind go together, so the more of them a case has, the less each counts.

The words of a text have weights of their own. Since its features come from the same words, the
two share the weight that the features alone would have.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wetread.core.features import YES_NO
from wetread.diagnoses.brain.findings import Findings, findings_of
from wetread.diagnoses.brain.wording import shipped_weights
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.table import Floats, ProbabilityTable

OVERLAP = {"yes": 0.08, "no": 0.15}
"""How far findings of one kind repeat each other: n of them count as n / (1 + OVERLAP (n - 1))."""
GIVEN = 1.3
"""The power of a lesion's features if they were measured or entered. The table's frequencies are
cautious, so that without it the first choice is right far more often than its probability says."""
READ = 0.85
"""The power of features that were read from a text, where they are less sure than if measured."""
BESIDE_WORDING = 0.8
"""The further power if the text's words are weighed too."""
SILENCE = 0.6
"""The further power for a finding that a full description leaves out, unless none would."""
_NEVER_LEFT_OUT = 0.9
MISREAD = 0.004
"""The chance that a finding is recorded by mistake, so that no one word settles a case."""
_CERTAINTY = 0.97
CHUNK = 512
"""Cases at a time, so that memory stays small."""


@dataclass(frozen=True)
class LikelihoodPart:
    """A part of the log-likelihood: `weights @ logs`."""

    features: tuple[str, ...]
    state: str | None
    """`yes`, `no`, or None for unsaid. For a feature of more states, its columns are those."""
    weights: Floats
    """Cases by columns."""
    logs: Floats
    """Columns by components."""


class BrainNetwork:
    """With `naive`, it is the paper's: one component a disease, and every finding in full."""

    def __init__(self, table: ProbabilityTable, naive: bool = False) -> None:
        self.table, self.naive = table, naive
        self.weighs_wording = table.weighs_wording and not naive
        self.shares = np.eye(len(table.keys)) if naive else table.shares
        self._diagnoses = self.shares.argmax(axis=1)
        self.binary = tuple(name for name, each in table.features.items() if each.states == YES_NO)
        self.others = tuple(name for name in table.features if name not in self.binary)
        self.column = {name: at for at, name in enumerate(self.binary)}
        features = [table.features[name] for name in self.binary]
        self.parents = np.array([self.column.get(each.within, -1) for each in features], dtype=int)
        self.chances = self._of_components(table.frequencies_of_yes(self.binary))
        """Features by components: how often each is `yes`."""
        nested = (self.parents >= 0)[:, None] & (not naive)
        among = np.minimum(self.chances / self.chances[self.parents], _CERTAINTY)
        self.chances_within = np.where(nested, among, self.chances)
        if not naive:
            self.chances_within += MISREAD * (1 - self.chances_within)
        """The same among the cases that have the feature within which it lies."""
        self._kinds = np.unique([each.kind for each in features], return_inverse=True)[1]

    def _of_components(self, by_presentation: Floats) -> Floats:
        return by_presentation @ self.table.shares if self.naive else by_presentation

    def frequencies(self, feature: str) -> Floats:
        """States by components."""
        return self._of_components(self.table.frequencies(feature).T)

    @cached_property
    def _logs(self) -> dict[str, Floats]:
        mentioned = np.array([self.table.features[name].mentioned for name in self.binary])
        power = np.where(mentioned >= _NEVER_LEFT_OUT, 1, SILENCE)
        return {
            "yes": np.log(self.chances_within),
            "no within": np.log1p(-self.chances_within),
            "no": np.log1p(-self.chances),
            "unsaid": power[:, None] * np.log1p(-mentioned[:, None] * self.chances_within),
            **{name: np.log(self.frequencies(name)) for name in self.others},
        }

    def findings(self, cases: Cases) -> Findings:
        return findings_of(cases, self.table, self.column, self.parents)

    def terms(self, cases: Cases) -> Iterator[LikelihoodPart]:
        found, logs = self.findings(cases), self._logs
        trust = np.ones((len(cases), 1))
        if not self.naive:
            trust[cases.abnormal(self.table)] = GIVEN
        if "imaging" in cases.described and not self.naive:
            trust[cases.described["imaging"] > 0] = READ
        if cases.wording is not None and self.weighs_wording:
            trust[[bool(words) for words in cases.wording]] *= BESIDE_WORDING
        for name in self.others:
            seen = cases.weights_of(self.table, name, blur_age=not self.naive)
            known = (seen < 1).any(axis=1, keepdims=True)
            yield LikelihoodPart((name,), "", trust * seen * known, logs[name])
        if self.naive:
            yield LikelihoodPart(self.binary, "yes", found.yes, logs["yes"])
            yield LikelihoodPart(self.binary, "no", found.no, logs["no"])
            return
        has_parent = self.parents >= 0
        inside = np.where(has_parent, found.yes[:, self.parents] > 0, True)
        ruled_out = has_parent & (found.no[:, self.parents] > 0)
        yes = trust * self._discounted(found.yes, OVERLAP["yes"])
        no = trust * self._discounted(found.no * ~ruled_out, OVERLAP["no"])
        yield LikelihoodPart(self.binary, "yes", yes, logs["yes"])
        yield LikelihoodPart(self.binary, "no", no * inside, logs["no within"])
        yield LikelihoodPart(self.binary, "no", no * ~inside, logs["no"])
        yield LikelihoodPart(self.binary, None, trust * found.unsaid * inside, logs["unsaid"])

    def _discounted(self, sureness: Floats, overlap: float) -> Floats:
        of_kind = np.eye(self._kinds.max(initial=0) + 1)[self._kinds]
        others = np.maximum((sureness @ of_kind)[:, self._kinds] - 1, 0)
        return np.asarray(sureness / (1 + overlap * others))

    def word_logs(self, words: list[str]) -> Floats:
        """Words by components."""
        return shipped_weights().logs_for(words, self.table.keys)[:, self._diagnoses]

    def component_likelihoods(self, cases: Cases) -> Floats:
        """Cases by components, each row to its own scale."""
        total = np.zeros((len(cases), len(self.shares)))
        for start in range(0, len(cases), CHUNK):
            some = slice(start, start + CHUNK)
            for terms in self.terms(cases[some]):
                used = terms.weights.any(axis=0)
                total[some] += terms.weights[:, used] @ terms.logs[used]
        if cases.wording is not None and self.weighs_wording:
            total += [self.word_logs(words).sum(axis=0) for words in cases.wording]
        return np.asarray(np.exp(np.maximum(total - total.max(axis=1, keepdims=True), -600)))
