"""Small lesions that a network doubts or misses, but that plainly stand out from all around."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from wetread.core.images import Floats, Fractions
from wetread.core.sequences import Sequence
from wetread.mri.anatomy.guides import NUCLEUS_GUIDES, Guide
from wetread.mri.signal.candidates import Piece


@dataclass(frozen=True)
class _Limits:
    """A spot's height over its surroundings is counted in their own unevenness."""

    doubted_from: float
    """The network's score."""
    if_doubted: float
    if_missed: float


_LIMITS = {Sequence.FLAIR: _Limits(0.08, 2.0, 3.5), Sequence.DWI: _Limits(0.2, 3.0, np.inf)}
_SURE = 0.85
_LEAST_CONTRAST = 1.3
_ABOVE_BRAINSTEM_MM = -12

# The voxels around a peak, and their distances from it in voxels.
_REACH = 4
_OFFSETS = np.argwhere(np.ones((2 * _REACH + 1,) * 3)) - _REACH
_DISTANCES = np.linalg.norm(_OFFSETS, axis=1)
_CORE, _BODY = _OFFSETS[_DISTANCES < 1.5], _OFFSETS[_DISTANCES < 2.3]
_SURROUNDINGS = _OFFSETS[(_DISTANCES > 2.75) & (_DISTANCES < 4.3)]


def _peaks(flat: Floats, guides: Fractions) -> NDArray[np.intp]:
    """The indices of each voxel of tissue that is bright, and the brightest of its neighbours."""
    inner = (slice(_REACH, -_REACH),) * 3
    rises = flat > np.maximum(ndimage.uniform_filter(flat, 5) + 0.1, 1.15)
    places = np.argwhere(rises[inner]) + _REACH
    blocks = places // (len(flat) // guides.grid.shape[0])
    places = places[guides.data[Guide.TISSUE][tuple(blocks.T)] > 0.85]
    return np.asarray(places[_near(flat, places, _CORE).max(axis=1) == flat[tuple(places.T)]])


def _near(voxels: Floats, places: NDArray[np.intp], offsets: NDArray[np.intp]) -> Floats:
    """Places by offsets."""
    x, y, z = np.moveaxis(places[:, None] + offsets, -1, 0)
    return np.asarray(voxels[x, y, z])


def _is_well_inside(spot: Piece) -> bool:
    """Signal heaps up at the brain's surface."""
    return bool(spot.guides_at(spot.around(0, 4))[Guide.INTRACRANIAL].min() > 0.8)


def _is_in_plain_white_matter(spot: Piece) -> bool:
    """Cortex, nuclei, the lining of the ventricles and flowing fluid all give spots on FLAIR."""
    return bool(
        spot.centre[2] > _ABOVE_BRAINSTEM_MM
        and spot.shares[Guide.CORTEX] < 0.5
        and spot.shares[list(NUCLEUS_GUIDES)].sum() < 0.1
        and spot.shares[Guide.VENTRICLE] < 0.02
    )


def confirm_spots(sequence: Sequence, bright: Floats, flat: Floats, guides: Fractions) -> None:
    """Make the scores of each such spot sure, as far as half of its height in the scan."""
    if sequence not in _LIMITS:
        return
    limits, places = _LIMITS[sequence], _peaks(flat, guides)
    scores = _near(bright, places, _CORE).max(axis=1)
    peak = np.sort(_near(flat, places, _CORE))[:, -4:].mean(axis=1)
    around = np.sort(_near(flat, places, _SURROUNDINGS))
    dark, usual, brightest = (around[:, int(share * around.shape[1])] for share in (0.1, 0.5, 0.9))
    needed = np.where(scores > limits.doubted_from, limits.if_doubted, limits.if_missed)
    stands_out = ((peak - usual) / needed > brightest - usual) & (peak > _LEAST_CONTRAST * usual)
    at_edge = dark < 0.6 * usual
    grid = guides.grid.binned(guides.grid.shape[0] / len(flat))
    for at in np.flatnonzero(stands_out & ~at_edge & (scores < _SURE)):
        body = places[at] + _BODY
        lit = body[flat[tuple(body.T)] > (peak[at] + usual[at]) / 2]
        spot = Piece(tuple(lit.T), grid, guides)
        if _is_well_inside(spot) and (sequence is Sequence.DWI or _is_in_plain_white_matter(spot)):
            bright[spot.voxels] = np.maximum(bright[spot.voxels], _SURE)
