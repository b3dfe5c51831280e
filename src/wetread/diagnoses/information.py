"""The arithmetic of an explanation, for either table."""

import numpy as np
from numpy.typing import NDArray

from wetread.diagnoses.table import Floats

_ORDERS = 40


def orders_of_learning(findings: int) -> NDArray[np.intp]:
    """Orders by findings: the turn at which each is learned. Every order has its reverse."""
    in_turn = np.tile(np.arange(findings), (_ORDERS // 2, 1))
    orders = np.random.default_rng(0).permuted(in_turn, axis=1)
    return np.vstack([orders, findings - 1 - orders])


def mean_effects(joint: Floats, turns: NDArray[np.intp], target: list[int]) -> Floats:
    """How far each finding moves the log odds of the target's diagnoses.

    Findings overlap: one left out may be missed little, because the others imply it. So each is
    given its mean effect over orders of learning them (its Shapley value), and the effects add
    up to the whole change. `joint` is orders by findings learned so far by diagnoses.
    """
    own, rivals = joint[..., target].sum(axis=-1), np.delete(joint, target, axis=-1).sum(axis=-1)
    steps = np.diff(np.log(own) - np.log(rivals))
    return np.asarray(np.take_along_axis(steps, turns, axis=1).mean(axis=0))


def mutual_information(joint: Floats) -> Floats:
    """In bits, between the last two axes of a joint distribution, or of each of a stack."""
    independent = joint.sum(axis=-1, keepdims=True) * joint.sum(axis=-2, keepdims=True)
    possible = (joint > 0) & (independent > 0)
    ratios = np.divide(joint, independent, out=np.ones_like(joint), where=possible)
    return np.asarray((joint * np.log2(ratios)).sum(axis=(-2, -1)))
