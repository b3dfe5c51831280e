"""What a network can take for a lesion, though it is normal."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from wetread.core.images import Floats, Fractions, transform_points
from wetread.core.sequences import Sequence
from wetread.core.signal import Direction
from wetread.mri.anatomy.guides import Guide

_SURE_IN_CORTEX, _SURE_IN_DIM_CORTEX = 0.95, 0.998
_BRIGHTER_THAN_CORTEX = 1.1
_SMALL_MM3 = 2000
_RAISED_ADC = 1.15  # of typical tissue's


Voxels = tuple[NDArray[np.intp], ...]


def _pieces(scores: Floats) -> Iterator[Voxels]:
    """The indices of each piece that may be a lesion."""
    pieces, _ = ndimage.label(scores > 0.35)
    for number, window in enumerate(ndimage.find_objects(pieces), 1):
        inside = np.nonzero(pieces[window] == number)
        yield tuple(index + part.start for index, part in zip(inside, window, strict=True))


def _guided_pieces(scores: Floats, guides: Fractions) -> Iterator[tuple[Voxels, Floats, bool]]:
    """Each piece, the mean of each guide in it, and whether it is small.

    The guides may be coarser than the scores.
    """
    detail = len(scores) // guides.grid.shape[0]
    for piece in _pieces(scores):
        x, y, z = (index // detail for index in piece)
        small = x.size * guides.grid.voxel_volume / detail**3 < _SMALL_MM3
        yield piece, guides.data[:, x, y, z].mean(axis=1), small


def _drop_shine_through(bright: Floats, adc: Floats) -> None:
    """Clear each bright piece of DWI in which even the lowest quarter of the ADC is raised."""
    for piece in _pieces(bright):
        if np.percentile(adc[piece], 25) > _RAISED_ADC:
            bright[piece] = 0


def _drop_marrow_and_cortex(bright: Floats, flat: Floats, guides: Fractions) -> None:
    """Clear the pieces that are bright in health: marrow, and cortex unless it is plainly ill."""
    detail = len(flat) // guides.grid.shape[0]
    cortex = flat[::detail, ::detail, ::detail][guides.data[Guide.CORTEX] > 0.5]
    usual = np.percentile(cortex, 90) if cortex.size else 0
    for piece, shares, small in _guided_pieces(bright, guides):
        # Subdural blood lies just where marrow does, but even a thin layer of it is not small.
        if small and shares[Guide.INTRACRANIAL] < 0.85 and shares[Guide.TISSUE] < 0.5:
            bright[piece] = 0
        elif shares[Guide.CORTEX] > 0.5:
            stands_out = np.percentile(flat[piece], 90) > _BRIGHTER_THAN_CORTEX * usual
            if bright[piece].max() < (_SURE_IN_CORTEX if stands_out else _SURE_IN_DIM_CORTEX):
                bright[piece] = 0


def _drop_pineal(dark: Floats, guides: Fractions) -> None:
    """Clear a small dark piece at the pineal gland and the vein of Galen, both dark in health."""
    grid = guides.grid.binned(guides.grid.shape[0] / len(dark))
    for piece, shares, small in _guided_pieces(dark, guides):
        x, y, z = transform_points(grid.affine, np.mean(piece, axis=1))
        behind_third_ventricle = abs(x) < 5 and -48 < y < -22 and -12 < z < 12
        if behind_third_ventricle and small and shares[Guide.TISSUE] < 0.5:
            dark[piece] = 0


def drop_mimics(
    sequence: Sequence, shares: Floats, flat: Floats, companion: Floats | None, guides: Fractions
) -> None:
    """Clear them from the scores for each `Direction`. `guides` lie in the standard pose."""
    if sequence is Sequence.DWI and companion is not None:
        _drop_shine_through(shares[Direction.INCREASED], companion)
    elif sequence in (Sequence.FLAIR, Sequence.T2):
        _drop_marrow_and_cortex(shares[Direction.INCREASED], flat, guides)
    elif sequence is Sequence.GRE:
        _drop_pineal(shares[Direction.DECREASED], guides)
