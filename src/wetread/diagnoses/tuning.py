"""Appendix E9: a weighted average of the table and the frequencies in a site's own cases."""

from dataclasses import replace
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from wetread.core.features import SIDES
from wetread.diagnoses.brain.network import BrainNetwork
from wetread.diagnoses.evidence import Cases, Observed
from wetread.diagnoses.networks import network_for
from wetread.diagnoses.table import SMALLEST, Diagnosis, Floats, ProbabilityTable, normalised

STRENGTH = 10.0
"""By default the table counts for as much as this many cases of each diagnosis."""
_TUNED = "; tuned on a site's own cases"


def tune(
    table: ProbabilityTable, cases: Cases, truth: NDArray[np.intp], weight: float | None = None
) -> ProbabilityTable:
    """`weight` is the cases' share of the average. Without it, it grows with their number."""
    diagnoses = list(table.diagnoses)
    for at in np.unique(truth).tolist():
        own = cases[truth == at]
        strength = STRENGTH if weight is None else len(own) * (1 - weight) / weight
        diagnoses[at] = _tuned(table, at, own, strength)
    return replace(table, diagnoses=tuple(diagnoses))


def _tuned(table: ProbabilityTable, at: int, cases: Cases, strength: float) -> Diagnosis:
    """Each case counts towards the presentations in proportion to how well they explain it."""
    rows = np.flatnonzero(table.shares[:, at])
    shares, weights = table.shares[rows, at], _counted(table, cases)
    fit = network_for(table).component_likelihoods(cases)[:, rows]
    belongs = normalised(fit * shares)

    diagnosis, frequencies = table.diagnoses[at], dict[str, Floats]()
    for feature in table.features:
        seen = weights[feature]
        known = abs(seen.sum(axis=1) - 1) < 1e-5
        listed = [each.frequencies[feature] for each in diagnosis.presentations]
        before = strength * shares[:, None] * listed
        frequencies[feature] = _possible(before + belongs[known].T @ seen[known])
    # The two may have been known in different cases.
    if frequencies.keys() >= set(SIDES):
        both, alike = frequencies["bilateral"], frequencies["symmetric"]
        frequencies["symmetric"] = np.where(alike[:, :1] > both[:, :1], both, alike)

    new_shares = _possible(strength * shares + belongs.sum(axis=0))
    presentations = tuple(
        replace(
            presentation,
            share=float(new_shares[row]),
            frequencies=MappingProxyType(
                {f: tuple(new[row].tolist()) for f, new in frequencies.items()}
            ),
        )
        for row, presentation in enumerate(diagnosis.presentations)
    )
    origin = f"{diagnosis.origin.removesuffix(_TUNED)}{_TUNED}"
    return replace(diagnosis, presentations=presentations, origin=origin)


def _counted(table: ProbabilityTable, cases: Cases) -> Observed:
    """In the whole brain, what follows from a finding counts too, and so does a text's silence.

    Else a feature that texts mention only when it is there would be tuned towards always.
    """
    weights, network = cases.weights(table), network_for(table)
    if isinstance(network, BrainNetwork):
        found = network.findings(cases)
        is_known = found.yes + found.no + found.unsaid > 0
        counts = np.where(is_known[..., None], np.dstack([found.yes > 0, found.yes == 0]), 1.0)
        weights |= {name: counts[:, at] for name, at in network.column.items()}
    return weights


def _possible(counts: Floats) -> Floats:
    """Shares, none so small that the table would be refused when it is read again."""
    return normalised(np.maximum(normalised(counts), 2 * SMALLEST))
