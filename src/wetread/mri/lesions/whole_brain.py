"""Measures of the brain as a whole: midline shift, volumes, and the symmetry of its lesions."""

from collections.abc import Sequence

import numpy as np
import scipy  # which loads its slow `spatial` only when that is used

from wetread.core.images import Floats, Grid
from wetread.core.lesions import Side
from wetread.mri.anatomy.classes import Structure
from wetread.mri.anatomy.model import Anatomy
from wetread.mri.geometry import resample
from wetread.mri.lesions.frame import HeadFrame
from wetread.mri.lesions.pieces import LesionMask

_NEAR_MIRROR_MM = 5.0
_PAIRS = (
    (Structure.LEFT_CAUDATE, Structure.RIGHT_CAUDATE),
    (Structure.LEFT_THALAMUS, Structure.RIGHT_THALAMUS),
)


def midline_shift(anatomy: Anatomy, frame: HeadFrame) -> float | None:
    """In millimetres to the right: the mean of the septum's and the third ventricle's.

    Each lies halfway between the inner faces of a pair of nuclei, the caudates or the thalami.
    """
    grid = Grid.centred((81, 40, 24), (1, 2, 2), frame.pose)
    middle = (grid.shape[0] - 1) / 2
    shifts = []
    for pair in _PAIRS:
        left, right = (resample(anatomy.box.of(nucleus), grid).data > 0.5 for nucleus in pair)
        rows = left.any(axis=0) & right.any(axis=0)
        if rows.any():
            left_face = grid.shape[0] - 1 - left[::-1].argmax(axis=0)[rows]
            right_face = right.argmax(axis=0)[rows]
            # Where the faces are closest, one wide ventricle misleads least.
            close = right_face - left_face <= np.median(right_face - left_face)
            shifts.append(float(np.mean((left_face + right_face)[close]) / 2 - middle))
    return round(sum(shifts) / len(shifts), 1) + 0.0 if shifts else None  # never -0.0


def volume_of(anatomy: Anatomy, *structures: int) -> float:
    """In millilitres."""
    shares = anatomy.brain.of(*structures)
    return round(float(shares.data.sum()) * shares.grid.voxel_volume / 1000, 1)


def ventricles_by_side(anatomy: Anatomy) -> dict[Side, float]:
    """In millilitres. They are parted between the nuclei, which move with the septum."""
    grid = Grid.centred((40, 56, 40), 3.0, anatomy.pose)
    shares = resample(anatomy.brain.of(Structure.VENTRICLE), grid).data
    halves = zip((Side.LEFT, Side.RIGHT), np.split(shares, 2), strict=True)
    return {side: round(float(half.sum()) * grid.voxel_volume / 1000, 1) for side, half in halves}


def symmetry(pieces: Sequence[LesionMask], frame: HeadFrame) -> float | None:
    """The share of the lesions' volume whose mirror image lies in or near a lesion."""
    if not pieces:
        return None
    points: Floats = frame.from_world(np.concatenate([piece.points for piece in pieces]))
    weights = np.concatenate(
        [np.full(len(piece.points), piece.volume_ml / len(piece.points)) for piece in pieces]
    )
    every = slice(None, None, len(points) // 4000 + 1)
    mirrored = points[every] * (-1, 1, 1)
    distances = scipy.spatial.KDTree(points).query(mirrored, distance_upper_bound=_NEAR_MIRROR_MM)[
        0
    ]
    return round(float(np.average(np.isfinite(distances), weights=weights[every])), 2)
