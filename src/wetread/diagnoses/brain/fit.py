"""Whether any of the first three diagnoses fits a case at all."""

import numpy as np
from numpy.typing import NDArray

from wetread.core.features import LESION
from wetread.diagnoses.brain.network import CHUNK, BrainNetwork
from wetread.diagnoses.brain.wording import shipped_weights
from wetread.diagnoses.evidence import Cases
from wetread.diagnoses.ranking import Ranked
from wetread.diagnoses.table import Floats

_EXPECTED = 0.15
_LEAST_EXPLAINED = 0.5


def fit_poorly(network: BrainNetwork, cases: Cases, ranked: Ranked) -> NDArray[np.bool_]:
    """By case: no leader explains its findings, or its words are those of another disease."""
    outside = [bool(kind) for kind in outside_kinds(network, cases, ranked)]
    return np.asarray(unexplained(network, cases, ranked) | outside)


def unexplained(network: BrainNetwork, cases: Cases, ranked: Ranked) -> NDArray[np.bool_]:
    """By case: none of the leaders would lead one to expect its findings."""
    leaders = _leaders(ranked)
    parts = (slice(start, start + CHUNK) for start in range(0, len(cases), CHUNK))
    shares = [
        _explained_shares(network, cases[some], ranked.components[some], leaders[some])
        for some in parts
    ]
    return np.asarray(np.vstack(shares).max(axis=1) < _LEAST_EXPLAINED)


def outside_kinds(network: BrainNetwork, cases: Cases, ranked: Ranked) -> list[str]:
    """By case, the kind of disease outside the table that its words speak of, if any."""
    if cases.wording is None or not network.table.weighs_wording:
        return [""] * len(cases)
    leaders = np.array(network.table.keys)[_leaders(ranked)].tolist()
    return list(map(shipped_weights().outside, cases.wording, leaders))


def _leaders(ranked: Ranked) -> NDArray[np.intp]:
    count = min(3, len(ranked.table.diseases))
    return np.argpartition(-ranked.shown, count - 1, axis=1)[:, :count]


def _explained_shares(
    network: BrainNetwork, cases: Cases, components: Floats, leaders: NDArray[np.intp]
) -> Floats:
    """Cases by leaders: how much of what is unusual in the images each would lead one to expect."""
    seen = network.findings(cases).yes > 0
    columns = [
        at
        for at in np.flatnonzero(seen.any(axis=0)).tolist()
        if (each := network.table.features[network.binary[at]]).part == "imaging"
        and not each.second_disease
        and each.name != LESION
    ]
    chances, within = network.chances[columns], network.chances_within[columns]
    # Squared, so that one striking finding outweighs many that most lesions show.
    surprise = seen[:, columns] * np.log(np.median(within, axis=1)) ** 2
    left_over = surprise @ ((chances < _EXPECTED) & (within < 2 * _EXPECTED))
    presentations = (components[:, None] * network.shares.T[leaders]).argmax(axis=2)
    total = np.maximum(surprise.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    return np.asarray(1 - np.take_along_axis(left_over, presentations, axis=1) / total)
