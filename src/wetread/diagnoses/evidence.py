"""Cases as numbers: for each feature, how well each of its states agrees with what was seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray

from wetread.core.features import LESION, STATES, Features, parse_value
from wetread.diagnoses.table import AGE_CUTS, Floats, ProbabilityTable

UNKNOWN = -1
_FEWEST_IMAGING_FEATURES = 3
# Years over which one age band gives way to the next: 60 and 61 are nearly the same age.
_AGE_BLUR = np.array([1.5, 2.5, 2.5])

Observed = dict[str, Floats]
"""By feature, cases by states. One 1 for a known state; all ones for an unknown feature."""
_Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Cases:
    ages: Floats
    """NaN where unknown."""
    codes: Mapping[str, NDArray[np.intp]]
    """The state's position, or UNKNOWN. A feature that no case gives may be left out."""
    soft: Mapping[str, Floats] = field(default_factory=dict)
    """For a feature in doubt in some case, cases by states; NaN in the other cases."""
    described: Mapping[str, Floats] = field(default_factory=dict)
    """As `Features.described`, for each case."""
    wording: NDArray[np.object_] | None = None
    """As `Features.wording`, for each case. None if no case has any."""

    @classmethod
    def of(cls, table: ProbabilityTable, cases: Sequence[Features]) -> "Cases":
        codes = {name: np.full(len(cases), UNKNOWN) for name in STATES}
        soft: dict[str, Floats] = {}
        described: dict[str, Floats] = {}
        for at, case in enumerate(cases):
            for name, value in case.values.items():
                if name != "age":
                    if name not in codes:
                        codes[name] = np.full(len(cases), UNKNOWN)
                    codes[name][at] = code(table, name, value)
            for name, weights in case.soft.items():
                states = table.states[name]
                if name not in soft:
                    soft[name] = np.full((len(cases), len(states)), np.nan)
                soft[name][at] = [weights.get(state, 0.0) for state in states]
            for part, fullness in case.described.items():
                if part not in described:
                    described[part] = np.zeros(len(cases))
                described[part][at] = fullness
        ages = np.array([case.values["age"] for case in cases], dtype=float)
        wording = np.fromiter((case.wording for case in cases), object, len(cases))
        return cls(ages, codes, soft, described, wording if any(wording) else None)

    def __len__(self) -> int:
        return len(self.ages)

    def __getitem__(self, which: slice | _Mask | NDArray[np.intp]) -> "Cases":
        return Cases(
            self.ages[which],
            {name: own[which] for name, own in self.codes.items()},
            {name: own[which] for name, own in self.soft.items()},
            {part: own[which] for part, own in self.described.items()},
            None if self.wording is None else self.wording[which],
        )

    def has(self, table: ProbabilityTable, name: str, state: str) -> _Mask:
        if name not in self.codes or state not in table.states[name]:
            return np.zeros(len(self), np.bool_)
        return np.asarray(self.codes[name] == table.states[name].index(state))

    def abnormal(self, table: ProbabilityTable) -> _Mask:
        """By case: some imaging feature shows a lesion."""
        found = np.zeros(len(self), np.bool_)
        for name, codes in self.codes.items():
            feature = table.declared[name]
            if feature.is_lesion:
                found |= (codes != UNKNOWN) & ~self.has(table, name, feature.clear)
        return found

    def doubts(self, table: ProbabilityTable) -> dict[str, _Mask]:
        """Each reason to distrust a ranking, and the cases in which it holds."""
        known = np.zeros(len(self), int)
        for name, codes in self.codes.items():
            if table.declared[name].part == "imaging" and (
                name in table.features or name in STATES
            ):
                known += codes != UNKNOWN
        called_normal = self.has(table, LESION, "no") & (LESION in table.features)
        one_sided = self.has(table, "bilateral", "no")
        return {
            "too little is known to rank": (known < _FEWEST_IMAGING_FEATURES) & ~called_normal,
            "symmetric but not bilateral": self.has(table, "symmetric", "yes") & one_sided,
        }

    def weights_of(self, table: ProbabilityTable, name: str, blur_age: bool = False) -> Floats:
        """Cases by states. Soft weights are likelihoods, as in Pearl's virtual evidence."""
        if name == "age":
            ages = self.ages[:, None]
            if blur_age:
                past = 1 / (1 + np.exp((np.array(AGE_CUTS) - 0.5 - ages) / _AGE_BLUR))
            else:
                past = (ages >= AGE_CUTS).astype(float)
            return np.where(np.isnan(ages), 1.0, -np.diff(past, prepend=1, append=0))
        codes = self.codes.get(name, np.full(len(self), UNKNOWN))
        weights = code_weights(codes, len(table.states[name]))
        if name in self.soft:
            return np.where(np.isnan(self.soft[name]), weights, self.soft[name])
        return weights

    def weights(self, table: ProbabilityTable, blur_age: bool = False) -> Observed:
        return {name: self.weights_of(table, name, blur_age) for name in ("age", *table.features)}


def code(table: ProbabilityTable, feature: str, typed: object) -> int:
    states = table.states.get(feature, ())
    state = typed if typed in states else parse_value(feature, typed, table.states)
    return UNKNOWN if state is None else states.index(str(state))


def code_weights(codes: NDArray[np.intp], states: int) -> Floats:
    return _weights_by_code(states)[codes]


@cache
def _weights_by_code(states: int) -> Floats:
    return np.vstack([np.eye(states), np.ones(states)])
