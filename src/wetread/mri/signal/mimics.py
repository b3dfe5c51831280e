"""What a network can take for a lesion, though it is normal."""

import numpy as np

from wetread.core.images import Floats, Fractions
from wetread.core.sequences import Sequence
from wetread.core.signal import Direction
from wetread.mri.anatomy.guides import Guide
from wetread.mri.signal.candidates import Piece, candidates

_SURE_IN_CORTEX, _SURE_IN_DIM_CORTEX = 0.95, 0.998
_BRIGHTER_THAN_CORTEX, _BRIGHTER_THAN_HINDBRAIN = 1.1, 1.12
_BRIGHTEST_NORMAL_AQUEDUCT = 1.2  # times bright cortex
_TINY_ML, _SMALL_ML, _MODEST_ML = 0.6, 2.0, 5.0
_LOW_ADC, _RAISED_ADC = 0.85, 1.15  # of typical tissue's


def _is_marrow(piece: Piece) -> bool:
    """Subdural blood lies just where marrow does, but even a thin layer of it is not small."""
    at_skull = piece.shares[Guide.INTRACRANIAL] < 0.85 and piece.shares[Guide.TISSUE] < 0.5
    return bool(at_skull and piece.volume_ml < _SMALL_ML)


def _is_flowing_fluid(piece: Piece) -> bool:
    """FLAIR fails to darken the fluid that pulses in front of the medulla and lower pons."""
    x, y, z = piece.centre
    in_cistern = abs(x) < 12 and y > -45 and z < -40 and piece.shares[Guide.TISSUE] < 0.4
    return bool(in_cistern and piece.volume_ml < _MODEST_ML)


def _is_periaqueductal_gray(piece: Piece, flat: Floats, cortex: float) -> bool:
    """In health it is as bright as the brightest cortex, or a little brighter."""
    x, y, z = piece.centre
    there = abs(x) < 3.5 and -36 < y < -18 and -32 < z < -8 and piece.volume_ml < _MODEST_ML
    dim = np.percentile(flat[piece.voxels], 90) < _BRIGHTEST_NORMAL_AQUEDUCT * cortex
    return bool(there and dim)


def _is_inflow_ghost(piece: Piece, flat: Floats) -> bool:
    """Blood that enters the lowest slice of a T1 is bright, and smears a band right across it."""
    x, _, z = piece.centre
    wide, _, high = piece.extent_mm
    if not (abs(x) < 15 and z < -30 and wide > 40 and high < 15):
        return False
    across, along, up = piece.voxels
    below = flat[across, along, np.maximum(up - round(9 / piece.grid.spacing[2]), 0)]
    return bool((below == 0).mean() > 0.8 and piece.shares[Guide.TISSUE] > 0.5)


def _is_heaped_up(piece: Piece, adc: Floats | None) -> bool:
    """Beside the air of the sinuses, DWI piles its signal up at the surface of the brain."""
    x, y, z = piece.centre
    wide, long, _ = piece.extent_mm
    # An infarct of the pons runs from front to back, and stops at the midline.
    across_pons = abs(x) < 4 and y > -28 and -48 < z < -25 and wide > 1.5 * long
    at_frontal_pole = abs(x) < 20 and y > 55 and z < 10
    unrestricted = adc is not None and np.median(adc[piece.voxels]) > _LOW_ADC
    if piece.volume_ml > _TINY_ML or not (across_pons or (at_frontal_pole and unrestricted)):
        return False
    return bool(piece.guides_at(piece.around(0, 4))[Guide.INTRACRANIAL].min() < 0.6)


def _shines_through(piece: Piece, adc: Floats | None) -> bool:
    return adc is not None and bool(np.percentile(adc[piece.voxels], 25) > _RAISED_ADC)


def _is_pineal(piece: Piece) -> bool:
    """The pineal gland and the vein of Galen are both dark on GRE in health."""
    x, y, z = piece.centre
    behind_third_ventricle = abs(x) < 5 and -48 < y < -22 and -12 < z < 12
    in_fluid = piece.shares[Guide.TISSUE] < 0.5
    return bool(behind_third_ventricle and in_fluid and piece.volume_ml < _SMALL_ML)


def _trim_to_contrast(piece: Piece, bright: Floats, flat: Floats) -> None:
    """Keep only the part of a piece that is brighter than most of the tissue around it."""
    around = piece.around(1.5, 5)
    healthy = (piece.guides_at(around)[Guide.TISSUE] > 0.8) & (bright[around] < 0.3)
    if healthy.any() and (level := np.percentile(flat[around][healthy], 75)):
        excess = flat[piece.voxels] / level - _BRIGHTER_THAN_HINDBRAIN
        bright[piece.voxels] *= np.clip(0.5 + 8 * excess, 0, 1)


def _drop_from_flair_or_t2(bright: Floats, flat: Floats, guides: Fractions) -> None:
    """Marrow, flowing fluid, cortex unless it is plainly ill, and the hindbrain's own glow."""
    detail = len(flat) // guides.grid.shape[0]
    cortex = flat[::detail, ::detail, ::detail][guides.data[Guide.CORTEX] > 0.5]
    usual = float(np.percentile(cortex, 90)) if cortex.size else 0
    for piece in candidates(bright, guides):
        x, y, z = piece.centre
        if (
            _is_marrow(piece)
            or _is_flowing_fluid(piece)
            or _is_periaqueductal_gray(piece, flat, usual)
        ):
            bright[piece.voxels] = 0
        elif piece.shares[Guide.CORTEX] > 0.5:
            stands_out = np.percentile(flat[piece.voxels], 90) > _BRIGHTER_THAN_CORTEX * usual
            needed = _SURE_IN_CORTEX if stands_out else _SURE_IN_DIM_CORTEX
            if bright[piece.voxels].max() < needed:
                bright[piece.voxels] = 0
        elif abs(x) < 30 and y < -10 and z < -20 and piece.volume_ml < _MODEST_ML:
            _trim_to_contrast(piece, bright, flat)


def drop_mimics(
    sequence: Sequence, shares: Floats, flat: Floats, companion: Floats | None, guides: Fractions
) -> None:
    """Clear them from the scores for each `Direction`. `guides` lie in the standard pose."""
    bright, dark = shares[Direction.INCREASED], shares[Direction.DECREASED]
    if sequence in (Sequence.FLAIR, Sequence.T2):
        _drop_from_flair_or_t2(bright, flat, guides)
    elif sequence is Sequence.GRE:
        for piece in filter(_is_pineal, candidates(dark, guides)):
            dark[piece.voxels] = 0
    elif sequence is Sequence.T1:
        for piece in candidates(bright, guides):
            if _is_inflow_ghost(piece, flat):
                bright[piece.voxels] = 0
    elif sequence is Sequence.DWI:
        for piece in candidates(bright, guides):
            if _shines_through(piece, companion) or _is_heaped_up(piece, companion):
                bright[piece.voxels] = 0
