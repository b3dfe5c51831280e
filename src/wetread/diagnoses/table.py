"""The probability table: for each diagnosis, how often each feature takes each state."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import mul
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wetread.core.differential import Prior, TableProvenance
from wetread.core.errors import InputError
from wetread.core.features import Feature, as_key
from wetread.diagnoses.declarations import declarations

Floats = NDArray[np.float64]
Scope = Literal["brain", "deep_gray"]
FORMAT = 3
STAGES = ("_acute", "_subacute", "_chronic")

AGE_CUTS = (18, 41, 61)
"""Where each age band but the first begins."""
PREVALENCE_WEIGHTS = {"common": 10.0, "moderately_rare": 3.0, "rare": 1.0}
SMALLEST = 0.0001
"""No state is ever impossible: patients are atypical, and features are misread."""


def normalised(rows: Floats) -> Floats:
    scaled: Floats = rows / rows.sum(axis=-1, keepdims=True)
    return scaled


def without_stage(key: str) -> str:
    return key.rpartition("_")[0] if key.endswith(STAGES) else key


@dataclass(frozen=True)
class Presentation:
    """One way in which a disease shows itself."""

    name: str
    share: float
    frequencies: Mapping[str, tuple[float, ...]]
    """By feature, in the order of its states."""


def sides_agree(frequencies: Mapping[str, tuple[float, ...]]) -> bool:
    """What is symmetric is bilateral too, so it cannot be the commoner."""
    if "symmetric" not in frequencies or "bilateral" not in frequencies:
        return True
    return frequencies["symmetric"][0] <= frequencies["bilateral"][0]


@dataclass(frozen=True)
class Diagnosis:
    key: str
    name: str
    prevalence: str
    time_critical: str
    distinguishing: str
    confirmation: str
    origin: str
    sources: tuple[str, ...]
    presentations: tuple[Presentation, ...]
    other_names: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.other_names

    def overall(self, feature: str) -> list[float]:
        """The frequency of each state, over all presentations."""
        by_state = zip(*(each.frequencies[feature] for each in self.presentations), strict=True)
        shares = [each.share for each in self.presentations]
        return [sum(map(mul, shares, frequencies)) for frequencies in by_state]


@dataclass(frozen=True, eq=False)
class ProbabilityTable:
    """Built, and checked, by `table_rows.from_rows`."""

    name: str
    features: Mapping[str, Feature]
    """Those that it weighs."""
    diagnoses: tuple[Diagnosis, ...]
    scope: Scope = "deep_gray"
    format: int = FORMAT

    @property
    def default_prior(self) -> Prior:
        """The paper's within its scope. Among all diseases of the brain, most are very rare."""
        return "prevalence" if self.scope == "brain" else "equal"

    @property
    def weighs_wording(self) -> bool:
        """Tables that were saved before there were weights of words rank as they did."""
        return self.scope == "brain" and self.format >= 3

    @cached_property
    def diseases(self) -> tuple[list[int], ...]:
        """The positions of each disease's stages. The paper counts each stage as a disease."""
        stages: dict[str, list[int]] = {}
        for at, key in enumerate(self.keys):
            stages.setdefault(without_stage(key) if self.scope == "brain" else key, []).append(at)
        return tuple(stages.values())

    def stages_of(self, at: int) -> list[int]:
        return next(stages for stages in self.diseases if at in stages)

    @cached_property
    def by_disease(self) -> "ProbabilityTable":
        """The keys and names by which rankings are scored, where stages count as one."""
        diseases = []
        for stages in ([self.diagnoses[at] for at in each] for each in self.diseases):
            first, key = stages[0], without_stage(stages[0].key)
            if len(stages) > 1:
                names = tuple(name for each in stages for name in (each.key, *each.names))
                name = key.replace("_", " ").capitalize()
                first = replace(first, key=key, name=name, other_names=names)
            diseases.append(first)
        return replace(self, diagnoses=tuple(diseases))

    @cached_property
    def declared(self) -> Mapping[str, Feature]:
        """All that a case may give. One that the table lacks tells it nothing."""
        return {**declarations(), **self.features}

    @cached_property
    def states(self) -> Mapping[str, tuple[str, ...]]:
        return {name: feature.states for name, feature in self.declared.items()}

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(diagnosis.key for diagnosis in self.diagnoses)

    @cached_property
    def presentations(self) -> tuple[Presentation, ...]:
        return tuple(each for diagnosis in self.diagnoses for each in diagnosis.presentations)

    @cached_property
    def shares(self) -> Floats:
        """Presentations by diagnoses; each column sums to 1."""
        counts = [len(diagnosis.presentations) for diagnosis in self.diagnoses]
        belongs = np.repeat(np.eye(len(counts)), counts, axis=0)
        return np.asarray(belongs * [[each.share] for each in self.presentations])

    def frequencies(self, feature: str) -> Floats:
        """Presentations by states."""
        return np.array([each.frequencies[feature] for each in self.presentations])

    def frequencies_of_yes(self, features: tuple[str, ...]) -> Floats:
        """Features by presentations."""
        rows = [[each.frequencies[name][0] for name in features] for each in self.presentations]
        return np.array(rows).T

    def overall(self, feature: str) -> Floats:
        """Diagnoses by states, over all presentations: the form of the paper's Table E2."""
        return self.shares.T @ self.frequencies(feature)

    def priors(self, prior: Prior) -> Floats:
        if prior not in ("equal", "prevalence"):
            raise InputError("The prior must be equal or prevalence.")
        weights = np.array(
            [1.0 if prior == "equal" else PREVALENCE_WEIGHTS[d.prevalence] for d in self.diagnoses]
        )
        return np.asarray(weights / weights.sum())

    @cached_property
    def _positions(self) -> dict[str, int]:
        first_stages = {
            without_stage(self.keys[own[0]]): own[0] for own in self.diseases if own[1:]
        }
        names = {
            as_key(name): at
            for at, diagnosis in enumerate(self.diagnoses)
            for name in diagnosis.names
        }
        return first_stages | names | {key: at for at, key in enumerate(self.keys)}

    def accepted(self, typed: str) -> list[int]:
        """The positions that a known diagnosis accepts: several keys, or every stage of one."""
        names = [typed] if as_key(typed) in self._positions else typed.split() or [typed]
        found = []
        for name in names:
            stages = [as_key(name) + stage for stage in STAGES]
            own = [self._positions[key] for key in stages if key in self._positions]
            found += own if own and as_key(name) not in self.keys else [self.position(name)]
        return found

    def position(self, typed: str) -> int:
        """Of a diagnosis, by its key or its display name."""
        if as_key(typed) not in self._positions:
            raise InputError(
                "the table has no such diagnosis. Use a key that `wetread table` lists, "
                "or add the diagnosis to your own table."
            )
        return self._positions[as_key(typed)]

    @cached_property
    def provenance(self) -> TableProvenance:
        """The digest covers what decides a ranking, whichever file format held it."""
        states = {name: feature.states for name, feature in self.features.items()}
        digest = hashlib.sha256(repr((self.keys, states)).encode())
        for array in (self.priors("prevalence"), self.shares, *map(self.frequencies, states)):
            digest.update(array.astype("<f4").tobytes())
        parts = (part for diagnosis in self.diagnoses for part in diagnosis.origin.split("; "))
        origins = dict.fromkeys(part or "origin not stated" for part in parts)
        return TableProvenance(self.name, "; ".join(origins), digest.hexdigest())
