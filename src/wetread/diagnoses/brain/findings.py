"""What cases say of each yes-or-no feature, with all that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wetread.core.anatomy import NUCLEI
from wetread.core.features import LESION, PAPERS
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.table import Floats, ProbabilityTable

_DEEPEST = 4
_YES_OVER_NO = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Findings:
    """Cases by features, from 0 to 1: how sure it is to be there, not to be, or to be left out."""

    yes: Floats
    no: Floats
    unsaid: Floats


def findings_of(
    cases: Cases, table: ProbabilityTable, column: Mapping[str, int], parents: NDArray[np.intp]
) -> Findings:
    """`parents` gives the column of the feature within which each lies, or -1."""
    features = [table.features[name] for name in column]
    lean = np.zeros((len(cases), len(column)))  # from -1 for a sure no to 1 for a sure yes
    for name in cases.codes.keys() & column.keys():
        lean[:, column[name]] = cases.weights_of(table, name) @ _YES_OVER_NO
    nuclei_clear = np.all([cases.has(table, nucleus, "no") for nucleus in NUCLEI], axis=0)
    for at, feature in enumerate(features):
        if feature.stand_in:
            own = _from_the_nuclei(cases, table, feature.stand_in)
            # That the nuclei are clear says nothing of a lesion elsewhere.
            own[nuclei_clear & (own < 0)] = 0
            lean[:, at] = np.where(lean[:, at] == 0, own, lean[:, at])

    yes, no = np.maximum(lean, 0), np.maximum(-lean, 0)
    for at in np.flatnonzero(yes.any(axis=0)).tolist():
        child = at
        for _ in range(_DEEPEST):
            if (parent := parents[child]) < 0:
                break
            yes[:, parent] = np.maximum(yes[:, parent], yes[:, at])
            child = parent
    for at, feature in enumerate(features):
        if feature.only_its_parts and (parents == at).any():
            no[:, at] = np.maximum(no[:, at], no[:, parents == at].min(axis=1))
        if feature.name == LESION:
            no[nuclei_clear & (lean[:, at] == 0), at] = 1
    no[yes > 0] = 0

    unsaid = np.zeros_like(yes)
    for part, fullness in cases.described.items():
        unsaid[:, [each.part == part for each in features]] = fullness[:, None]
    unsaid[(yes > 0) | (no > 0)] = 0
    return Findings(yes, no, unsaid)


def _from_the_nuclei(cases: Cases, table: ProbabilityTable, stand_in: str) -> Floats:
    """The lean that one of the paper's features gives, named as `t1=increased` or `enhancement`."""
    name, _, state = stand_in.partition("=")
    feature = PAPERS[name]
    counts = [each == state if state else each != feature.clear for each in feature.states]
    seen = cases.weights_of(table, name)
    known = (seen < 1).any(axis=1)
    return np.where(known, seen @ np.where(counts, 1, -1), 0.0)
