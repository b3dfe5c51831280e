"""Whether two aligned scans show one head, by the anatomy that the network finds in each."""

import numpy as np
from scipy import ndimage

from wetread.core.errors import OtherHeadError
from wetread.core.images import Floats, Fractions, Mask, Window, bounding_window
from wetread.mri.anatomy.classes import INTRACRANIAL_CHANNELS, Structure
from wetread.mri.geometry import resample

_FLUID = (Structure.CSF, Structure.VENTRICLE)
_SYMMETRIC = 0.06  # the spread of a head's asymmetry: 0.01 in a template, over 0.1 in a patient
_TISSUES = (_FLUID, (Structure.WHITE_MATTER,), (Structure.CORTEX,))
# Two scans of one patient reach 0.46 or more, and scans of two patients at most 0.40.
LEAST_LIKENESS = 0.41
LEAST_LIKENESS_OF_GRE = 0.3
"""Fluid can be as bright as brain in GRE and SWI, so the network sees less of it there."""


def _around_brain(head: Fractions) -> Window:
    """As wide to the left as to the right, so that reversing the first axis still mirrors it."""
    inside = head.data[Structure.OUTSIDE] < 0.9
    return bounding_window(inside | inside[::-1], margin=1)


def _shares(head: Fractions, other: Fractions, parts: tuple[int, ...]) -> Floats:
    """Those of both heads, stacked on the first one's grid."""
    return np.stack([head.of(*parts).data, resample(other.of(*parts), head.grid).data])


def _detail(pair: Floats, width: float) -> Floats:
    """Without the broad layout, which all brains share."""
    detail: Floats = pair - ndimage.gaussian_filter(pair, width, axes=(1, 2, 3), mode="constant")
    return detail


def _correlation(pair: Floats) -> float:
    first, second = pair - pair.mean(axis=1, keepdims=True)
    return float(first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-9))


def likeness(head: Fractions, other: Fractions) -> float:
    """Up to 1: how alike the ventricles and sulci are, and how alike the two heads' asymmetries.

    `head` lies on a grid in its standard pose, so reversing the first axis mirrors it.
    """
    window = _around_brain(head)
    head = Fractions(head.data[:, *window], head.grid.cropped(window))
    inside = _shares(head, other, INTRACRANIAL_CHANNELS)
    shared: Mask = ndimage.binary_erosion((inside > 0.5).all(axis=0))
    both_sides = shared & shared[::-1]
    if not both_sides.any():
        return 0.0
    pairs = [_shares(head, other, parts) for parts in _TISSUES]
    fluid = _correlation(_detail(pairs[0], 1.0)[:, shared])
    details = [_detail(pair, 1.5) for pair in pairs]
    asymmetries = np.hstack([(d - d[:, ::-1])[:, both_sides] for d in details])
    if asymmetries[0].std() < _SYMMETRIC:  # as a template is, which has no asymmetry to share
        return round(fluid - 0.1, 3)
    return round((2 * fluid + _correlation(asymmetries)) / 3, 3)


def check_same_head(head: Fractions, other: Fractions, least: float = LEAST_LIKENESS) -> float:
    """Their likeness. Raises OtherHeadError if it is too low for one patient."""
    if (alike := likeness(head, other)) < least:
        raise OtherHeadError(
            "its ventricles and sulci do not match those of the other sequences, so it seems to "
            "be another patient's, or is badly distorted"
        )
    return alike
