"""How far the rules are believed: a three-way regression on the deciding mention and its company.

`python -m corpus.fit` fits its weights.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from wetread.reports.evidence import GRADES, DecidingMentions, Weigher
from wetread.reports.reading.assertion import Assertion
from wetread.reports.states import Floats

FORMAT = 1


def shipped_weights() -> dict[str, list[float]]:
    stored = json.loads(files("wetread.reports").joinpath("weights.json").read_text("utf-8"))
    return dict(stored["weights"])


class Regression:
    """Each weight has a name, and a log odds against absent for uncertain and for present."""

    def __init__(
        self, weigher: Weigher, concepts: Sequence[str], weights: Mapping[str, Sequence[float]]
    ) -> None:
        self.weigher, self.concepts = weigher, concepts
        shape = weigher.grade.shape
        self._main = np.zeros((*shape, len(Assertion), 2, 2))
        for finding, concept in [
            *np.argwhere(weigher.grade >= 0),
            *((f, 0) for f in range(shape[0])),
        ]:
            for assertion, denied in np.ndindex(len(Assertion), 2):
                names = self.names(finding, concept, assertion, bool(denied))
                found = [weights[name] for name in names if name in weights]
                self._main[finding, concept, assertion, denied] = np.sum(found, axis=0)
        self._company = np.array(
            [
                [weights.get(f"with {finding} {concept}", (0, 0)) for finding in weigher.findings]
                for concept in concepts
            ]
        )

    def names(self, finding: int, concept: int, assertion: int, denied: bool) -> Iterator[str]:
        """Of the weights that a deciding mention draws on."""
        key, said = self.weigher.findings[finding], Assertion(assertion).name.lower()
        yield from ("bias", f"finding {key}")
        if concept:
            grade = GRADES[self.weigher.grade[finding, concept]]
            yield from (f"grade {grade} {said}", f"mention {key} {self.concepts[concept]} {said}")
            if denied and assertion > Assertion.DENIED and grade != "named":
                yield f"denied {grade}"

    def open_to_company(self, evidence: DecidingMentions) -> NDArray[np.bool_]:
        """Other concepts count only where the finding is not raised by name."""
        grade = self.weigher.grade[np.arange(evidence.concept.shape[1]), evidence.concept]
        return np.asarray((grade != 0) | (evidence.assertion < Assertion.HEDGED))

    def log_odds(self, evidence: DecidingMentions) -> Floats:
        """Of uncertain and of present against absent, by text and finding."""
        findings = np.arange(evidence.concept.shape[1])
        denied = evidence.contradicted.astype(np.int8)
        scores = self._main[findings, evidence.concept, evidence.assertion, denied]
        # Sum the weights of the raised concepts. A matrix product would keep all cores spinning.
        text, concept = np.nonzero(evidence.raised)
        columns = self._company.reshape(len(self._company), -1).T
        sums = [np.bincount(text, column.take(concept), len(scores)) for column in columns]
        company = np.stack(sums, axis=1).reshape(scores.shape)
        scores += np.where(self.open_to_company(evidence)[..., None], company, 0)
        # Company alone makes no finding: there would be no sentence to show for it.
        silent = evidence.assertion <= Assertion.DENIED
        scores[silent] = np.minimum(scores[silent], -1)
        return np.asarray(scores)
