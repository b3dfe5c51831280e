"""Telling a change from tissue that has only been pushed aside, as it is around a mass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wetread.core.images import Floats

Voxels = NDArray[np.integer[Any]]
_SHIFTS = 2 * (np.indices((9, 9, 9)).reshape(3, -1).T - 4)  # up to 8 mm along each axis
_NUDGES = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_MOST_POINTS = 300
# A shift must cut the misfit around a spot to this share, and leave that share of its rise.
_BETTER_FIT, _RISE_LEFT = 0.8, 0.5


def _at(scan: Floats, voxels: Voxels) -> Floats:
    inside = voxels.clip(0, np.subtract(scan.shape, 1))
    values: Floats = scan[inside[..., 0], inside[..., 1], inside[..., 2]]
    return values


def has_only_moved(before: Floats, after: Floats, spot: Voxels, around: Voxels) -> bool:
    """Whether one shift both does away with a spot, and fits its surroundings better."""
    both = np.vstack([spot, around])
    spot, around, both = (own[:: len(own) // _MOST_POINTS + 1] for own in (spot, around, both))

    def misfits(shifts: Voxels, voxels: Voxels) -> Floats:
        means: Floats = np.abs(_at(before, voxels + shifts[:, None]) - _at(after, voxels)).mean(1)
        return means

    finer = _SHIFTS[misfits(_SHIFTS, both).argmin()] + _NUDGES
    shift = finer[misfits(finer, both).argmin()]
    shifted, unshifted = misfits(np.stack([shift, 0 * shift]), around)
    left, rise = ((_at(after, spot) - _at(before, spot + step)).mean() for step in (shift, 0))
    return bool(shifted < _BETTER_FIT * unshifted and left < _RISE_LEFT * rise)
