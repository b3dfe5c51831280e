"""Two diagnoses side by side: what this case's findings say, and what would tell them apart."""

from dataclasses import dataclass
from functools import lru_cache

from wetread.core.differential import Assessment, Candidate, FindingWeight
from wetread.core.features import YES_NO
from wetread.diagnoses.table import ProbabilityTable
from wetread.workflows.differential.rank import compare

_MOST_CONTRASTS = 6


@dataclass(frozen=True)
class Contrast:
    """How often a feature takes one state, in the first diagnosis and in the second."""

    feature: str
    state: str
    first: float
    second: float


@dataclass(frozen=True)
class SideBySide:
    first: Candidate
    second: Candidate
    evidence: tuple[FindingWeight, ...]
    """Above 1, a finding favours the first."""
    contrasts: tuple[Contrast, ...]
    named_twice: bool
    """One diagnosis was named for both sides, so the second is the likeliest other."""


@lru_cache(maxsize=64)  # most clicks leave the two leaders as they were
def _contrasts(table: ProbabilityTable, *pair: int) -> list[Contrast]:
    """The features in which the two differ most."""
    contrasts = []
    for name, feature in table.features.items():
        first, second = (table.diagnoses[at].overall(name) for at in pair)
        by_state = [
            Contrast(name, *each) for each in zip(feature.states, first, second, strict=True)
        ]
        # Of yes and no, which differ alike, yes reads better.
        contrasts.append(by_state[0] if feature.states == YES_NO else max(by_state, key=_gap))
    return sorted(contrasts, key=_gap, reverse=True)[:_MOST_CONTRASTS]


def _gap(contrast: Contrast) -> float:
    return abs(contrast.first - contrast.second)


def comparison(
    table: ProbabilityTable, assessment: Assessment, first: str = "", second: str = ""
) -> SideBySide:
    """A diagnosis that is not named is the likeliest of the others."""

    def entry(name: str) -> Candidate | None:
        key = table.keys[table.position(name)] if name else ""
        return next((each for each in assessment.ranking if each.covers(key)), None)

    named = [entry(first), entry(second)]
    named_twice = named[0] is not None and named[0] is named[1]
    if named_twice:
        named[1] = None
    leaders = (each for each in assessment.ranking if each not in named)
    one, other = (each or next(leaders) for each in named)
    keys = [one.diagnosis, other.diagnosis]
    contrasts = _contrasts(table, *map(table.position, keys))
    return SideBySide(
        one,
        other,
        compare(assessment.features, *keys, table=table),
        tuple(contrasts),
        named_twice,
    )
