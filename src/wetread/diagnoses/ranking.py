"""From likelihoods to the probabilities that are shown, for one case or many."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wetread.core.differential import NORMAL, Prior
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.table import Floats, ProbabilityTable, normalised

_URGENT_FROM, _URGENT_IN_TOP_THREE_FROM = 0.1, 0.04
_MOST_URGENT = 3


class Likelihoods(Protocol):
    """A mixture of components, by which a table turns findings into likelihoods."""

    @property
    def table(self) -> ProbabilityTable: ...

    @property
    def shares(self) -> Floats:
        """Components by diagnoses."""

    def component_likelihoods(self, cases: Cases) -> Floats:
        """Cases by components."""


@dataclass(frozen=True, eq=False)
class Ranked:
    table: ProbabilityTable
    prior: Prior
    components: Floats
    """Cases by components: their likelihoods."""
    likelihoods: Floats
    """Cases by diagnoses."""
    abnormal: NDArray[np.bool_]
    """By case: a lesion was found or entered."""

    def under(self, prior: Prior) -> Floats:
        """Cases by diagnoses, with each stage apart."""
        joint = self.likelihoods * self.table.priors(prior)
        # Tables of 0.2.0 rank as they did.
        if NORMAL in self.table.keys and self.table.format > 1:
            normal = self.table.position(NORMAL)
            half_the_best = np.delete(joint, normal, axis=1).max(axis=1) / 2
            capped = np.minimum(joint[:, normal], half_the_best)
            joint[:, normal] = np.where(self.abnormal, capped, joint[:, normal])
        return normalised(joint)

    @cached_property
    def probabilities(self) -> Floats:
        return self.under(self.prior)

    @cached_property
    def shown(self) -> Floats:
        """The same with each disease's whole probability at its likeliest stage."""
        shown = self.probabilities.copy()
        for stages in (each for each in self.table.diseases if len(each) > 1):
            own = shown[:, stages]
            shown[:, stages] = np.eye(len(stages))[own.argmax(axis=1)] * own.sum(axis=1)[:, None]
        return shown

    @cached_property
    def time_critical(self) -> NDArray[np.bool_]:
        """Cases by diagnoses: the few that cannot wait and are likely enough for a warning."""
        shown, keys = self.shown, np.array(self.table.keys)
        third = np.sort(shown, axis=1)[:, -3:][:, :1]
        likely = (shown >= _URGENT_FROM) | (shown >= np.maximum(third, _URGENT_IN_TOP_THREE_FROM))
        # Behind a leading normal, a few percent only restate that sequences are missing.
        normal_leads = (keys == NORMAL)[shown.argmax(axis=1)]
        likely[normal_leads] = shown[normal_leads] >= _URGENT_FROM
        urgent = likely & [bool(each.time_critical) for each in self.table.diagnoses]
        for case in np.flatnonzero(urgent.sum(axis=1) > _MOST_URGENT):
            own = np.flatnonzero(urgent[case])
            urgent[case, own[np.argsort(-shown[case, own])[_MOST_URGENT:]]] = False
        return np.asarray(urgent)


def rank(network: Likelihoods, cases: Cases, prior: Prior | None = None) -> Ranked:
    """Without a prior, the table's own default is taken."""
    table, components = network.table, network.component_likelihoods(cases)
    likelihoods = components @ network.shares
    return Ranked(
        table, prior or table.default_prior, components, likelihoods, cases.abnormal(table)
    )
