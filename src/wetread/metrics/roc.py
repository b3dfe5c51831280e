"""Nonparametric ROC analysis of ordinal scores, and DeLong's test.

Scores are small whole numbers, so everything follows from how many positives and negatives
have each: arrays of counts, lowest score first.
"""

import math

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]


def curve(positives: _Floats, negatives: _Floats) -> tuple[_Floats, _Floats]:
    """False and true positive rates, from (0, 0) to (1, 1)."""
    false, true = (
        np.cumsum([0, *counts[::-1]]) / counts.sum() for counts in (negatives, positives)
    )
    return false, true


def area(positives: _Floats, negatives: _Floats) -> _Floats:
    """The chance that a positive outscores a negative, ties counting half. Along the last axis."""
    areas: _Floats = (positives * _share_below(negatives)).sum(axis=-1) / positives.sum(axis=-1)
    return areas


def placements(positives: _Floats, negatives: _Floats) -> tuple[_Floats, _Floats]:
    """By score, the share of the other class that a positive, and a negative, is right against."""
    return _share_below(negatives), 1 - _share_below(positives)


def delong(positive_gaps: _Floats, negative_gaps: _Floats) -> tuple[float, float, float]:
    """The difference of two areas, its standard error, and the two-sided p value.

    The gaps are the differences between the two tests' placements, item by item.
    """
    difference = float(positive_gaps.mean())
    error = math.sqrt(sum(gaps.var(ddof=1) / gaps.size for gaps in (positive_gaps, negative_gaps)))
    if error < 1e-12:
        error, p = 0.0, 1.0 if abs(difference) < 1e-12 else 0.0
    else:
        p = math.erfc(abs(difference) / error / math.sqrt(2))
    if np.ptp(positive_gaps) < 1e-12:  # cases that all differ alike prove no more than a sign test
        p = max(p, 2 * 0.5**positive_gaps.size)
    return difference, error, p


def _share_below(counts: _Floats) -> _Floats:
    shares: _Floats = (counts.cumsum(axis=-1) - counts / 2) / counts.sum(axis=-1, keepdims=True)
    return shares
